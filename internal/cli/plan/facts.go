package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// Reported is what AWS says of a cluster's surroundings.
type Reported struct {
	Subnets       []placement.ReportedSubnet
	RouteTables   []placement.RouteTable
	Zones         []placement.Zone
	Offerings     map[string][]string
	InstanceTypes map[string]network.InstanceType
	// Exhaustive says that a subnet which is absent does not exist.
	Exhaustive bool
}

// Source gives what AWS says of each cluster, and for nil all that it says.
type Source func(*manifest.Cluster) Reported

// FromFiles serves descriptions, which may span regions. Each cluster gets the zones
// and offerings of its own, lest another region's offerings rule out all its zones.
func FromFiles(description *network.Description) Source {
	all := Reported{
		Subnets: description.ReportedSubnets(), RouteTables: description.Routes(), Zones: description.Zones(),
		Offerings: description.Offerings(), InstanceTypes: description.InstanceTypeFacts(),
	}
	nameOf, regionOf := map[string]string{}, map[string]string{}
	for i := range all.Subnets {
		nameOf[all.Subnets[i].ZoneID] = all.Subnets[i].Zone
	}
	for i, zone := range all.Zones {
		nameOf[zone.ID], regionOf[zone.Name] = zone.Name, aws.ToString(description.AvailabilityZones[i].RegionName)
	}
	byRegion := map[string]Reported{"": all}
	return func(cluster *manifest.Cluster) Reported {
		region := ""
		if cluster != nil {
			region = cluster.Infrastructure.Region
		}
		if reported, done := byRegion[region]; done {
			return reported
		}
		elsewhere := func(zone string) bool {
			name := cmp.Or(nameOf[zone], zone)
			return !strings.HasPrefix(name, region) && regionOf[name] != region
		}
		reported := all
		reported.Zones = slices.DeleteFunc(slices.Clone(all.Zones), func(zone placement.Zone) bool { return elsewhere(zone.Name) })
		reported.Offerings = map[string][]string{}
		for instanceType, zones := range all.Offerings {
			if zones = slices.DeleteFunc(slices.Clone(zones), elsewhere); len(zones) > 0 {
				reported.Offerings[instanceType] = zones
			}
		}
		byRegion[region] = reported
		return reported
	}
}

// Network is one cluster's network.
type Network struct {
	*placement.Network
	// Scope is the VPC's id or, failing that, the cluster's namespace and name.
	Scope   string
	Assumed bool

	reported Reported
	pods     translate.PodNetwork
	byID     map[string]placement.Subnet
}

// NewNetwork merges what a cluster declares with what AWS reports. A cluster
// that leaves its VPC to CAPA gets the subnets that CAPA will give it.
func NewNetwork(cluster *manifest.Cluster, reported Reported) *Network {
	spec, assumed := withExpectedSubnets(cluster, reported.Zones)
	facts := translate.Facts(spec)
	facts.Reported, facts.RouteTables, facts.Exhaustive = reported.Subnets, reported.RouteTables, reported.Exhaustive
	facts.Zones, facts.Offerings, facts.Assumed = reported.Zones, reported.Offerings, assumed

	n := &Network{Network: placement.NewNetwork(facts), Assumed: assumed, reported: reported, byID: map[string]placement.Subnet{}}
	n.Scope = cmp.Or(n.VPCID(), cluster.Namespace+"/"+cluster.Name)
	n.pods = translate.Pods(spec, cluster.ControlPlaneName != "", n.Network)
	for _, subnet := range n.Subnets() {
		n.byID[subnet.ID] = subnet
	}
	return n
}

// Subnet returns what is known of a subnet, which may be its id alone.
func (n *Network) Subnet(id string) placement.Subnet {
	subnet := n.byID[id]
	subnet.ID = id
	return subnet
}

func (n *Network) hasZone(zone string) bool {
	name := n.ZoneName(zone)
	return n.regionHas(name) || slices.ContainsFunc(n.Subnets(), func(s placement.Subnet) bool { return s.Zone == name })
}

// checkRegion refuses descriptions that put the cluster's subnets in another region.
func (n *Network) checkRegion(cluster *manifest.Cluster) error {
	region := cluster.Infrastructure.Region
	for _, subnet := range n.Subnets() {
		reported := subnet.FreeAddresses != nil
		if reported && subnet.Zone != "" && !strings.HasPrefix(subnet.Zone, region) && !n.regionHas(subnet.Zone) {
			return fmt.Errorf("cluster %s/%s has the region %s, but its subnet %s is in %s", cluster.Namespace, cluster.Name, region, subnet.ID, subnet.Zone)
		}
	}
	return nil
}

func (n *Network) regionHas(name string) bool {
	return slices.ContainsFunc(n.reported.Zones, func(z placement.Zone) bool { return z.Name == name })
}
