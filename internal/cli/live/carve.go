package live

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/internal/cli/carve"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/subnets"
)

// Site reads the VPC to carve in. The arguments choose it as for carve.NewSite.
func (a *Account) Site(ctx context.Context, region, vpcID string, cluster *manifest.Cluster) (*carve.Site, error) {
	client := a.Clients(region).EC2
	vpcs, err := subnets.ReadVPCs(ctx, client)
	if err != nil {
		return nil, Failure(region, err)
	}
	var reported plan.Reported
	if cluster != nil {
		if reported.Subnets, err = network.ReadSubnets(ctx, client, translate.DeclaredIDs(translate.Facts(cluster.Infrastructure))); err != nil {
			return nil, Failure(region, err)
		}
	}
	site, err := carve.NewSite(vpcID, cluster, vpcs, reported)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(vpcs, func(vpc types.Vpc) bool { return aws.ToString(vpc.VpcId) == site.Facts.VPCID }) {
		return nil, fmt.Errorf("AWS in %s has no such VPC; check --vpc or the cluster, the region and the profile", region)
	}
	vpc, err := network.ReadVPC(ctx, client, site.Facts.VPCID, nil)
	if err != nil {
		return nil, Failure(region, err)
	}
	reported.Subnets, reported.RouteTables = vpc.Subnets, vpc.RouteTables
	if reported.Zones, err = network.ReadZones(ctx, client); err != nil {
		return nil, Failure(region, err)
	}
	return carve.NewSite(vpc.ID, cluster, vpcs, reported)
}
