package carve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/subnets"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// NewSite finds the VPC among what AWS reports: the one of vpcID, else that of the
// cluster, which may be nil, else the only one. A cluster's VPC need not exist yet.
func NewSite(vpcID string, cluster *manifest.Cluster, vpcs []types.Vpc, reported plan.Reported) (*Site, error) {
	site := &Site{}
	if cluster != nil {
		site.Facts = translate.Facts(cluster.Infrastructure)
		for _, subnet := range cluster.Infrastructure.Network.Subnets {
			// Facts leaves out an entry without an id, whose range is taken all the same.
			if block, err := ParseBlock(subnet.CidrBlock); err == nil && subnet.ID == "" && subnet.ResourceID == "" {
				site.Facts.Declared = append(site.Facts.Declared, placement.DeclaredSubnet{ID: subnet.CidrBlock, CIDR: block})
			}
		}
	}
	site.Facts.Reported, site.Facts.Zones = reported.Subnets, reported.Zones
	own := placement.NewNetwork(site.Facts).VPCID()
	if vpcID != "" && own != "" && own != vpcID {
		return nil, fmt.Errorf("the cluster is in %s, not %s", own, vpcID)
	}
	if site.Facts.VPCID = cmp.Or(vpcID, own); site.Facts.VPCID == "" && cluster == nil {
		var err error
		if site.Facts.VPCID, err = onlyVPC(vpcs, reported.Subnets); err != nil {
			return nil, err
		}
	}
	site.Facts.RouteTables = slices.DeleteFunc(slices.Clone(reported.RouteTables), func(t placement.RouteTable) bool { return t.VPCID != site.Facts.VPCID })

	if at := slices.IndexFunc(vpcs, func(vpc types.Vpc) bool { return aws.ToString(vpc.VpcId) == site.Facts.VPCID }); at >= 0 {
		site.Ranges = subnets.Ranges(&vpcs[at])
	} else if cluster != nil {
		text := cluster.Infrastructure.Network.VPC.CidrBlock
		if site.Facts.VPCID == "" {
			text = cmp.Or(text, plan.DefaultVPCRange)
		}
		site.Ranges = subnets.Ranges(&types.Vpc{CidrBlock: &text})
	}
	return site, nil
}

// onlyVPC passes over a default VPC, unless there is no other.
func onlyVPC(vpcs []types.Vpc, reported []placement.ReportedSubnet) (string, error) {
	var ids []string
	var defaultID string
	for i := range vpcs {
		if ids = append(ids, aws.ToString(vpcs[i].VpcId)); aws.ToBool(vpcs[i].IsDefault) {
			defaultID = aws.ToString(vpcs[i].VpcId)
		}
	}
	for i := range reported {
		ids = append(ids, reported[i].VPCID)
	}
	slices.Sort(ids)
	switch ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == defaultID }); len(ids) {
	case 0:
		return defaultID, nil
	case 1:
		return ids[0], nil
	}
	return "", errors.New("there are several VPCs; choose one with --vpc: " + strings.Join(ids, ", "))
}
