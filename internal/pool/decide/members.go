package decide

import (
	"path"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// listMembers sets providerIDList. Cluster API deletes the Node of an id that
// leaves the list, so one leaves only when EC2 agrees that it is no member.
func (d *decision) listMembers(groups []*autoscaling.Group) *pool.Obstacle {
	if len(groups) == 0 {
		return nil
	}
	var members, groupNames []string
	for _, group := range groups {
		groupNames = append(groupNames, group.Name)
		for _, instance := range group.Instances {
			members = append(members, instance.ProviderID())
		}
	}
	slices.Sort(members)
	var remaining []string
	for _, providerID := range d.want.Spec.ProviderIDList {
		if _, listed := slices.BinarySearch(members, providerID); !listed && d.mayBeMember(path.Base(providerID), groupNames) {
			remaining = append(remaining, providerID)
		}
	}
	// CAPA's order is as good as any, and worth no write.
	if members = setOf(members, remaining); !slices.Equal(members, setOf(d.want.Spec.ProviderIDList)) {
		d.plan.Report.ProviderIDList = members
	}
	d.plan.Report.Replicas = int32(len(members))
	return pool.AWSFailure(d.seen.Departed.Err)
}

// mayBeMember is for an instance that no group lists.
func (d *decision) mayBeMember(id string, groupNames []string) bool {
	instance, known := d.seen.Departed.Value[id]
	switch {
	case d.seen.Departed.Err != nil:
		return true
	case !known:
		// EC2 knows neither an instance that is long gone nor one that is very new.
		return !d.lasted(pool.Timer("unknown "+id), d.want.Settings.ReadLag)
	case instance.Terminated:
		return false
	case slices.Contains(groupNames, instance.Group):
		d.include(pool.FreshGroups)
		d.recheckIn(min(d.want.Settings.ReadLag, 5*time.Second))
		return true
	}
	// Its group may be a new one of the pool's, which a lagging read hides.
	fresh, settled := d.include(pool.FreshGroups|pool.FreshNodegroups), d.lasted(pool.Timer("elsewhere "+id), d.want.Settings.ReadLag)
	return !fresh || !settled
}

// provisioned is never taken back: Cluster API would stop following the instances.
func (d *decision) provisioned() {
	d.plan.Report.Ready, d.plan.Report.Initialization = true, v1beta2.Initialization{Provisioned: true}
}
