package network_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/golang/mock/gomock"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

var errThrottled = errors.New("throttled")

// serveSubnets answers DescribeSubnets from subnets, one a page. It fails on the page with failAt.
func serveSubnets(client *MockEC2, subnets []types.Subnet, failAt string) *gomock.Call {
	return client.EXPECT().DescribeSubnets(gomock.Any(), gomock.Any(), gomock.Any()).DoAndReturn(
		func(_ context.Context, in *ec2.DescribeSubnetsInput, _ ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
			if len(in.SubnetIds) > 0 || len(in.Filters) != 1 || len(in.Filters[0].Values) > 200 {
				return nil, fmt.Errorf("unexpected input %+v", in)
			}
			out := &ec2.DescribeSubnetsOutput{}
			for _, s := range subnets {
				value := map[string]string{"vpc-id": *s.VpcId, "subnet-id": *s.SubnetId}[*in.Filters[0].Name]
				switch {
				case !slices.Contains(in.Filters[0].Values, value) || *s.SubnetId < aws.ToString(in.NextToken):
				case len(out.Subnets) == 1:
					out.NextToken = s.SubnetId
					return out, nil
				case *s.SubnetId == failAt:
					return nil, errThrottled
				default:
					out.Subnets = append(out.Subnets, s)
				}
			}
			return out, nil
		})
}

func TestReadVPC(t *testing.T) {
	subnets := []types.Subnet{
		{SubnetId: new("subnet-a"), VpcId: new("vpc-1")},
		{SubnetId: new("subnet-b"), VpcId: new("vpc-1")},
		{SubnetId: new("subnet-c"), VpcId: new("vpc-2")},
	}
	tests := []struct {
		name, vpcID, failAt string
		declared            []string
		routeErr            error
		wantVPC             string
		wantSubnets         []string
		wantErr             error
	}{
		{name: "every page of the named VPC", vpcID: "vpc-1", wantVPC: "vpc-1", wantSubnets: []string{"subnet-a", "subnet-b"}},
		{name: "the VPC of the cluster's subnets", declared: []string{"gone", "subnet-b"}, wantVPC: "vpc-1", wantSubnets: []string{"subnet-a", "subnet-b"}},
		{name: "no VPC and no subnet that exists", declared: []string{"gone"}},
		{name: "no VPC and no subnets"},
		{name: "a failure on page two", vpcID: "vpc-1", failAt: "subnet-b", wantErr: errThrottled},
		{name: "subnets without their routes", vpcID: "vpc-1", routeErr: errThrottled, wantErr: errThrottled},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			client := NewMockEC2(gomock.NewController(t))
			serveSubnets(client, subnets, tt.failAt).AnyTimes()
			client.EXPECT().DescribeRouteTables(gomock.Any(), gomock.Any(), gomock.Any()).MaxTimes(1).
				Return(&ec2.DescribeRouteTablesOutput{RouteTables: []types.RouteTable{{RouteTableId: new("rtb-1")}}}, tt.routeErr)

			vpc, err := network.ReadVPC(t.Context(), client, tt.vpcID, tt.declared)
			var ids []string
			for _, s := range vpc.Subnets {
				ids = append(ids, s.ID)
			}
			if !errors.Is(err, tt.wantErr) || vpc.ID != tt.wantVPC || !slices.Equal(ids, tt.wantSubnets) {
				t.Errorf("got %q with %v and error %v", vpc.ID, ids, err)
			}
			if (len(vpc.RouteTables) == 1) != (tt.wantVPC != "") {
				t.Errorf("got route tables %v", vpc.RouteTables)
			}
		})
	}
}

