package nodegroup

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/backend"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/rollout"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
	"github.com/cluster-api-berth/berth/internal/pool/op"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// surveyMove shows the rollout the groups of both nodegroups as one. Until the successor has a group, the old one works alone.
func (b *Backend) surveyMove(site *backend.Site) {
	record, successorsGroup := &b.Want.Stored.Rollout, groupOf(b.successor)
	successorInUse := groupSize(b.successor) > 0 && !hasLostGroup(b.successor) || record.Open() && !slices.Contains(b.current.GroupNames, record.Group)
	if b.group != nil && successorsGroup != nil {
		// No record names a new group while a lagging read may still hide it.
		b.paired = successorInUse || len(successorsGroup.Instances) > 0 || b.Await(pool.NewTimer("successor's group"), b.Want.Settings.ReadLag)
	}
	b.frozen = !b.paired && (successorInUse || b.group == nil)
	switch {
	case b.paired:
		site.Rolling = b.bothGroups()
		site.Size.Desired = site.Rolling.Desired
	case b.frozen:
		site.Rolling = rollout.Group{Name: record.Group, Busy: true}
	}
}

func (b *Backend) bothGroups() rollout.Group {
	from, to := groupOf(b.source()), groupOf(b.destination())
	outgoing := rollout.Outgoing{Name: from.Name, Min: from.Min, Max: from.Max, Desired: from.Desired, WayBack: b.hasWayBack()}
	both := backend.Rolling(to, rollout.ForVolumes).Beside(outgoing)
	both.FixedBounds, both.Busy = true, b.groupIsBusy(b.source()) || b.groupIsBusy(b.destination())
	if earlier := b.state.Predecessor; earlier.Subnets != nil && !earlier.Gradual {
		both.Outgoing.Doubled = min(from.Desired, to.Desired)
	}
	return both
}

// hasWayBack says that the old nodegroup can still launch nodes that the pool could keep.
func (b *Backend) hasWayBack() bool {
	evacuates := subnets.UrgencyOf(b.Input, b.current.SubnetIDs, b.successor.SubnetIDs) == node.Evacuation
	return !b.returning && !evacuates && !b.state.Predecessor.NoWayBack && b.current.Status == eks.Active && !b.lostTemplate(b.current)
}

// applyMove takes the place of update while the pool has a successor.
func (b *Backend) applyMove(work backend.Work) *pool.Obstacle {
	var obstacle *pool.Obstacle
	settled := true
	switch {
	case b.paired:
		obstacle, settled = b.changeBoth(work)
	case !b.frozen:
		obstacle = b.update(work)
	}
	// Bounds that the pool leaves open would be lost with the old nodegroup. Otherwise a wait only lets an autoscaler fill it again.
	scaling := ptr.Deref(b.Want.Nodegroup.Scaling, v1beta2.Scaling{})
	hurries := b.Want.MachinePool.Autoscaled && scaling.MinSize != nil && scaling.MaxSize != nil
	// While the rollout waits, its record may still name the group that is to go.
	if b.emptied && (settled || hurries && !work.Steps.Waiting) {
		b.deleteSource(work)
	}
	return obstacle
}

// deleteSource waits for the drain of a node that Berth's hook still holds.
func (b *Backend) deleteSource(work backend.Work) {
	source := b.source()
	last := gate.AdmitOrdered(b.Step, b.moveCause, undrained(work.Nodes, source))
	if b.Want.Drains() && !work.Drains.AllDrained(last) {
		return
	}
	b.Do(pool.Action{
		Operation: op.DeleteNodegroup{Nodegroup: source.Nodegroup, Drained: source.Groups, Ends: last},
		Summary:   "Delete nodegroup " + source.Name + ", which is empty", Cause: b.moveCause,
	})
}

// changeBoth works in the groups, and has EKS change the bounds of one that it leaves alone this time.
// settled says that the destination has the bounds that it needs, or cannot get them.
func (b *Backend) changeBoth(work backend.Work) (obstacle *pool.Obstacle, settled bool) {
	source, destination, steps := b.source(), b.destination(), work.Steps
	from, to := groupOf(source), groupOf(destination)
	backend.Terminate(b.Step, work.Terminations)
	backend.Launch(b.Step, steps.Launches)
	if steps.Waiting {
		return work.SizeObstacle, false
	}
	b.state.Predecessor.Gradual = true

	fromSize, toSize := b.boundsInMove(work)
	inUse := sets.New[string]()
	for _, termination := range work.Terminations {
		inUse.Insert(termination.Node.Node().Group)
	}
	if next := b.outgoingSize(steps, fromSize); next != from.Size {
		inUse.Insert(from.Name)
		b.resizeGroup(from, next, work)
	}
	if desired := steps.Size - steps.OutgoingSize; desired != to.Desired {
		inUse.Insert(to.Name)
		b.resizeGroup(to, autoscaling.Size{Min: to.Min, Max: to.Max, Desired: desired}, work)
	}
	if len(steps.Launches) > 0 {
		inUse.Insert(to.Name)
	}

	if source.Status == eks.Active && !b.emptied {
		obstacle = b.configureInMove(source, fromSize, inUse)
	}
	refusal := b.configureInMove(destination, toSize, inUse)
	settled = sameBounds(toSize, destination.Size) || refusal != nil || destination.Status != eks.Active
	return b.Retry(refusal, obstacle, work.SizeObstacle), settled
}

