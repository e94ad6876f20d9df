package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// turnover plans the nodes of one group that Berth itself ends, in a scale-in or to replace them.
// It keeps no state but the surge, so any plan can take up where another stopped.
type turnover struct {
	group *autoscaling.Group
	// wanted is the size without surge.
	wanted                   int
	maxSurge, maxUnavailable int

	// stale nodes are to be replaced now, and kept ones are all the others.
	stale, kept []*node
	// surge is how much the group is to be above wanted. While a rollout is held, it stays as it is.
	surge int
	// ending holds the nodes that are to be drained and ended now.
	ending []*node
	// size is the desired size to give the group. It falls by ending nodes, where Berth is to choose them.
	size int32
	// busy says that the zones are uneven on purpose, or about to be.
	busy bool
}

// planTurnover marks no node and adds no action. With frozen, no node is replaced now.
func (d *decision) planTurnover(f *fleet, group *autoscaling.Group, wanted int32, frozen bool) *turnover {
	t := &turnover{group: group, wanted: int(wanted)}
	rules := d.want.Disruption()
	if t.maxSurge, t.maxUnavailable = pool.Limits(rules, t.wanted); d.want.Nodegroup != nil && wanted >= group.Max {
		// The bounds of EKS's group are not Berth's to raise.
		t.maxSurge, t.maxUnavailable = 0, max(t.maxUnavailable, 1)
	}
	staying, held := f.staying(group), 0
	gates := map[urgency]*pool.Obstacle{}
	for _, n := range staying {
		if _, asked := gates[n.urgency]; n.ours && !asked {
			gates[n.urgency] = cmp.Or(d.closed(heldRollout, n.urgency), d.blind(d.evicts()))
		}
		switch {
		case !n.ours:
			t.kept = append(t.kept, n)
		case frozen || f.unsure || gates[n.urgency] != nil:
			t.kept, held = append(t.kept, n), held+1
		default:
			t.stale = append(t.stale, n)
		}
	}
	if len(t.stale) == 0 {
		f.obstacle = cmp.Or(f.obstacle, gates[routine], gates[repair], gates[evacuation])
		if t.surge = int(d.applied.Surge.In(group.Desired)); !frozen && !f.unsure {
			t.surge = min(t.surge, held)
		}
	}
	surplus := min(len(t.kept), int(group.Desired)-len(t.stale)) - t.wanted - t.surge
	// In a rollout the stale nodes make up a scale-in, but for those that are marked to go.
	surplus = max(surplus, min(count(t.kept, (*node).deleteFirst), int(group.Desired-d.applied.Surge.In(group.Desired))-t.wanted))
	t.surge = max(t.surge, t.surgeFor(len(t.stale)))
	t.ending = d.chooseSurplus(f, t, surplus)
	t.ending = append(t.ending, d.chooseStale(t)...)
	t.ending = append(t.ending, filter(t.kept, func(n *node) bool { return n.doomed() && !slices.Contains(t.ending, n) })...)

	t.size = int32(t.wanted + t.surge)
	if d.evicts() || len(t.stale)+len(t.ending) > 0 || surplus > 0 && d.marksUnknown() {
		t.size = max(t.size, min(group.Desired, int32(len(staying))))
	}
	t.busy = d.want.Drains() && (len(t.stale)+held > 0 || surplus > 0 || t.surge > 0)
	for _, n := range t.stale {
		d.plan.Departures = append(d.plan.Departures, pool.Departure{Group: group.Name, InstanceID: n.ID, Replaced: true, Cause: n.cause})
	}
	return t
}

// surgeFor returns the surge while so many nodes are still to be replaced.
func (t *turnover) surgeFor(stale int) int {
	if len(t.kept) >= t.wanted {
		return 0
	}
	return min(t.maxSurge, stale)
}

