// Package subnets makes new subnets in a VPC. The manager never uses it.
package subnets

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

//go:generate mockgen -source subnets.go -destination mock_test.go -package subnets_test

// EC2 is the part of the EC2 client that this package calls.
type EC2 interface {
	DescribeVpcs(context.Context, *ec2.DescribeVpcsInput, ...func(*ec2.Options)) (*ec2.DescribeVpcsOutput, error)
	CreateSubnet(context.Context, *ec2.CreateSubnetInput, ...func(*ec2.Options)) (*ec2.CreateSubnetOutput, error)
	ModifySubnetAttribute(context.Context, *ec2.ModifySubnetAttributeInput, ...func(*ec2.Options)) (*ec2.ModifySubnetAttributeOutput, error)
	AssociateRouteTable(context.Context, *ec2.AssociateRouteTableInput, ...func(*ec2.Options)) (*ec2.AssociateRouteTableOutput, error)
}

// ReadVPCs reads the region's VPCs.
func ReadVPCs(ctx context.Context, client EC2) ([]types.Vpc, error) {
	var vpcs []types.Vpc
	for pages := ec2.NewDescribeVpcsPaginator(client, &ec2.DescribeVpcsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading VPCs: %w", err)
		}
		vpcs = append(vpcs, page.Vpcs...)
	}
	return vpcs, nil
}

// Ranges returns the IPv4 ranges that a VPC has now.
func Ranges(vpc *types.Vpc) []netip.Prefix {
	texts := []*string{vpc.CidrBlock}
	for _, association := range vpc.CidrBlockAssociationSet {
		if state := association.CidrBlockState; state == nil || state.State == types.VpcCidrBlockStateCodeAssociated {
			texts = append(texts, association.CidrBlock)
		}
	}
	var ranges []netip.Prefix
	for _, text := range texts {
		if block, err := netip.ParsePrefix(aws.ToString(text)); err == nil && block.Addr().Is4() && !slices.Contains(ranges, block.Masked()) {
			ranges = append(ranges, block.Masked())
		}
	}
	return ranges
}

// Create makes a subnet with its tags in one call, and returns its id.
func Create(ctx context.Context, client EC2, vpcID, zone string, block netip.Prefix, tags map[string]string) (string, error) {
	specification := types.TagSpecification{ResourceType: types.ResourceTypeSubnet}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		specification.Tags = append(specification.Tags, types.Tag{Key: &key, Value: new(tags[key])})
	}
	output, err := client.CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: &vpcID, AvailabilityZone: &zone, CidrBlock: new(block.String()), TagSpecifications: []types.TagSpecification{specification},
	})
	if err != nil {
		return "", fmt.Errorf("creating %s in %s: %w", block, zone, err)
	}
	return aws.ToString(output.Subnet.SubnetId), nil
}

// Route gives a subnet its route table, and a public one also public addresses for its instances.
// The table comes last, so that a subnet which has one is finished.
func Route(ctx context.Context, client EC2, subnetID, routeTableID string, public bool) error {
	if public {
		input := &ec2.ModifySubnetAttributeInput{SubnetId: &subnetID, MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: &public}}
		if _, err := client.ModifySubnetAttribute(ctx, input, whileNew); err != nil {
			return fmt.Errorf("turning on public addresses in %s: %w", subnetID, err)
		}
	}
	if _, err := client.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{SubnetId: &subnetID, RouteTableId: &routeTableID}, whileNew); err != nil {
		return fmt.Errorf("routing %s by %s: %w", subnetID, routeTableID, err)
	}
	return nil
}

// whileNew waits out the time in which EC2 may deny a subnet that it has just made.
func whileNew(options *ec2.Options) {
	const attempts = 8
	options.Retryer = retry.AddWithMaxAttempts(retry.AddWithErrorCodes(options.Retryer, "InvalidSubnetID.NotFound"), attempts)
}
