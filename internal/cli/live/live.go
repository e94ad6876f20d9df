// Package live reads from AWS what the commands need. It makes no call that changes anything.
package live

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
)

// Account is the AWS account that the user's own credentials reach.
type Account struct {
	config  aws.Config
	regions map[string]*awsclient.Clients
}

// Open reads the usual AWS settings. A profile or region that is not empty overrides them.
func Open(ctx context.Context, profile, region string) (*Account, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS settings: %w", err)
	}
	return &Account{config: loaded, regions: map[string]*awsclient.Clients{}}, nil
}

// Region returns the given region or, if that is empty, the one in the settings.
func (a *Account) Region(region string) (string, error) {
	switch {
	case region != "":
		return region, nil
	case a.config.Region != "":
		return a.config.Region, nil
	}
	return "", errors.New("no AWS region is set; use --region or AWS_REGION")
}

// Clients returns the clients for a region.
func (a *Account) Clients(region string) *awsclient.Clients {
	if a.regions[region] == nil {
		a.regions[region] = awsclient.New(a.config, awsclient.Identity{Name: "user"}, region)
	}
	return a.regions[region]
}

// Failure words an error from a region.
func Failure(region string, err error) error {
	return fmt.Errorf("AWS in %s: %s", region, awserr.Words(err))
}

// Read fills in the Source and Running of an input for its Pools, and returns
// remarks on what it found. With stored set, pools came from a management
// cluster, which tells whether CAPA made their groups. Else any may have.
func (a *Account) Read(ctx context.Context, input *plan.Input, stored bool) (notes []string, err error) {
	var regions []string
	byRegion := map[string][]int{}
	for i := range input.Pools {
		pool := &input.Pools[i]
		// Offline such a name does no harm. Here it would make a running pool look new.
		if name := pool.Namespace + "/" + pool.Cluster.Name + "/" + pool.Name; strings.Contains(name, "${") {
			return nil, fmt.Errorf("%s cannot be looked up in AWS; set the variables in its name", name)
		}
		region, err := a.Region(pool.Cluster.Infrastructure.Region)
		if err != nil {
			return nil, err
		}
		if byRegion[region] == nil {
			regions = append(regions, region)
		}
		byRegion[region] = append(byRegion[region], i)
	}
	facts := map[*manifest.Cluster]plan.Reported{}
	input.Source = func(cluster *manifest.Cluster) plan.Reported { return facts[cluster] }
	input.Running = make([]*plan.Running, len(input.Pools))
	for _, region := range regions {
		r := regionReader{clients: a.Clients(region), input: input, indexes: byRegion[region], stored: stored}
		if err := r.readNetworks(ctx, facts); err != nil {
			return nil, Failure(region, err)
		}
		if err := r.readRunning(ctx); err != nil {
			return nil, Failure(region, err)
		}
		notes = append(notes, r.notes...)
	}
	return notes, nil
}

// regionReader reads for the pools of one region, in calls that they share.
type regionReader struct {
	clients *awsclient.Clients
	input   *plan.Input
	indexes []int
	stored  bool
	notes   []string
	// namesakes holds the pools whose name is that of another's group.
	namesakes map[*manifest.Pool]bool
}

func (r *regionReader) readNetworks(ctx context.Context, facts map[*manifest.Cluster]plan.Reported) (err error) {
	var clusters []*manifest.Cluster
	var instanceTypes []string
	named := map[*manifest.Cluster][]string{}
	for _, i := range r.indexes {
		pool := &r.input.Pools[i]
		translated, _ := plan.Translate(pool)
		if _, seen := named[pool.Cluster]; !seen {
			clusters = append(clusters, pool.Cluster)
		}
		named[pool.Cluster] = append(named[pool.Cluster], translated.Request.SubnetIDs...)
		instanceTypes = append(instanceTypes, translated.Request.InstanceTypes...)
	}
	var regional plan.Reported
	if regional.Zones, err = network.ReadZones(ctx, r.clients.EC2); err != nil {
		return err
	}
	if regional.Offerings, err = network.ReadOfferings(ctx, r.clients.EC2, instanceTypes); err != nil {
		return err
	}
	if regional.InstanceTypes, err = network.ReadInstanceTypes(ctx, r.clients.EC2, instanceTypes); err != nil {
		return err
	}
	vpcs := map[string]network.VPC{}
	for _, cluster := range clusters {
		if facts[cluster], err = r.readVPC(ctx, cluster, named[cluster], regional, vpcs); err != nil {
			return err
		}
	}
	return nil
}

func (r *regionReader) readVPC(ctx context.Context, cluster *manifest.Cluster, named []string, reported plan.Reported, vpcs map[string]network.VPC) (plan.Reported, error) {
	declared := translate.Facts(cluster.Infrastructure)
	var ids []string
	for _, id := range translate.DeclaredIDs(declared) {
		// Any other id is the name of a subnet that CAPA has yet to create.
		if strings.HasPrefix(id, "subnet-") {
			ids = append(ids, id)
		}
	}
	if declared.VPCID == "" && len(ids) == 0 {
		var err error
		if declared.VPCID, err = network.FindVPC(ctx, r.clients.EC2, plan.OwnedTag(cluster), "owned"); err != nil {
			return reported, err
		}
	}
	vpc, read := vpcs[declared.VPCID]
	if !read {
		var err error
		if vpc, err = network.ReadVPC(ctx, r.clients.EC2, declared.VPCID, ids); err != nil {
			return reported, err
		}
		if vpc.ID != "" {
			vpcs[vpc.ID] = vpc
		}
	}
	reported.Exhaustive = declared.VPCID != "" || len(ids) > 0
	if reported.Exhaustive && len(vpc.Subnets) == 0 {
		r.notes = append(r.notes, fmt.Sprintf("AWS shows no subnet of cluster %s/%s; check that the profile is for its account", cluster.Namespace, cluster.Name))
	}
	outside, err := network.ReadSubnets(ctx, r.clients.EC2, vpc.Missing(append(ids, named...)))
	reported.Subnets, reported.RouteTables = append(outside, vpc.Subnets...), vpc.RouteTables
	return reported, err
}
