package plan

import (
	"slices"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// Action is what the controller would do about a pool's subnets.
type Action string

// The actions.
const (
	// Create is for a pool that has no group or nodegroup yet.
	Create Action = "Create"
	// Keep is for a pool that is where it belongs, or cannot be placed.
	Keep Action = "Keep"
	// Move changes a group's subnets, and Replace makes a nodegroup's successor.
	Move    Action = "Move"
	Replace Action = "Replace"
	// Report leaves a nodegroup that has not opted in to being replaced.
	Report Action = "Report"
	// Hold leaves an adopted pool until its move is approved.
	Hold Action = "Hold"
)

// Change compares where a pool runs with where the rules put it.
type Change struct {
	Action  Action   `json:"action"`
	Now     []Subnet `json:"now"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Instances counts all the pool's, Affected those in the removed subnets or
	// lost zones, and Replaced those that the move replaces, once it happens.
	Instances int `json:"instances"`
	Affected  int `json:"affected"`
	Replaced  int `json:"replaced"`
}

// Differs says that a running pool is not where the rules put it.
func (c *Change) Differs() bool { return c != nil && c.Action != Create && c.Action != Keep }

// Running is a pool's group or nodegroup as it runs now.
type Running struct {
	SubnetIDs []string
	Instances []Instance
	// Held says that the pool was adopted, and may not move yet.
	Held bool
	// Static says that Auto Scaling's rebalancing of zones is suspended.
	Static bool
}

// Instance is where one instance is. SubnetID is empty if that is not known.
type Instance struct{ Zone, SubnetID string }

// supposeRunning spreads a pool's replicas as Auto Scaling would.
func supposeRunning(pool *manifest.Pool, decision placement.Decision) *Running {
	running := &Running{SubnetIDs: decision.SubnetIDs()}
	replicas := 1
	if pool.MachinePool.Spec.Replicas != nil {
		// Cluster API's contract ends at this many instances.
		replicas = min(int(*pool.MachinePool.Spec.Replicas), 10000)
	}
	zones := decision.Zones()
	for i := 0; i < replicas && len(zones) > 0; i++ {
		running.Instances = append(running.Instances, Instance{Zone: zones[i%len(zones)]})
	}
	return running
}

func compare(pool *manifest.Pool, n *Network, running *Running, decision placement.Decision, lostZones []string) *Change {
	change := &Change{Action: Keep, Now: []Subnet{}, Added: []string{}, Removed: []string{}}
	after := decision.SubnetIDs()
	if running == nil {
		if decision.Failure == nil {
			change.Action, change.Added = Create, after
		}
		return change
	}
	var zonesNow []string
	for _, id := range running.SubnetIDs {
		subnet := n.Subnet(id)
		change.Now, zonesNow = append(change.Now, subnetOf(subnet)), append(zonesNow, subnet.Zone)
		if decision.Failure == nil && !slices.Contains(after, id) {
			change.Removed = append(change.Removed, id)
		}
	}
	slices.SortFunc(change.Now, CompareSubnets)
	change.Added = slices.DeleteFunc(after, func(id string) bool { return slices.Contains(running.SubnetIDs, id) })
	change.Instances = len(running.Instances)
	zonesAfter := decision.Zones()
	for _, instance := range running.Instances {
		if slices.Contains(change.Removed, instance.SubnetID) || slices.Contains(lostZones, instance.Zone) ||
			len(change.Removed) > 0 && !slices.Contains(zonesAfter, instance.Zone) {
			change.Affected++
		}
	}
	if len(change.Added)+len(change.Removed) == 0 {
		return change
	}

	slices.Sort(zonesNow)
	change.Action = actionFor(pool, running)
	if pool.Nodegroup != nil {
		change.Replaced = change.Instances
	} else if !running.Static && !slices.Equal(slices.Compact(zonesNow), zonesAfter) {
		change.Replaced = rebalanced(running.Instances, zonesAfter)
	}
	return change
}

func actionFor(pool *manifest.Pool, running *Running) Action {
	switch {
	case pool.Nodegroup != nil && pool.Nodegroup.Spec.SubnetChangePolicy != infrav1.SubnetChangeReplace:
		return Report
	case running.Held:
		return Hold
	case pool.Nodegroup != nil:
		return Replace
	default:
		return Move
	}
}

// rebalanced is the count that the controller's event gives.
func rebalanced(instances []Instance, zones []string) int {
	group := autoscaling.Group{Instances: make([]autoscaling.Instance, len(instances))}
	for i, instance := range instances {
		group.Instances[i].Zone = instance.Zone
	}
	return group.Displaced(zones)
}
