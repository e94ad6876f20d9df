package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

const (
	evictionPause = 5 * time.Second
	// A budget refuses evictions in every healthy drain, so only a long refusal is worth a warning.
	drainOverdue = 15 * time.Minute
	// unreachablePatience bounds the drain of a Node whose kubelet no longer reports.
	unreachablePatience = 5 * time.Minute
)

// evicts says that Berth drains a node before it ends.
func (d *decision) evicts() bool { return d.want.Drains() && d.mayEvict() }

func (d *decision) mayEvict() bool {
	return !d.want.MachinePool.SkipDrain && (!d.want.Deleting || !d.want.Cluster.Going)
}

// blind says why no node can be drained now. A cluster that cannot be reached never counts as empty.
func (d *decision) blind(evicts bool) *pool.Obstacle {
	switch nodes := d.seen.Nodes; {
	case !evicts || nodes.Known():
		return nil
	case nodes.Err != nil:
		return pool.Fault(v1beta2.ClusterUnreachableReason, "Berth ends no node while it cannot drain it: %v", nodes.Err)
	}
	return pool.Wait(v1beta2.DrainingReason, "Berth is listing the cluster's Nodes")
}

// drain takes the next step to empty a node, and says whether it may end now.
func (d *decision) drain(f *fleet, n *node) bool {
	switch {
	// Cluster API releases a Machine a moment before it says that it drained the Node.
	case n.doomed() && (!n.machine.Released() || !n.machine.Core.Drained && !d.lasted(pool.Timer("released "+n.ID), d.want.Settings.ReadLag)):
		n.step, f.obstacle = v1beta2.NodeDraining, cmp.Or(f.obstacle, pool.Wait(v1beta2.DrainingReason, "Cluster API is draining the deleted Machine %s; see its condition Deleting", n.machine.Name))
		return false
	case n.doomed() && n.machine.Core.Drained:
		n.step = v1beta2.NodeTerminating
		return true
	}
	// The Node of a deleted Machine is drained under either policy.
	evicts := d.mayEvict() && (d.want.Drains() || n.doomed())
	if obstacle := d.blind(evicts); obstacle != nil {
		f.obstacle = cmp.Or(f.obstacle, obstacle)
		return false
	}
	if n.step = v1beta2.NodeTerminating; !evicts || n.joined == nil {
		return true
	}
	name, limits := n.joined.Name, &d.want.MachinePool
	wait := func(step v1beta2.NodeStep, obstacle *pool.Obstacle) bool {
		n.step, f.obstacle = step, cmp.Or(f.obstacle, obstacle)
		d.recheckIn(min(evictionPause, d.want.Settings.PollInterval))
		return false
	}
	if !n.draining() {
		d.do(pool.Action{
			Operation: pool.CordonNode{Node: name}, Summary: "Cordon Node " + name, Cause: n.cause, Condition: v1beta2.NodesReadyCondition, Routine: true,
			Event: &pool.Event{Reason: "DrainingNode", Message: "Draining Node " + name + " of instance " + n.ID},
		})
		return wait(v1beta2.NodeDraining, pool.Wait(v1beta2.DrainingReason, "Draining Node %s", name))
	}
	pods, elapsed := d.seen.Pods[name], d.now.Sub(n.joined.DrainingSince)
	if pods.Err != nil {
		return wait(v1beta2.NodeDraining, pool.Fault(v1beta2.ClusterUnreachableReason, "The pods of Node %s cannot be read, so it stays: %v", name, pods.Err))
	}
	gaveUp := n.joined.Unreachable && d.lasted(pool.Timer("unreachable "+n.ID), unreachablePatience) || limits.DrainTimeout > 0 && elapsed >= limits.DrainTimeout
	if len(pods.Value.Remaining) > 0 && !gaveUp {
		d.do(pool.Action{
			Operation: pool.EvictPods{Node: *n.joined, Overdue: elapsed >= drainOverdue}, Summary: "Evict the pods of Node " + name, Cause: n.cause,
			Condition: v1beta2.NodesReadyCondition, Routine: true,
		})
		return wait(v1beta2.NodeDraining, pool.Wait(v1beta2.DrainingReason, "Draining Node %s, which still has %s", name, listSome(pods.Value.Remaining)))
	}
	// The volumes of pods that stay, and those of a kubelet that is gone, never detach.
	detaching := n.joined.Volumes > pods.Value.StayingVolumes && len(pods.Value.Remaining) == 0 && !n.joined.Unreachable && !limits.SkipDetach
	if detaching && (limits.DetachTimeout == 0 || !d.lasted(pool.Timer("detaching "+n.ID), limits.DetachTimeout)) {
		return wait(v1beta2.NodeDetaching, pool.Wait(v1beta2.DrainingReason, "Waiting for %d volumes to detach from Node %s", n.joined.Volumes-pods.Value.StayingVolumes, name))
	}
	return true
}

// drainAll says whether all of the nodes may end now.
func (d *decision) drainAll(f *fleet, nodes []*node) bool {
	drained := true
	for _, n := range nodes {
		drained = d.drain(f, n) && drained
	}
	return drained
}

// answerHook drains the instances that Auto Scaling is terminating, and lets each go when it is empty.
// While the cluster cannot be reached it sends no heartbeat, so the hook times out.
func (d *decision) answerHook(f *fleet) {
	if !d.want.Drains() {
		return
	}
	for _, n := range filter(f.nodes, func(n *node) bool { return n.Waiting && n.group.Status == "" }) {
		if d.drain(f, n) {
			d.doEvery(pool.Timer("completed "+n.ID), pool.DrainHookTimeout/2, pool.Action{
				Operation: pool.CompleteHook{Group: n.group.Name, Instance: n.Instance, Unjoined: d.evicts() && n.joined == nil},
				Summary:   "Let instance " + n.ID + " go", Condition: v1beta2.NodesReadyCondition, Routine: true,
			})
		} else if d.seen.Nodes.Known() && d.seen.Pods[n.name()].Err == nil {
			d.doEvery(pool.Timer("heartbeat "+n.ID), pool.DrainHookTimeout/4, pool.Action{
				Operation: pool.ExtendHook{Group: n.group.Name, InstanceID: n.ID},
				Summary:   "Hold instance " + n.ID + " while it drains", Condition: v1beta2.NodesReadyCondition, Routine: true,
			})
		}
	}
}

// uncordon gives back the Nodes that Berth cordoned and is no longer ending.
func (d *decision) uncordon(f *fleet) {
	spared := filter(f.staying(), func(n *node) bool { return n.draining() && n.step == "" })
	if len(spared) > 0 {
		// The plan counts on them, so the next node waits until they take pods again.
		d.plan.Actions = slices.DeleteFunc(d.plan.Actions, func(action pool.Action) bool {
			_, cordons := action.Operation.(pool.CordonNode)
			return cordons
		})
	}
	for _, n := range spared {
		d.do(pool.Action{
			Operation: pool.UncordonNode{Node: n.name()}, Summary: "Uncordon Node " + n.name(), Condition: v1beta2.NodesReadyCondition, Routine: true,
			Event: &pool.Event{Reason: "DrainCancelled", Message: "Node " + n.name() + " stays, and takes pods again"},
		})
	}
}
