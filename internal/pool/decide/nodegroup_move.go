package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// moveFailedTag, on the nodegroup that stays, holds a digest of the subnets that
// a successor failed in, and a word for the cause. It keeps the move from looping.
const moveFailedTag = "berth.cluster.x-k8s.io/move-failed"

const successorPatience = 30 * time.Minute

// move takes the next step from one nodegroup to another. Its result is that of the condition Placed.
func (d *decision) move(f *fleet, b blueprint) *pool.Obstacle {
	current, successor := d.seen.Serving()
	if earlier := d.applied.Predecessor; successor == nil {
		if d.applied.Predecessor = (pool.Predecessor{}); earlier.Name == current.Name {
			// The successor was given up, so the edit that asked for it is still to be applied.
			d.applied.Subnets = earlier.Subnets
		}
	}
	if own := d.seen.Nodegroups; len(own) == 2 && successor == nil {
		gone := own[slices.IndexFunc(own, (*pool.Nodegroup).Leaving)]
		return d.firstOf(b.where.obstacle, d.retire(f, gone, nil, pool.Cause{}), d.failedMove(b.where.subnetIDs, current),
			pool.Wait(v1beta2.MovingReason, "EKS is draining and deleting nodegroup %s", gone.Name))
	}
	if d.want.Nodegroup.SubnetChangePolicy != v1beta2.SubnetChangeReplace {
		return cmp.Or(b.where.obstacle, d.stay(f, b, current, successor))
	}
	running, failure := cmp.Or(successor, current).SubnetIDs, d.failedMove(b.where.subnetIDs, current)
	target := running
	if failure == nil {
		target = d.nextSubnets(b.where, running, false, func([]string) bool { return groupSize(current) > 0 })
		failure = d.failedMove(target, current)
	}
	needed := !slices.Equal(target, current.SubnetIDs) || d.lostTemplate(current)
	switch {
	case b.where.obstacle != nil:
		return b.where.obstacle
	case successor != nil && (!needed || failure != nil || !slices.Equal(target, successor.SubnetIDs)):
		return cmp.Or(d.takeBack(f, current, successor, subnetCause(successor.SubnetIDs, target)), failure, removing(successor))
	case failure != nil:
		return failure
	case successor != nil:
		return d.handOver(f, current, successor)
	case needed:
		return d.startMove(b, current, target)
	}
	d.forgetFailedMove(current)
	return nil
}

// stay is for a nodegroup that may not be replaced.
func (d *decision) stay(f *fleet, b blueprint, current, successor *pool.Nodegroup) *pool.Obstacle {
	if successor != nil {
		cause := pool.Cause{Field: "subnetChangePolicy", Old: string(v1beta2.SubnetChangeReplace), New: string(v1beta2.SubnetChangeReport)}
		return cmp.Or(d.takeBack(f, current, successor, cause), removing(successor))
	}
	d.applied.Subnets = d.subnetRequest()
	if d.forgetFailedMove(current); !b.where.differsFrom(current.SubnetIDs) {
		return nil
	}
	return pool.Refuse(v1beta2.SubnetDriftReason, "EKS cannot change the subnets of nodegroup %s, where the rules would %s. Set subnetChangePolicy to Replace to move to a new nodegroup",
		current.Name, describeChange(current.SubnetIDs, b.where.subnetIDs))
}

func (d *decision) startMove(b blueprint, current *pool.Nodegroup, subnetIDs []string) *pool.Obstacle {
	name := without(d.seen.Names[:], []string{current.Name})[0]
	if slices.Contains(d.seen.Taken, name) {
		return pool.Refuse(v1beta2.NotOwnedReason, "The move needs the name %s, which a nodegroup of another has", name)
	}
	size, sizeObstacle := d.nodegroupSize(current)
	want, obstacle := d.nodegroupFor(b, name, subnetIDs, size, current.Nodegroup)
	if obstacle = d.firstOf(b.templateObstacle, sizeObstacle, obstacle); obstacle != nil {
		return obstacle
	}
	if current.Status == eks.Creating || current.Status == eks.Updating || !b.ready() {
		return pool.Wait(v1beta2.MovingReason, "The move starts when EKS has finished with nodegroup %s", current.Name)
	}
	cause, change := subnetCause(current.SubnetIDs, subnetIDs), describeChange(current.SubnetIDs, subnetIDs)
	if change == "" {
		if !d.admitUnasked(heldTemplate, current.TemplateID+", which is deleted,", want.TemplateID, groupSize(current) > 0) {
			return nil
		}
		cause, change = pool.Cause{Field: heldTemplate, Old: current.TemplateID, New: want.TemplateID}, "replace the deleted launch template"
	}
	if running, cluster := pool.MinorOf(current.Version), pool.MinorOf(d.want.Cluster.ControlPlaneVersion); want.AMIType != "" && running != nil && cluster != nil && running.LessThan(cluster) {
		change += fmt.Sprintf(". EKS makes the new nodegroup at the cluster's Kubernetes %s", cluster)
	}
	d.applied.Predecessor = pool.Predecessor{Name: current.Name, Subnets: d.applied.Subnets}
	d.do(pool.Action{
		Operation: pool.CreateNodegroup{Nodegroup: want}, Summary: fmt.Sprintf("Create nodegroup %s, to take over from %s", name, current.Name),
		Cause: cause, Replaces: int(groupSize(current)), Condition: v1beta2.PlacedCondition,
		Event: &pool.Event{Reason: "SubnetsChanging", Message: fmt.Sprintf("Nodegroup %s will replace the %d nodes of %s. The change is to %s", name, size.Desired, current.Name, change)},
	})
	return pool.Wait(v1beta2.MovingReason, "EKS is creating nodegroup %s, to take over from %s", name, current.Name)
}

