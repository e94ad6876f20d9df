package awsfake

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Lies are wrong answers to reads. Nothing in the region changes, so launches and writes go on as before.
type Lies struct {
	// MissingSubnets, MissingSecurityGroups and MissingImages are left out of replies, by id.
	MissingSubnets, MissingSecurityGroups, MissingImages []string
	// UntaggedSubnets show no tags, and match no filter on one.
	UntaggedSubnets []string
	// PublicSubnets show a route to an internet gateway.
	PublicSubnets []string
	// UnroutedSubnets have their own route tables left out, so that the main table seems to apply.
	UnroutedSubnets []string
	// NoRouteTables leaves out every route table.
	NoRouteTables bool
	// ZonesWithoutOfferings seem to offer no instance type.
	ZonesWithoutOfferings []string
}

// SetLies replaces the lies that the region tells. The zero value tells none.
func (r *Region) SetLies(lies Lies) {
	defer r.inspect()()
	r.lies = clone(lies)
}

func (r *Region) reportedSubnets() (subnets []*types.Subnet) {
	for _, subnet := range r.subnets {
		if slices.Contains(r.lies.UntaggedSubnets, *subnet.SubnetId) {
			subnet = new(*subnet)
			subnet.Tags = nil
		}
		if !slices.Contains(r.lies.MissingSubnets, *subnet.SubnetId) {
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}

func (r *Region) reportedRouteTables() (tables []*types.RouteTable) {
	for _, table := range r.routeTables {
		subnetID := val(table.Associations[0].SubnetId)
		if slices.Contains(r.lies.PublicSubnets, subnetID) {
			table = new(*table)
			table.Routes = routes(true)
		}
		if !r.lies.NoRouteTables && !slices.Contains(r.lies.UnroutedSubnets, subnetID) {
			tables = append(tables, table)
		}
	}
	return tables
}