// outgoingSize lowers the minimum in the group itself where EKS cannot: with capacity that holds no node, or in a nodegroup that is unhealthy.
func (b *Backend) outgoingSize(steps rollout.Steps, wanted eks.Size) autoscaling.Size {
	size := groupOf(b.source()).Size
	size.Min, size.Desired = min(size.Min, steps.OutgoingSize), steps.OutgoingSize
	if b.source().Status != eks.Active {
		size.Min = min(size.Min, wanted.Min)
	}
	return size
}

func (b *Backend) resizeGroup(group *autoscaling.Group, size autoscaling.Size, work backend.Work) {
	scalesOut := size.Desired > group.Desired && work.Size.Desired > b.Want.Stored.Rollout.PoolSize && len(work.Steps.Record.Replacements) == 0
	b.Do(pool.Action{
		Operation: op.ResizeGroup{Group: group, Size: size, Confirm: true},
		Summary:   "Resize group " + group.Name, Cause: pool.SizeCause(group.Size, size), Routine: !scalesOut,
	})
}

func sameBounds(a, b eks.Size) bool { return a.Min == b.Min && a.Max == b.Max }

// configureInMove sends a size only with other bounds. EKS needs the desired size with them, so that must be fresh.
func (b *Backend) configureInMove(n *pool.Nodegroup, size eks.Size, inUse sets.Set[string]) *pool.Obstacle {
	if !acceptsUpdates(n) {
		return nil
	}
	group := groupOf(n)
	setsCeiling := b.Want.MachinePool.Autoscaled && size.Max != group.Max && size.Max <= n.Max
	differs := setsCeiling || !sameBounds(size, n.Size)
	switch {
	case !differs || inUse.Has(group.Name) || !b.Request(pool.FreshGroups):
		size = n.Size
	case setsCeiling:
		b.setCeiling(group, size.Max)
	}
	if sameBounds(size, n.Size) {
		size = n.Size
	}
	slot := op.ConfigUpdate
	if n == b.successor {
		slot = op.SuccessorUpdate
	}
	return b.configureNodegroup(n, eks.ConfigFor(b.Want.Nodegroup, size).Over(n.Config), slot)
}

// setCeiling goes ahead of EKS. If an autoscaler filled the room while EKS was lowering maxSize, AWS would end nodes of its own choice.
func (b *Backend) setCeiling(group *autoscaling.Group, highest int32) {
	size := autoscaling.Size{Min: group.Min, Max: highest, Desired: group.Desired}
	b.Do(pool.Action{
		Operation: op.ResizeGroup{Group: group, Size: size, Confirm: true},
		Summary:   "Resize group " + group.Name, Cause: pool.SizeCause(group.Size, size), Routine: true, Essential: true,
	})
}

// boundsInMove returns bounds that leave room for the next steps, with the sizes that the groups have now.
func (b *Backend) boundsInMove(work backend.Work) (source, destination eks.Size) {
	from, to, bounds := groupOf(b.source()), groupOf(b.destination()), work.Size
	needed := max(work.Steps.Needs-from.Desired, 0)
	source = eks.Size{Max: from.Max, Desired: from.Desired}
	destination = eks.Size{Max: max(to.Max, needed), Desired: to.Desired}
	leastKept := max(min(to.Desired, needed)-ending(work, to), 0)
	switch {
	case b.emptied:
		destination.Min, destination.Max = min(bounds.Min, leastKept), max(bounds.Max, needed, to.Desired)
	case b.Want.MachinePool.Autoscaled:
		// The autoscaler sees two groups, so their bounds add up to the pool's.
		source.Min = min(bounds.Min, max(from.Desired-ending(work, from), 0))
		destination.Min = min(bounds.Min-source.Min, leastKept)
		source.Max, destination.Max = shareMaxSize(work, from, to, needed)
	case needed > to.Max:
		destination.Max = max(needed, bounds.Max+int32(work.Surge.Limits.MaxSurge))
	}
	destination.Max = cmp.Or(destination.Max, 1)
	return source, destination
}

// shareMaxSize gives the room that an autoscaler may fill to the group that a scale-out is to go to. needed is the destination's size.
func shareMaxSize(work backend.Work, from, to *autoscaling.Group, needed int32) (source, destination int32) {
	highest := work.Size.Max
	source, destination = from.Max, max(needed, to.Desired, 1)
	if work.Steps.GrowsOutgoing {
		return max(from.Desired+max(highest-work.Size.Desired, 0), 1), destination
	}
	if source+max(needed, 1) > highest {
		source = max(from.Desired, 1)
	}
	if len(work.Steps.Record.Replacements) > 0 {
		destination = max(destination, to.Max)
	}
	return source, max(destination, highest-source)
}

// ending counts a group's nodes that are being drained, or have a successor on its way.
func ending(work backend.Work, group *autoscaling.Group) int32 {
	ids := sets.KeySet(work.Drains.Steps)
	for _, replacement := range work.Steps.Record.Replacements {
		ids.Insert(replacement.Old)
	}
	return int32(len(ids.Intersection(sets.KeySet(work.Nodes.In(group.Name).Staying().ByID()))))
}
