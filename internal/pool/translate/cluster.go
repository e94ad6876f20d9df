// Package translate turns Kubernetes objects into plain values, and a report back
// into a status. The controllers and
// `berth plan` share it, so that they cannot disagree.
package translate

import (
	"cmp"
	"net/netip"
	"strings"
	"unicode"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// Facts returns what a cluster declares of its network. The caller adds what AWS reports.
func Facts(spec *capa.ClusterSpec) placement.Facts {
	facts := placement.Facts{Region: spec.Region, VPCID: spec.Network.VPC.ID}
	for i := range spec.Network.Subnets {
		subnet := &spec.Network.Subnets[i]
		id := cmp.Or(subnet.ResourceID, subnet.ID)
		if id == "" {
			continue
		}
		// A range that does not parse is as good as none: AWS's corrects it.
		cidr, _ := netip.ParsePrefix(subnet.CidrBlock)
		facts.Declared = append(facts.Declared, placement.DeclaredSubnet{
			ID: id, Zone: subnet.AvailabilityZone, ZoneType: placement.ZoneType(subnet.ZoneType),
			Type: declaredType(subnet), CIDR: cidr, Tags: subnet.Tags,
		})
	}
	return facts
}

// declaredType reads a missing isPublic as false, as CAPA does, except in an
// entry that has no zone either: such an entry only points to a subnet.
func declaredType(subnet *capa.Subnet) placement.SubnetType {
	switch {
	case subnet.IsPublic != nil && *subnet.IsPublic:
		return placement.Public
	case subnet.IsPublic != nil || subnet.AvailabilityZone != "":
		return placement.Private
	default:
		return ""
	}
}

// DeclaredIDs returns the ids of the subnets that facts declare.
func DeclaredIDs(facts placement.Facts) []string {
	ids := make([]string, len(facts.Declared))
	for i := range facts.Declared {
		ids[i] = facts.Declared[i].ID
	}
	return ids
}

// ExcludedZones returns the zones that a Cluster's annotation takes from all its pools.
func ExcludedZones(cluster *clusterv1.Cluster) []string {
	return listIn(cluster.Annotations[infrav1.ExcludeZonesAnnotation])
}

func listIn(annotation string) []string {
	return strings.FieldsFunc(annotation, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
