package plan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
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

// OwnedTag is the key of the tag, with the value "owned", that CAPA puts on what it makes for a cluster.
func OwnedTag(cluster *manifest.Cluster) string {
	return "sigs.k8s.io/cluster-api-provider-aws/cluster/" + cluster.Name
}

// asCAPAMakesIt returns a cluster's spec as CAPA will leave it: each subnet is matched
// to one that AWS has or, in a VPC that is yet to be made, given its name and tags.
func asCAPAMakesIt(cluster *manifest.Cluster, reported *Reported) (spec *capa.ClusterSpec, assumed bool) {
	expected := *cluster.Infrastructure
	vpc, subnets := &expected.Network.VPC, slices.Clone(expected.Network.Subnets)
	byID := slices.ContainsFunc(subnets, func(s capa.Subnet) bool { return s.ResourceID != "" || isAWSID(s.ID) })
	ownVPC := network.VPCTagged(reported.Subnets, OwnedTag(cluster), "owned")
	if vpc.ID == "" && !byID {
		vpc.ID = ownVPC
	}
	switch {
	case len(subnets) > 0:
	case vpc.ID != "" && vpc.ID == ownVPC:
		for i := range reported.Subnets {
			if made := &reported.Subnets[i]; made.Tags[OwnedTag(cluster)] == "owned" {
				subnets = append(subnets, capa.Subnet{
					ResourceID: made.ID, AvailabilityZone: made.Zone, IsPublic: new(made.Tags[ownership.RoleTag] == "public"),
				})
			}
		}
	case vpc.ID == "":
		subnets = defaultLayout(&expected, expectedZones(&expected, reported.Zones))
	}
	named := map[string]int{}
	for i := range subnets {
		subnet := &subnets[i]
		if subnet.ResourceID != "" {
			continue
		}
		if existing := findEqual(subnet, vpc.ID, reported.Subnets); existing != nil {
			subnet.ResourceID = existing.ID
			subnet.Tags = merged(addedTags(cluster, isPublic(subnet, existing, reported), existing.Zone, "shared"), subnet.Tags)
			continue
		}
		// CAPA creates subnets only in a VPC of its own. In another, the subnet must exist.
		toCreate := vpc.ID == "" || vpc.ID == ownVPC
		if isAWSID(subnet.ID) || subnet.ID != "" && !toCreate {
			continue
		}
		public := subnet.IsPublic != nil && *subnet.IsPublic
		role := map[bool]string{true: "public", false: "private"}[public]
		if subnet.ID == "" {
			subnet.ID = cluster.Name + "-subnet-" + cmp.Or(subnet.Tags[placement.PodSubnetTagKey], role) + "-" + subnet.AvailabilityZone
			if named[subnet.ID]++; named[subnet.ID] > 1 {
				subnet.ID = fmt.Sprintf("%s-%d", subnet.ID, named[subnet.ID])
			}
		}
		if toCreate {
			assumed = true
			subnet.Tags = merged(addedTags(cluster, &public, subnet.AvailabilityZone, "owned"), map[string]string{"Name": subnet.ID},
				subnet.Tags, map[string]string{OwnedTag(cluster): "owned", ownership.RoleTag: role})
		}
	}
	expected.Network.Subnets = subnets
	return &expected, assumed
}

func isAWSID(id string) bool { return strings.HasPrefix(id, "subnet-") }

// findEqual matches a subnet by its id or else, within the VPC, by one of its ranges.
func findEqual(subnet *capa.Subnet, vpcID string, all []placement.ReportedSubnet) *placement.ReportedSubnet {
	var byRange *placement.ReportedSubnet
	cidr, _ := netip.ParsePrefix(subnet.CidrBlock)
	for i := range all {
		switch existing := &all[i]; {
		case existing.ID == subnet.ID:
			return existing
		case vpcID == "" || existing.VPCID != vpcID:
		case cidr.IsValid() && cidr == existing.CIDR,
			slices.Contains(existing.Attributes["ipv6-cidr-block-association.ipv6-cidr-block"], subnet.IPv6CidrBlock):
			byRange = existing
		}
	}
	return byRange
}

// isPublic returns nil if nothing says.
func isPublic(subnet *capa.Subnet, existing *placement.ReportedSubnet, reported *Reported) *bool {
	public := subnet.IsPublic
	for i := range reported.RouteTables {
		table := &reported.RouteTables[i]
		if slices.Contains(table.SubnetIDs, existing.ID) {
			return new(table.InternetGateway || table.CarrierGateway)
		}
		if table.Main && table.VPCID == existing.VPCID {
			public = new(table.InternetGateway || table.CarrierGateway)
		}
	}
	return public
}

// addedTags returns those that CAPA gives every subnet of a cluster, whoever made it.
func addedTags(cluster *manifest.Cluster, public *bool, zone, lifecycle string) map[string]string {
	tags := merged(cluster.Infrastructure.AdditionalTags, map[string]string{"kubernetes.io/cluster/" + cluster.NameInAWS(): lifecycle})
	switch edge := strings.Contains(strings.TrimPrefix(zone, cluster.Infrastructure.Region), "-"); {
	case edge || public == nil:
	case *public:
		tags["kubernetes.io/role/elb"] = "1"
	default:
		tags["kubernetes.io/role/internal-elb"] = "1"
	}
	return tags
}

// merged lets later maps override earlier ones.
func merged(all ...map[string]string) map[string]string {
	tags := map[string]string{}
	for _, each := range all {
		maps.Copy(tags, each)
	}
	return tags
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