// chooseSurplus returns the nodes to end in a scale-in. Without draining, AWS chooses all but those that are marked.
func (d *decision) chooseSurplus(f *fleet, t *turnover, surplus int) []*node {
	if surplus <= 0 {
		return nil
	}
	if obstacle := d.blind(d.evicts()); obstacle != nil || d.marksUnknown() {
		f.obstacle = cmp.Or(f.obstacle, obstacle)
		return nil
	}
	candidates := t.kept
	if !d.evicts() {
		candidates = filter(t.kept, (*node).deleteFirst)
	} else if surplus > count(t.kept, (*node).draining) && surplus < len(t.kept) && !d.include(pool.GuardedNodes) {
		candidates = filter(t.kept, (*node).draining)
	}
	chosen := d.choose(t.kept, candidates, surplus, 0, func(*node) bool { return true })
	for _, n := range chosen {
		n.cause = pool.Cause{Field: "replicas", Old: fmt.Sprint(t.group.Desired), New: fmt.Sprint(t.wanted)}
		d.plan.Departures = append(d.plan.Departures, pool.Departure{Group: t.group.Name, InstanceID: n.ID, Cause: n.cause})
	}
	return chosen
}

// marksUnknown holds a scale-in back. An autoscaler marks a Machine just before it lowers replicas, which a cache may miss.
func (d *decision) marksUnknown() bool {
	return d.want.HasMachines() && !d.want.Deleting && d.seen.Machines != nil && (!d.include(pool.FreshMachines) || d.seen.Machines.Err != nil)
}

func (n *node) deleteFirst() bool {
	return n.joined != nil && n.joined.DeleteFirst || n.machine != nil && n.machine.Core.DeleteFirst || n.doomed()
}

// chooseStale returns the stale nodes that the pool can do without now.
func (d *decision) chooseStale(t *turnover) []*node {
	serves := func(n *node) bool {
		if !d.seen.Nodes.Known() {
			// Only a pool that does not drain gets here.
			return !n.Pending && !n.doomed()
		}
		return n.ready() && !n.doomed()
	}
	all := slices.Concat(t.kept, t.stale)
	available := count(all, serves) - count(t.ending, serves)
	starting := count(t.kept, func(n *node) bool { return !serves(n) }) + max(0, t.wanted+t.surge-len(all))
	least := t.wanted
	// Until a node of the new kind has joined, every old one keeps serving.
	if t.maxSurge == 0 || slices.ContainsFunc(t.kept, func(n *node) bool { return n.flaw == "" && serves(n) }) {
		least -= t.maxUnavailable
	}
	spare, taken := int(t.group.Desired)-t.wanted-t.surge-len(t.ending), 0
	successors := len(t.stale) - t.surge
	if spare > 0 {
		successors = 0
	}
	return d.choose(all, t.stale, len(t.stale), successors, func(n *node) bool {
		// A node that serves nothing costs nothing, but to replace it while others fail to join would only churn.
		// The nodes of a zone that is down go together, since each can take minutes to give up on.
		lost := n.urgency == evacuation && n.joined != nil && n.joined.Unreachable
		allowed := n.draining() || taken < spare || starting == 0 && (lost || taken < t.maxSurge+t.maxUnavailable)
		if serves(n) {
			if allowed = available > least; allowed {
				available--
			}
		}
		if allowed {
			taken++
		}
		return allowed
	})
}

// choose takes up to limit of the candidates that are allowed, the least useful first. It leaves the zones of all even, so
// that AZRebalance finds nothing to replace afterwards. The first few get successors, which AWS launches in the emptiest
// zone. So those come from there, and every zone keeps a candidate until the last few go from the fullest.
func (d *decision) choose(all, candidates []*node, limit, successors int, allowed func(*node) bool) []*node {
	guarded := func(n *node) bool { return slices.Contains(d.seen.Guarded, n.name()) }
	byRank := func(a, b *node) int {
		return cmp.Or(trueFirst(a.draining(), b.draining()), trueFirst(a.deleteFirst(), b.deleteFirst()), trueFirst(a.joined == nil, b.joined == nil),
			trueFirst(!a.ready(), !b.ready()), cmp.Compare(b.urgency, a.urgency), trueFirst(a.flaw != "", b.flaw != ""))
	}
	inZone, queues := map[string]int{}, map[string][]*node{}
	for _, n := range all {
		inZone[n.Zone]++
	}
	for _, n := range slices.SortedStableFunc(slices.Values(candidates), func(a, b *node) int { return cmp.Or(byRank(a, b), trueFirst(!guarded(a), !guarded(b))) }) {
		queues[n.Zone] = append(queues[n.Zone], n)
	}
	var chosen []*node
	byZone := func(a, b string) int {
		if len(chosen) < successors {
			return cmp.Or(len(queues[b])-len(queues[a]), inZone[a]-inZone[b])
		}
		return inZone[b] - inZone[a]
	}
	for len(chosen) < limit && len(queues) > 0 {
		var next *node
		for _, queue := range queues {
			if n := queue[0]; next == nil || cmp.Or(byRank(n, next), byZone(n.Zone, next.Zone), trueFirst(!guarded(n), !guarded(next)), cmp.Compare(n.ID, next.ID)) < 0 {
				next = n
			}
		}
		if queues[next.Zone] = queues[next.Zone][1:]; len(queues[next.Zone]) == 0 {
			delete(queues, next.Zone)
		}
		if allowed(next) {
			if chosen = append(chosen, next); len(chosen) > successors {
				inZone[next.Zone]--
			}
		}
	}
	return chosen
}

