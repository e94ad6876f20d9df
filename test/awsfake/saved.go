package awsfake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// saved is a region as Save writes it. Files of this form are checked in, so a field that is added
// to anything here must mean the old behaviour when it is zero, and none may be renamed.
type saved struct {
	Time           time.Time
	LastID         int
	Subnets        []*ec2types.Subnet
	RouteTables    []*ec2types.RouteTable
	SecurityGroups []*ec2types.SecurityGroup
	// Images leaves out those that every region has.
	Images   []*ec2types.Image
	Clusters map[string]*ekstypes.Cluster
	Roles    map[string]*Role
	Buckets  map[string]map[string][]byte
	resources
}

// Save returns, as JSON, the region's networks, images, EKS clusters, templates, groups and nodegroups
// with their work in progress, and its account's roles and buckets.
func (r *Region) Save() []byte {
	defer r.inspect()()
	state := saved{
		Time: r.cloud.now(), LastID: r.cloud.serial, Subnets: r.subnets, RouteTables: r.routeTables, SecurityGroups: r.securityGroups,
		Images: r.images[r.stockImages:], Clusters: r.clusters, Roles: r.Account.roles, Buckets: r.Account.buckets, resources: r.resources,
	}
	var tree any
	check(json.Unmarshal(must(json.Marshal(state)), &tree))
	dropUnset(tree)
	return append(must(json.MarshalIndent(tree, "", " ")), '\n')
}

// dropUnset keeps the file short, and free of fields that a later SDK may not have.
func dropUnset(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, value any) bool { return value == nil || value == "0001-01-01T00:00:00Z" })
		for _, value := range node {
			dropUnset(value)
		}
	case []any:
		for _, value := range node {
			dropUnset(value)
		}
	}
}

// Load fills a new region with what Save returned. Work in progress goes on by the Cloud's clock.
func (r *Region) Load(data []byte) error {
	var state saved
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&state); err != nil {
		return fmt.Errorf("reading a saved region: %w", err)
	}
	defer r.change()()
	r.cloud.serial = max(r.cloud.serial, state.LastID)
	r.subnets, r.routeTables, r.securityGroups, r.resources = state.Subnets, state.RouteTables, state.SecurityGroups, state.resources
	r.images = slices.Concat(r.images, state.Images)
	maps.Copy(r.clusters, state.Clusters)
	maps.Copy(r.Account.roles, state.Roles)
	maps.Copy(r.Account.buckets, state.Buckets)
	return nil
}
