package decide

import (
	"cmp"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// deletion takes the pool's nodes to be gone only when a fresh read says so, and late
// enough for a resource that was made just before the deletion to have shown.
func (d *decision) deletion() *pool.Obstacle {
	settled := d.lasted("deletion", d.want.Settings.ReadLag)
	confirming := pool.Wait(v1beta2.DeletingReason, "Confirming that nothing is left in AWS")
	var obstacle *pool.Obstacle
	switch templates := d.seen.Templates; {
	case d.want.Nodegroup != nil && !d.want.Cluster.IsEKS():
		return pool.Refuse(v1beta2.DeletionBlockedReason,
			"Cluster %s has no AWSManagedControlPlane to name the nodegroup's EKS cluster. Restore it, or delete the nodegroup yourself and remove the finalizer %s",
			d.want.Owner.Cluster, v1beta2.ManagedMachinePoolFinalizer)
	case d.seen.Running():
		return d.deleteNodes()
	case !settled || !d.include(pool.Fresh):
		return confirming
	case templates.Err != nil:
		return pool.AWSFailure(templates.Err)
	case len(templates.Value) > 0:
		d.deleteTemplates(templates.Value)
		return pool.Wait(v1beta2.DeletingReason, "Berth is deleting the launch template")
	case d.want.Nodegroup != nil:
		obstacle = d.deleteRole()
	}
	if obstacle == nil {
		obstacle = d.dropMachines()
		d.plan.Gone = obstacle == nil
	}
	return cmp.Or(obstacle, confirming)
}

// deleteNodes deletes the groups or nodegroups, under Drain once their nodes are drained.
func (d *decision) deleteNodes() *pool.Obstacle {
	f := d.survey(d.seen.AllGroups())
	var obstacles []*pool.Obstacle
	if d.want.Commands.Protected {
		obstacles = append(obstacles, pool.Refuse(v1beta2.DeletionBlockedReason, "The annotation %s keeps the pool's nodes. Remove it to let the deletion go on", v1beta2.ProtectAnnotation))
	} else {
		for _, group := range d.seen.Groups {
			obstacles = append(obstacles, d.deleteGroup(f, group))
		}
		for _, nodegroup := range d.seen.Nodegroups {
			obstacles = append(obstacles, cmp.Or(d.retire(f, nodegroup, nil, pool.Cause{}), pool.Wait(v1beta2.DeletingReason, "EKS is deleting nodegroup %s", nodegroup.Name)))
		}
	}
	d.answerHook(f)
	d.uncordon(f)
	if d.evicts() {
		d.reportNodes(f, 0)
	}
	return d.firstOf(obstacles...)
}

// deleteGroup first scales a group that drains to zero, so that its hooks run.
func (d *decision) deleteGroup(f *fleet, group *autoscaling.Group) *pool.Obstacle {
	d.plan.Report.GroupStatus = group.Status
	deleting := pool.Wait(v1beta2.DeletingReason, "Auto Scaling is deleting group %s", group.Name)
	if group.Status != "" {
		return deleting
	}
	gentle := d.want.Drains() && !d.want.Cluster.Going
	if !gentle || len(group.Instances) == 0 && group.Desired == 0 {
		d.do(pool.Action{Operation: pool.DeleteGroup{Group: group, WithInstances: !gentle}, Summary: "Delete group " + group.Name})
		return deleting
	}
	d.applied.Surge = pool.Surge{}
	t := d.planTurnover(f, group, 0, false)
	// A group whose Terminate is suspended would never get empty.
	if len(without(group.Suspended, []string{rebalancing})) > 0 || len(group.Suspended) == 0 {
		d.do(pool.Action{
			Operation: pool.SuspendProcesses{Group: group, Processes: &v1beta2.SuspendProcesses{Processes: &v1beta2.Processes{AZRebalance: new(true)}}},
			Summary:   "Suspend only AZRebalance in group " + group.Name, Routine: true,
		})
	}
	d.resize(group, autoscaling.Size{Max: group.Max}, t.size)
	d.endNodes(f, t)
	return pool.Wait(v1beta2.DeletingReason, "Berth is draining the nodes of group %s before it deletes it; see the condition NodesReady", group.Name)
}
