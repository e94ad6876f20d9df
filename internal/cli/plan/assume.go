package plan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// DefaultVPCRange is that of a VPC that CAPA creates, and defaultZoneCount the number of its zones.
const DefaultVPCRange, defaultZoneCount = "10.0.0.0/16", 3

// zoneLetters holds the regions whose zones do not start a, b, c for most accounts.
var zoneLetters = map[string]string{"ap-northeast-1": "acd", "ca-central-1": "abd", "us-west-1": "ac"}

// GetsDefaultLayout says that a cluster leaves both its VPC and its subnets to CAPA.
func GetsDefaultLayout(cluster *manifest.Cluster) bool {
	network := &cluster.Infrastructure.Network
	return network.VPC.ID == "" && len(network.Subnets) == 0
}

// withExpectedSubnets fills in the subnets, or their ids, that CAPA has yet to create.
func withExpectedSubnets(cluster *manifest.Cluster, zones []placement.Zone) (spec *capa.ClusterSpec, assumed bool) {
	expected := *cluster.Infrastructure
	subnets := slices.Clone(expected.Network.Subnets)
	if GetsDefaultLayout(cluster) {
		subnets = defaultLayout(&expected, expectedZones(&expected, zones))
	}
	named := map[string]int{}
	for i := range subnets {
		subnet := &subnets[i]
		if subnet.ID != "" || subnet.ResourceID != "" {
			continue
		}
		role, balancer := "private", "kubernetes.io/role/internal-elb"
		if subnet.IsPublic != nil && *subnet.IsPublic {
			role, balancer = "public", "kubernetes.io/role/elb"
		}
		subnet.ID = cluster.Name + "-subnet-" + cmp.Or(subnet.Tags[placement.PodSubnetTagKey], role) + "-" + subnet.AvailabilityZone
		if named[subnet.ID]++; named[subnet.ID] > 1 {
			subnet.ID = fmt.Sprintf("%s-%d", subnet.ID, named[subnet.ID])
		}
		tags := map[string]string{"Name": subnet.ID, ownership.RoleTag: role, balancer: "1"}
		tags["sigs.k8s.io/cluster-api-provider-aws/cluster/"+cluster.Name] = "owned"
		maps.Copy(tags, expected.AdditionalTags)
		maps.Copy(tags, subnet.Tags)
		subnet.Tags, assumed = tags, true
	}
	expected.Network.Subnets = subnets
	return &expected, assumed
}

func expectedZones(spec *capa.ClusterSpec, known []placement.Zone) []string {
	var zones []string
	for _, zone := range known {
		if zone.Type == "" || zone.Type == placement.AvailabilityZone {
			zones = append(zones, zone.Name)
		}
	}
	if spec.Region == "" {
		return nil
	}
	if len(zones) == 0 {
		for _, letter := range cmp.Or(zoneLetters[spec.Region], "abcdef") {
			zones = append(zones, spec.Region+string(letter))
		}
	}
	slices.Sort(zones)
	zones = slices.Compact(zones)
	return zones[:min(len(zones), cmp.Or(max(spec.Network.VPC.AvailabilityZoneUsageLimit, 0), defaultZoneCount))]
}

// defaultLayout splits the VPC into a block for each zone's subnet of the
// preferred type, and one more block that the subnets of the other type share.
func defaultLayout(spec *capa.ClusterSpec, zones []string) []capa.Subnet {
	if len(zones) == 0 {
		return nil
	}
	blocks := split(cmp.Or(spec.Network.VPC.CidrBlock, DefaultVPCRange), len(zones)+1)
	public, private := split(blocks[0], len(zones)), blocks[1:]
	if spec.Network.VPC.SubnetSchema == "PreferPublic" {
		public, private = private, public
	}
	pods := split(spec.SecondaryCidrBlock, len(zones))
	var subnets []capa.Subnet
	for i, zone := range zones {
		subnets = append(subnets,
			capa.Subnet{AvailabilityZone: zone, CidrBlock: public[i], IsPublic: new(true)},
			capa.Subnet{AvailabilityZone: zone, CidrBlock: private[i]})
		if spec.SecondaryCidrBlock != "" {
			subnets = append(subnets, capa.Subnet{
				AvailabilityZone: zone, CidrBlock: pods[i], Tags: map[string]string{placement.PodSubnetTagKey: placement.PodSubnetTagValue},
			})
		}
	}
	return subnets
}

// split returns the first count of the fewest equal parts that give so many. They are empty if it cannot.
func split(block string, count int) []string {
	parts := make([]string, count)
	whole, err := netip.ParsePrefix(block)
	length := whole.Bits() + bits.Len(uint(count-1))
	if err != nil || !whole.Addr().Is4() || length > 32 {
		return parts
	}
	address := whole.Masked().Addr().As4()
	for i := range parts {
		parts[i] = netip.PrefixFrom(netip.AddrFrom4(address), length).String()
		binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+1<<(32-length))
	}
	return parts
}