// endNodes drains the nodes that a turnover has chosen, ends those that are empty, and notes the surge.
func (d *decision) endNodes(f *fleet, t *turnover) {
	size, stale := t.size, len(t.stale)
	// A resize must show before a decrement is counted from it, and AZRebalance must be off before the zones are uneven.
	steady := t.size == t.group.Desired && (!t.busy || d.want.Group == nil || slices.Contains(t.group.Suspended, rebalancing))
	for _, n := range t.ending {
		if !d.drain(f, n) || !steady {
			continue
		}
		after := t.wanted + t.surge
		if slices.Contains(t.stale, n) {
			after = t.wanted + t.surgeFor(stale-1)
		}
		shrink := int(size) > after
		if shrink && size <= t.group.Min {
			continue
		}
		d.doEvery(pool.Timer("terminated "+n.ID), d.want.Settings.ReadLag, pool.Action{
			Operation: pool.TerminateInstance{Group: t.group, Instance: n.Instance, Shrink: shrink, Size: size, Unjoined: d.evicts() && n.joined == nil},
			Summary:   "Terminate instance " + n.ID, Cause: n.cause, Condition: v1beta2.NodesReadyCondition, Routine: true,
			Event: &pool.Event{Reason: "TerminatingNode", Message: d.describeEnd(n)},
		})
		if slices.Contains(t.stale, n) {
			stale--
		}
		if shrink {
			size--
		}
	}

	surge, before := &d.applied.Surge, d.applied.Surge.In(t.group.Desired)
	switch after := min(max(size-int32(t.wanted), 0), max(before, int32(t.surge))); {
	case after != before && size != t.group.Desired:
		*surge = pool.Surge{Nodes: after, SizeBefore: new(t.group.Desired), NodesBefore: before}
	case after != before || surge.SizeBefore == nil || d.lasted(pool.Timer(fmt.Sprint("surge ", before, t.group.Desired)), d.want.Settings.ReadLag):
		*surge = pool.Surge{Nodes: after}
	}
}

func (d *decision) describeEnd(n *node) string {
	switch remaining := d.seen.Pods[n.name()].Value.Remaining; {
	case n.doomed():
		return fmt.Sprintf("Terminating instance %s, whose Machine was deleted", n.ID)
	case !d.evicts():
		return fmt.Sprintf("Terminating instance %s without draining it", n.ID)
	case n.joined == nil:
		return fmt.Sprintf("Terminating instance %s, which has no Node", n.ID)
	case len(remaining) > 0:
		return fmt.Sprintf("Terminating instance %s, since the drain of Node %s timed out with %s", n.ID, n.name(), listSome(remaining))
	}
	return fmt.Sprintf("Terminating instance %s, whose Node %s is drained", n.ID, n.name())
}

// resize sets a group's bounds and size. The ceiling gives way to a surge, and to nodes that are still to be drained.
func (d *decision) resize(group *autoscaling.Group, wanted autoscaling.Size, size int32) {
	next := autoscaling.Size{Min: wanted.Min, Max: max(wanted.Max, size), Desired: size}
	if next == group.Size {
		return
	}
	d.do(pool.Action{
		// An autoscaler may have chosen a size since the last poll, and an instance may have been launched.
		Operation: pool.ResizeGroup{Group: group, Size: next, Confirm: d.want.MachinePool.Autoscaled || d.evicts() && size < group.Desired},
		Summary:   "Resize group " + group.Name, Cause: sizeCause(group.Size, wanted),
		Routine: size != wanted.Desired && group.Min == wanted.Min && group.Desired >= wanted.Desired,
	})
}