func TestIDsOutsideTheVPCAreReadInBatches(t *testing.T) {
	ids := []string{"subnet-in", "subnet-out"}
	for i := range 200 {
		ids = append(ids, fmt.Sprint("subnet-gone-", i))
	}
	client := NewMockEC2(gomock.NewController(t))
	serveSubnets(client, []types.Subnet{
		{SubnetId: new("subnet-in"), VpcId: new("vpc-1")}, {SubnetId: new("subnet-out"), VpcId: new("vpc-2")},
	}, "").Times(2)
	vpc := network.VPC{ID: "vpc-1", Subnets: []placement.ReportedSubnet{{ID: "subnet-in"}}}

	got, err := network.ReadSubnets(t.Context(), client, vpc.Missing(ids))
	if err != nil || len(got) != 1 || got[0].VPCID != "vpc-2" {
		t.Errorf("got %v, %v; want only the subnet of vpc-2", got, err)
	}
}

func TestReadOfferingsTellsNowhereFromUnknown(t *testing.T) {
	client := NewMockEC2(gomock.NewController(t))
	client.EXPECT().DescribeInstanceTypeOfferings(gomock.Any(), gomock.Any(), gomock.Any()).Times(2).DoAndReturn(
		func(_ context.Context, in *ec2.DescribeInstanceTypeOfferingsInput, _ ...func(*ec2.Options)) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
			out := &ec2.DescribeInstanceTypeOfferingsOutput{InstanceTypeOfferings: []types.InstanceTypeOffering{
				{InstanceType: "t3.large", LocationType: in.LocationType, Location: new("us-east-1a")},
			}}
			if in.NextToken == nil {
				out.NextToken, out.InstanceTypeOfferings[0].Location = new("more"), new("us-east-1b")
			}
			return out, nil
		})
	got, err := network.ReadOfferings(t.Context(), client, []string{"t3.large", "t3.lage"})
	want := map[string][]string{"t3.large": {"us-east-1a", "us-east-1b"}, "t3.lage": {}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func decode(t *testing.T, text string) *network.Description {
	t.Helper()
	d := &network.Description{}
	if err := json.Unmarshal([]byte(text), d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRoutes(t *testing.T) {
	tests := map[string]struct {
		json string
		want placement.RouteTable
	}{
		"internet gateway":   {`"Routes": [{"GatewayId": "igw-1", "State": "active"}]`, placement.RouteTable{InternetGateway: true}},
		"carrier gateway":    {`"Routes": [{"CarrierGatewayId": "cagw-1", "State": "active"}]`, placement.RouteTable{CarrierGateway: true}},
		"private targets":    {`"Routes": [{"NatGatewayId": "nat-1"}, {"GatewayId": "vpce-1"}, {"EgressOnlyInternetGatewayId": "eigw-1"}]`, placement.RouteTable{}},
		"detached gateway":   {`"Routes": [{"GatewayId": "igw-1", "State": "blackhole", "DestinationCidrBlock": "0.0.0.0/0"}]`, placement.RouteTable{DefaultRouteBlackholed: true}},
		"a peer that's gone": {`"Routes": [{"State": "blackhole", "DestinationCidrBlock": "10.9.0.0/16"}]`, placement.RouteTable{}},
		"associations": {
			`"Associations": [{"Main": true}, {"SubnetId": "a"}, {"SubnetId": "b", "AssociationState": {"State": "disassociated"}}]`,
			placement.RouteTable{Main: true, SubnetIDs: []string{"a"}},
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, decode(t, `{"RouteTables": [{`+tt.json+`}]}`).Routes()[0]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSubnetsAnswerEC2Filters(t *testing.T) {
	subnets := decode(t, `{"Subnets": [{"SubnetId": "subnet-1", "VpcId": "vpc-1", "AvailabilityZone": "us-east-1a",
		"AvailabilityZoneId": "use1-az1", "CidrBlock": "10.0.0.0/24", "AvailableIpAddressCount": 7, "State": "available",
		"MapPublicIpOnLaunch": true, "OwnerId": "1234", "Tags": [{"Key": "tier", "Value": "app"}],
		"PrivateDnsNameOptionsOnLaunch": {"HostnameType": "ip-name"},
		"Ipv6CidrBlockAssociationSet": [{"Ipv6CidrBlock": "2600::/64", "Ipv6CidrBlockState": {"State": "associated"}}]}]}`).ReportedSubnets()
	if subnets[0].CIDR != netip.MustParsePrefix("10.0.0.0/24") {
		t.Errorf("got range %v", subnets[0].CIDR)
	}
	vpc := placement.NewNetwork(placement.Facts{VPCID: "vpc-1", Reported: subnets})
	for name, value := range map[string]string{
		"availability-zone-id": "use1-az1", "available-ip-address-count": "7", "state": "available", "owner-id": "1234",
		"map-public-ip-on-launch": "true", "default-for-az": "false", "tag:tier": "app", "ipv6-cidr-block-association.state": "associated",
		"private-dns-name-options-on-launch.hostname-type": "ip-name",
	} {
		for given, want := range map[string]int{value: 1, "other": 0} {
			decision := placement.Place(vpc, placement.Request{Filters: []placement.Filter{{Name: name, Values: []string{given}}}})
			if len(decision.Subnets) != want {
				t.Errorf("%s=%s matches %d subnets, want %d", name, given, len(decision.Subnets), want)
			}
		}
	}
}

func TestReadInstanceTypes(t *testing.T) {
	tests := map[string]struct {
		json string
		want network.InstanceType
	}{
		"plain": {
			`"ProcessorInfo": {"SupportedArchitectures": ["arm64"]}, "VCpuInfo": {"DefaultVCpus": 2}, "MemoryInfo": {"SizeInMiB": 8192},
			 "NetworkInfo": {"MaximumNetworkInterfaces": 3, "Ipv4AddressesPerInterface": 10}`,
			network.InstanceType{Architectures: []string{"arm64"}, VCPUs: 2, MemoryMiB: 8192, Interfaces: 3, AddressesPerInterface: 10},
		},
		"many network cards": {
			`"NetworkInfo": {"MaximumNetworkInterfaces": 64, "DefaultNetworkCardIndex": 0,
			 "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": 2}, {"NetworkCardIndex": 1, "MaximumNetworkInterfaces": 4}]}`,
			network.InstanceType{Interfaces: 2},
		},
		"NVIDIA":     {`"GpuInfo": {"Gpus": [{"Manufacturer": "NVIDIA", "Count": 8}]}`, network.InstanceType{GPUs: 8, NVIDIAGPUs: 8}},
		"AMD":        {`"GpuInfo": {"Gpus": [{"Manufacturer": "AMD", "Count": 1}]}`, network.InstanceType{GPUs: 1}},
		"Inferentia": {`"NeuronInfo": {"NeuronDevices": [{"Count": 4}]}, "InferenceAcceleratorInfo": {"Accelerators": [{"Count": 4}]}`, network.InstanceType{NeuronDevices: 4}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			client := NewMockEC2(gomock.NewController(t))
			client.EXPECT().DescribeInstanceTypes(gomock.Any(), gomock.Any(), gomock.Any()).Return(&ec2.DescribeInstanceTypesOutput{
				InstanceTypes: decode(t, `{"InstanceTypes": [{"InstanceType": "x", `+tt.json+`}]}`).InstanceTypes,
			}, nil)
			got, err := network.ReadInstanceTypes(t.Context(), client, []string{"x"})
			if diff := cmp.Diff(tt.want, got["x"], cmpopts.IgnoreFields(tt.want, "Name")); diff != "" || err != nil {
				t.Error(diff, err)
			}
		})
	}
}

func TestRegionalOfferingsSayNothingOfZones(t *testing.T) {
	d := decode(t, `{"InstanceTypeOfferings": [{"InstanceType": "t3.large", "LocationType": "region", "Location": "us-east-1"}]}`)
	if got := d.Offerings(); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}