// handOver deletes the old nodegroup once its successor can do its work.
func (d *decision) handOver(f *fleet, current, successor *pool.Nodegroup) *pool.Obstacle {
	if successor.Status == eks.CreateFailed || successor.Status == eks.Degraded {
		return d.giveUp(current, successor, string(successor.Status), fmt.Sprintf("Nodegroup %s is %s: %s", successor.Name, successor.Status, inWords(successor.Issues)))
	}
	shortfall := d.prepare(f, current, successor)
	if shortfall == nil {
		if obstacle := d.closed(heldRollout, d.urgencyOf(current.SubnetIDs, successor.SubnetIDs)); obstacle != nil {
			return obstacle
		}
		return cmp.Or(d.retire(f, current, successor, subnetCause(current.SubnetIDs, successor.SubnetIDs)),
			pool.Wait(v1beta2.MovingReason, "EKS is draining and deleting nodegroup %s", current.Name))
	}
	// A cluster that cannot be reached says nothing against the successor, whose nodes may have pods by now.
	if shortfall.Kind != pool.Failed && d.seen.Nodes.Known() && d.lasted("successor", successorPatience) {
		return d.giveUp(current, successor, "TIMEOUT", fmt.Sprintf("Nodegroup %s was not ready in %.0f minutes. %s", successor.Name, successorPatience.Minutes(), shortfall.Message))
	}
	return shortfall
}

// takeBack removes a successor that is no longer wanted. Under Drain, its Nodes serve until the old nodegroup has its own.
// The wait has an end, since a move away from a broken nodegroup needs the successor's name.
func (d *decision) takeBack(f *fleet, current, successor *pool.Nodegroup, cause pool.Cause) *pool.Obstacle {
	if d.evicts() && len(successor.Groups) > 0 && slices.ContainsFunc(f.staying(successor.Groups...), (*node).takesPods) {
		size, _ := d.nodegroupSize(current)
		if shortfall := d.awaitNodes(f, current, int(size.Desired), v1beta2.MovingReason); shortfall != nil && !d.lasted("predecessor", successorPatience) {
			return shortfall
		}
	}
	return d.retire(f, successor, current, cause)
}

func removing(successor *pool.Nodegroup) *pool.Obstacle {
	return pool.Wait(v1beta2.MovingReason, "Removing nodegroup %s, which is no longer wanted", successor.Name)
}

// prepare brings the successor up to the pool's size, and says what it still lacks.
func (d *decision) prepare(f *fleet, current, successor *pool.Nodegroup) *pool.Obstacle {
	if successor.Status != eks.Active {
		return pool.Wait(v1beta2.MovingReason, "EKS is preparing nodegroup %s, to take over from %s", successor.Name, current.Name)
	}
	size, obstacle := d.nodegroupSize(current)
	if obstacle != nil {
		return obstacle
	}
	// The autoscaler may have found the successor too. Under Drain it shrinks only after the move, by draining.
	if d.want.MachinePool.Autoscaled || d.evicts() {
		if size.Desired = max(size.Desired, groupSize(successor)); d.evicts() {
			size.Max = max(size.Max, size.Desired)
		}
		size.Desired = min(size.Desired, size.Max)
	}
	config := eks.ConfigFor(d.want.Nodegroup, eks.Size(size))
	if obstacle := d.configureNodegroup(successor, config, pool.SuccessorUpdate); !successor.Equal(config) {
		return cmp.Or(obstacle, pool.Wait(v1beta2.MovingReason, "Bringing nodegroup %s up to date", successor.Name))
	}
	return d.awaitNodes(f, successor, int(size.Desired), v1beta2.MovingReason)
}

