package subnets_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/golang/mock/gomock"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/subnets"
)

func TestRanges(t *testing.T) {
	association := func(block string, state types.VpcCidrBlockStateCode) types.VpcCidrBlockAssociation {
		return types.VpcCidrBlockAssociation{CidrBlock: &block, CidrBlockState: &types.VpcCidrBlockState{State: state}}
	}
	got := subnets.Ranges(&types.Vpc{CidrBlock: new("10.0.0.0/16"), CidrBlockAssociationSet: []types.VpcCidrBlockAssociation{
		association("10.0.0.0/16", "associated"), association("10.1.0.0/16", "disassociated"), association("10.2.0.0/16", "associated"),
	}})
	if fmt.Sprint(got) != "[10.0.0.0/16 10.2.0.0/16]" {
		t.Errorf("got %v", got)
	}
}

func TestRoute(t *testing.T) {
	denied := errors.New("denied")
	for _, c := range []struct {
		name                 string
		public               bool
		modifyError          error
		modifies, associates int
	}{
		{"private", false, nil, 0, 1},
		{"public", true, nil, 1, 1},
		{"a subnet without its addresses is left unfinished", true, denied, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := NewMockEC2(gomock.NewController(t))
			client.EXPECT().ModifySubnetAttribute(gomock.Any(), gomock.Any(), gomock.Any()).Return(nil, c.modifyError).Times(c.modifies)
			client.EXPECT().AssociateRouteTable(gomock.Any(), &ec2.AssociateRouteTableInput{SubnetId: new("s"), RouteTableId: new("r")}, gomock.Any()).Times(c.associates)
			if err := subnets.Route(t.Context(), client, "s", "r", c.public); !errors.Is(err, c.modifyError) {
				t.Errorf("got %v", err)
			}
		})
	}
}
