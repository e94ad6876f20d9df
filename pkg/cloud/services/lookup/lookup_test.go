package lookup_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go"
	"github.com/golang/mock/gomock"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/test/request"
)

var (
	anything     = gomock.Any()
	errThrottled = errors.New("throttled")
)

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func image(id, created string) types.Image {
	return types.Image{ImageId: &id, CreationDate: &created, RootDeviceName: new("/dev/xvda"), BlockDeviceMappings: []types.BlockDeviceMapping{
		{DeviceName: new("/dev/xvda"), Ebs: &types.EbsBlockDevice{VolumeSize: new(int32(20))}},
		{DeviceName: new("/dev/xvdb"), Ebs: &types.EbsBlockDevice{VolumeSize: new(int32(99))}},
	}}
}

func TestNewestImage(t *testing.T) {
	older, newer, twin := image("ami-3", "2025-01-01"), image("ami-1", "2026-01-01"), image("ami-2", "2026-01-01")
	found := func(id string) lookup.Image {
		return lookup.Image{ID: id, RootDevice: "/dev/xvda", RootGiB: 20, Created: "2026-01-01"}
	}
	tests := []struct {
		name          string
		first, second []types.Image
		secondErr     error
		want          lookup.Image
	}{
		{name: "none"},
		{name: "on page two", first: []types.Image{older}, second: []types.Image{newer}, want: found("ami-1")},
		{name: "a tie", first: []types.Image{newer, twin}, want: found("ami-2")},
		{name: "a tie in the other order", first: []types.Image{twin, newer}, want: found("ami-2")},
		{name: "a failure on page two", first: []types.Image{older}, secondErr: errThrottled},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			client := NewMockEC2(gomock.NewController(t))
			client.EXPECT().DescribeImages(anything, request.Is(&ec2.DescribeImagesInput{Filters: []types.Filter{
				filter("owner-id", "1"), filter("name", "nodes-*"), filter("architecture", "arm64"), filter("state", "available"), filter("virtualization-type", "hvm"),
			}}), anything).Return(&ec2.DescribeImagesOutput{Images: tt.first, NextToken: new("2")}, nil)
			client.EXPECT().DescribeImages(anything, anything, anything).Return(&ec2.DescribeImagesOutput{Images: tt.second}, tt.secondErr)
			got, err := lookup.NewestImage(t.Context(), client, lookup.ImageQuery{Owner: "1", Name: "nodes-*", Architecture: "arm64"})
			if got != tt.want || !errors.Is(err, tt.secondErr) {
				t.Errorf("got %+v and error %v", got, err)
			}
		})
	}
}

func TestImageByID(t *testing.T) {
	for code, fails := range map[string]bool{"InvalidAMIID.NotFound": false, "InvalidAMIID.Unavailable": false, "InvalidAMIID.Malformed": false, "UnauthorizedOperation": true} {
		client := NewMockEC2(gomock.NewController(t))
		client.EXPECT().DescribeImages(anything, request.Is(&ec2.DescribeImagesInput{ImageIds: []string{"ami-1"}}), anything).Return(nil, &smithy.GenericAPIError{Code: code})
		if got, err := lookup.ImageByID(t.Context(), client, "ami-1"); got != (lookup.Image{}) || (err != nil) != fails {
			t.Errorf("%s gave %+v and error %v", code, got, err)
		}
	}
}

func TestImageIDInParameter(t *testing.T) {
	tests := []struct {
		answer, wantErr error
		want            string
	}{{want: "ami-1"}, {answer: &ssmtypes.ParameterNotFound{}}, {answer: errThrottled, wantErr: errThrottled}}
	for _, tt := range tests {
		client := NewMockSSM(gomock.NewController(t))
		client.EXPECT().GetParameter(anything, request.Is(&ssm.GetParameterInput{Name: new("/image")})).
			Return(&ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Value: new("ami-1")}}, tt.answer)
		if got, err := lookup.ImageIDInParameter(t.Context(), client, "/image"); got != tt.want || !errors.Is(err, tt.wantErr) {
			t.Errorf("%v gave %q and error %v", tt.answer, got, err)
		}
	}
}

func TestSecurityGroupIDsAreOfOneVPC(t *testing.T) {
	for secondPageErr, want := range map[error][]string{nil: {"sg-1", "sg-2"}, errThrottled: nil} {
		client := NewMockEC2(gomock.NewController(t))
		client.EXPECT().DescribeSecurityGroups(anything, request.Is(&ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("vpc-id", "vpc-1"), filter("tag:team", "a", "b")}}), anything).
			Return(&ec2.DescribeSecurityGroupsOutput{SecurityGroups: []types.SecurityGroup{{GroupId: new("sg-2")}}, NextToken: new("2")}, nil)
		client.EXPECT().DescribeSecurityGroups(anything, anything, anything).
			Return(&ec2.DescribeSecurityGroupsOutput{SecurityGroups: []types.SecurityGroup{{GroupId: new("sg-1")}}}, secondPageErr)
		got, err := lookup.SecurityGroupIDs(t.Context(), client, "vpc-1", []v1beta2.Filter{{Name: "tag:team", Values: []string{"a", "b"}}})
		if !slices.Equal(got, want) || !errors.Is(err, secondPageErr) {
			t.Errorf("got %v and error %v, want %v", got, err, want)
		}
	}
}

func TestInstancesAreReadInBatches(t *testing.T) {
	ids := make([]string, 201)
	for i := range ids {
		ids[i] = fmt.Sprint("i-", i)
	}
	for secondErr, want := range map[error]map[string]lookup.Instance{
		nil:          {"i-0": {SubnetID: "subnet-a", Group: "workers"}, "i-200": {Terminated: true}},
		errThrottled: nil,
	} {
		client := NewMockEC2(gomock.NewController(t))
		serve := func(ids []string, instance types.Instance, err error) {
			client.EXPECT().DescribeInstances(anything, request.Is(&ec2.DescribeInstancesInput{Filters: []types.Filter{filter("instance-id", ids...)}}), anything).
				Return(&ec2.DescribeInstancesOutput{Reservations: []types.Reservation{{Instances: []types.Instance{instance}}}}, err)
		}
		serve(ids[:200], types.Instance{
			InstanceId: new("i-0"), SubnetId: new("subnet-a"), State: &types.InstanceState{Name: "stopped"},
			Tags: []types.Tag{{Key: new("aws:autoscaling:groupName"), Value: new("workers")}},
		}, nil)
		serve(ids[200:], types.Instance{InstanceId: new("i-200"), State: &types.InstanceState{Name: "shutting-down"}}, secondErr)
		if got, err := lookup.Instances(t.Context(), client, ids); !maps.Equal(got, want) || !errors.Is(err, secondErr) {
			t.Errorf("got %v and error %v, want %v", got, err, want)
		}
	}
}