// awaitNodes returns nil once so many of the nodegroup's Nodes are ready, and not cordoned by Berth.
func (d *decision) awaitNodes(f *fleet, nodegroup *pool.Nodegroup, wanted int, reason v1beta2.ConditionReason) *pool.Obstacle {
	if wanted == 0 {
		return nil
	}
	if err := d.seen.Nodes.Err; err != nil {
		return pool.Wait(reason, "The Nodes of nodegroup %s cannot be read: %v", nodegroup.Name, err)
	}
	ready := 0
	if len(nodegroup.Groups) > 0 {
		ready = count(f.staying(nodegroup.Groups...), (*node).takesPods)
	}
	for _, joined := range d.seen.Nodes.Value {
		if len(nodegroup.Groups) == 0 && joined.Nodegroup == nodegroup.Name && joined.Ready {
			ready++
		}
	}
	if ready < wanted {
		d.recheckIn(d.want.Settings.PollInterval)
		return pool.Wait(reason, "%d of the %d Nodes of nodegroup %s are ready", ready, wanted, nodegroup.Name)
	}
	return nil
}

// retire deletes a nodegroup, under Drain once its nodes are drained: EKS forces them out after five minutes.
// staying is the one that takes its work, if any.
func (d *decision) retire(f *fleet, going, staying *pool.Nodegroup, cause pool.Cause) *pool.Obstacle {
	const pollsBetweenAttempts = 10
	operation, condition, reason := pool.DeleteNodegroup{Nodegroup: going.Nodegroup}, v1beta2.EKSNodegroupReadyCondition, v1beta2.DeletingReason
	if !d.want.Deleting {
		condition, reason = v1beta2.PlacedCondition, v1beta2.MovingReason
	}
	if staying != nil {
		operation.Staying = staying.Nodegroup
	}
	switch {
	case going.Status == eks.Deleting:
		return nil
	case going.Status == eks.DeleteFailed && !d.lasted("failed deletion", pollsBetweenAttempts*d.want.Settings.PollInterval):
		return pool.Fault(v1beta2.DeletionBlockedReason, "EKS could not delete nodegroup %s: %s. Remove the cause; Berth keeps trying", going.Name, inWords(going.Issues))
	case d.evicts() && len(going.Groups) < len(going.GroupNames) && !d.lasted(pool.Timer("unseen group "+going.Name), d.want.Settings.PollInterval):
		d.include(pool.FreshGroups)
		return pool.Wait(reason, "Berth is reading the instances of nodegroup %s, to drain them", going.Name)
	case len(going.Groups) > 0 && !d.drainAll(f, filter(f.nodes, func(n *node) bool { return slices.Contains(going.Groups, n.group) && (!n.Leaving || n.Waiting) })):
		return pool.Wait(reason, "Berth is draining the nodes of nodegroup %s before it deletes it; see the condition NodesReady", going.Name)
	}
	if d.evicts() {
		operation.Drained = going.Groups
	}
	d.do(pool.Action{Operation: operation, Summary: "Delete nodegroup " + going.Name, Cause: cause, Condition: condition})
	return nil
}

// giveUp notes the failure. The plan that reads the note removes the successor.
func (d *decision) giveUp(current, successor *pool.Nodegroup, cause, words string) *pool.Obstacle {
	note := map[string]string{moveFailedTag: digest.Of(successor.SubnetIDs) + " " + cause}
	d.noteOnNodegroup(current, ownership.DiffTags(current.Tags, note, nil))
	return moveFailed(current, words)
}

func (d *decision) forgetFailedMove(current *pool.Nodegroup) {
	d.noteOnNodegroup(current, ownership.DiffTags(current.Tags, nil, []string{moveFailedTag}))
}

func (d *decision) noteOnNodegroup(nodegroup *pool.Nodegroup, changes ownership.TagChanges) {
	if !changes.Empty() {
		action := tagNodegroupAction(nodegroup, changes)
		action.Condition, action.Routine = v1beta2.PlacedCondition, true
		d.do(action)
	}
}

// failedMove returns the obstacle if a move to these subnets has failed.
func (d *decision) failedMove(subnetIDs []string, current *pool.Nodegroup) *pool.Obstacle {
	subnets, cause, _ := strings.Cut(current.Tags[moveFailedTag], " ")
	if subnets != digest.Of(subnetIDs) {
		return nil
	}
	// Only the status still has EKS's words.
	for _, earlier := range d.want.Last.Conditions {
		if earlier.Type == v1beta2.PlacedCondition && earlier.Reason == v1beta2.MoveFailedReason {
			return pool.Fault(earlier.Reason, "%s", earlier.Message)
		}
	}
	return moveFailed(current, "The new nodegroup ended as "+cause)
}

func moveFailed(current *pool.Nodegroup, words string) *pool.Obstacle {
	return pool.Fault(v1beta2.MoveFailedReason, "%s. The pool stays on %s. To try again, set subnetChangePolicy to Report and then to Replace", words, current.Name)
}
