package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

// Group is the size of the group whose nodes are replaced.
type Group struct {
	Name string
	// Outgoing is set in a move. The sizes then count its nodes too.
	Outgoing          Outgoing
	Min, Max, Desired int32
	// Busy says that its owner is changing it, so that its size tells nothing now.
	Busy bool
	// FixedBounds says that only its owner can change Min and Max, which takes time.
	FixedBounds bool
	// Rebalances says that AWS would even out the zones, and so end nodes of its own choice.
	Rebalances bool
	Control    Control
	// SubnetIDs and Zones are where it launches now.
	SubnetIDs, Zones []string
}

// Books is the stored record, brought up to date with what has happened to the group since.
type Books struct {
	Record pool.Rollout
	// PoolSize is the number of nodes that the user or the autoscaler asks for, before the pool's bounds apply.
	PoolSize int32
	// Stale says that the read of the group may be older than Berth's last write, so that nothing may be decided from it.
	Stale bool
	// UnpairedSurge is the surge of a format 2 record, which named no nodes.
	UnpairedSurge int32
}

const (
	firstBackOff   = time.Minute
	longestBackOff = time.Hour
)

// accountant works out one Books.
type accountant struct {
	*step.Step
	record pool.Rollout
	group  Group
	nodes  node.List
	byID   map[string]*node.Node
}

// Account tells the changes that Berth made to a group from those of others. Of the latter it tells a
// scale-in, which changes the pool's size, from the removal of a successor, which only sets a replacement back.
// runningSize is the pool's while there is no record.
func Account(in step.Input, group Group, runningSize int32, nodes node.List) (Books, step.Result) {
	record, autoscaled := in.Want.Stored.Rollout, in.Want.MachinePool.Autoscaled
	if !record.Open() || !group.Has(record.Group) {
		books := Books{PoolSize: in.Want.MachinePool.Replicas, UnpairedSurge: in.Want.Stored.Applied.Surge.In(runningSize) + group.Outgoing.Doubled}
		if autoscaled {
			books.PoolSize = runningSize - books.UnpairedSurge
		}
		return books, step.Result{}
	}
	a := &accountant{Step: step.Begin(in), record: record.Clone(), group: group, nodes: nodes, byID: nodes.ByID()}
	current := !group.Busy && len(record.Unanswered()) == 0 && a.followTerminations() && a.confirmSuccessors() && a.followGroupSize()
	if !autoscaled {
		current = a.followReplicas() && current
	}
	if current {
		a.record.Group = group.Name
		a.forgetLostSuccessors()
	}
	return Books{Record: a.record, PoolSize: a.record.PoolSize, Stale: !current}, a.Result
}

func (a *accountant) stays(id string) bool { return a.byID[id] != nil && a.byID[id].Stays() }

// followTerminations returns true if the read shows the outcome of each.
func (a *accountant) followTerminations() bool {
	current := true
	var kept []pool.Termination
	for _, termination := range a.record.Terminations {
		id := termination.InstanceID
		if a.stays(id) {
			if timer := pool.NewTimer("not terminated", id); a.Confirm(timer) {
				// The call had no effect. The next one needs its own time to show.
				delete(a.Result.Timers, timer)
				continue
			}
			current = false
			kept = append(kept, termination)
			continue
		}
		missing := a.byID[id] == nil && !a.Seen.Departed.Value[id].Terminated
		if missing && !termination.Seen && !a.Confirm(pool.NewTimer("missing", id)) {
			// The read may be from before its launch.
			current = false
			kept = append(kept, termination)
			continue
		}
		if termination.Shrinks && !termination.Seen {
			a.record.GroupSize--
		}
		termination.Seen = true
		if !a.Await(pool.NewTimer("terminated", id), a.Want.Settings.ReadLag) {
			kept = append(kept, termination)
		}
	}
	a.record.Terminations = kept
	return current
}

// confirmSuccessors returns false while a successor that the read lacks may only be too new for it.
func (a *accountant) confirmSuccessors() bool {
	current := true
	for _, r := range a.record.Replacements {
		if r.Successor != "" && a.byID[r.Successor] == nil {
			current = a.Confirm(pool.NewTimer("successor missing", r.Successor)) && current
		}
	}
	return current
}

// followGroupSize returns false while an unexpected size may come of a lagging read.
func (a *accountant) followGroupSize() bool {
	expected, size := a.record.GroupSize, a.group.Desired
	if a.launchLeftSizeAlone() {
		// The size is put right at once, before Auto Scaling ends the instance that it does not count.
		a.record.Launches.Refuse("LaunchInstances did not raise that size", a.Now)
	} else if size != expected && !a.Confirm(pool.NewTimer("unexpected size", fmt.Sprint(size))) {
		return false
	}
	if before := a.record.SizeBefore; before != nil && size != expected {
		// Berth's resize failed, or someone else's followed it. In doubt, the reading that keeps more nodes holds.
		expected = min(expected, *before)
		if size == *before {
			expected = size
		}
	}
	a.record.GroupSize, a.record.SizeBefore = size, nil
	if size < expected {
		a.explainDecrease(expected - size)
	} else if a.Want.MachinePool.Autoscaled {
		a.record.PoolSize += size - expected
	}
	return true
}

// launchLeftSizeAlone says that the read shows the instances that Berth launched, and the size from before them.
func (a *accountant) launchLeftSizeAlone() bool {
	before, size := a.record.SizeBefore, a.group.Desired
	launched := slices.ContainsFunc(a.record.Replacements, func(r pool.Replacement) bool { return r.Subnet != "" && a.stays(r.Successor) })
	return launched && before != nil && size == *before && size < a.record.GroupSize && len(a.nodes.Staying()) >= int(a.record.GroupSize)
}

// explainDecrease takes a decrease of the group's size by someone else.
func (a *accountant) explainDecrease(decrease int32) {
	decrease -= a.setBack(decrease, func(r pool.Replacement) bool {
		counted := r.Surge || !a.stays(r.Old)
		return counted && !r.Postponed && !a.stays(r.Successor)
	})
	if decrease == 0 || !a.Want.MachinePool.Autoscaled {
		return
	}
	// An autoscaler that removes a node relies on the usable ones that it leaves, successors included.
	left := a.nodes.Staying()
	if a.Seen.Nodes.Known() {
		left = left.Where((*node.Node).Usable)
	}
	reliedOn := min(int32(len(left)), a.group.Desired, a.record.PoolSize)
	asked := max(a.record.PoolSize-decrease, 0)
	a.record.PoolSize = max(asked, reliedOn)
	// Each such successor now stands in for the node that was removed.
	a.setBack(targetSize(a.record, a.stays)-a.group.Desired, func(r pool.Replacement) bool { return r.Surge && a.stays(r.Old) })
}

// followReplicas is for a pool whose size is the MachinePool's replicas. An autoscaler that removes a successor lowers
// those, though the successor was never among them. They are then put back. It returns false until that is done.
func (a *accountant) followReplicas() bool {
	replicas := a.Want.MachinePool.Replicas
	lowered := a.record.PoolSize - replicas
	if lowered <= 0 || a.Want.Deleting {
		a.record.PoolSize = replicas
		a.setBack(int32(len(a.record.Replacements)), func(r pool.Replacement) bool { return r.Rejected })
		return true
	}
	if len(a.record.Replacements) > 0 && !requestMarks(a.Step) {
		return false
	}
	// With a marked node of the pool's own, replicas were lowered for that one.
	newlyMarked := a.nodes.Staying().Where(func(n *node.Node) bool { return n.MarkedForDeletion() && !slices.Contains(a.record.CountedOut, n.ID) })
	markedCount := int32(len(newlyMarked))
	unexplained := lowered - markedCount
	var rejected int32
	for i := range a.record.Replacements {
		r := &a.record.Replacements[i]
		marked := a.stays(r.Successor) && a.byID[r.Successor].MarkedForDeletion()
		neverLaunched := a.Want.MachinePool.HasAutoscalerBounds && !a.stays(r.Old) && r.Successor == ""
		givenUp := neverLaunched && unexplained > 0
		if givenUp {
			unexplained--
		}
		r.Rejected = rejected < lowered && (r.Rejected || marked || givenUp)
		if r.Rejected {
			rejected++
		}
	}
	if a.Want.MachinePool.HasAutoscalerBounds && markedCount >= lowered {
		rejected += a.keepReliedOn(replicas + rejected)
	}
	a.record.PoolSize = replicas + rejected
	if rejected == 0 {
		a.record.CountedOut = slices.DeleteFunc(a.record.CountedOut, func(id string) bool { return !a.stays(id) })
		for _, n := range newlyMarked[:min(markedCount, lowered)] {
			a.record.CountedOut = append(a.record.CountedOut, n.ID)
		}
	}
	return rejected == 0
}

// keepReliedOn is for an autoscaler that has removed nodes of the pool's own. It counts on the usable ones that it
// leaves, successors included. It returns how many more than asked those are. Each such successor ends its replacement.
func (a *accountant) keepReliedOn(asked int32) int32 {
	left := a.nodes.Staying().Where(func(n *node.Node) bool {
		// The nodes that a scale-in is draining still run their pods, and can be given back.
		serves := n.Usable() || n.Sound() && len(a.record.Replacements) == 0
		return !n.MarkedForDeletion() && (serves || !a.Seen.Nodes.Known())
	})
	lacking := min(int32(len(left)), a.record.PoolSize) - asked
	var ended int32
	for i := range a.record.Replacements {
		r := &a.record.Replacements[i]
		if ended < lacking && !r.Rejected && slices.Contains(left, a.byID[r.Successor]) {
			r.Rejected = true
			ended++
		}
	}
	return max(lacking, 0)
}

// requestMarks returns true if the Machines' marks are known. An autoscaler marks one just before it lowers replicas, which a cache may miss.
func requestMarks(s *step.Step) bool {
	if !s.Want.HasMachines() || s.Want.Deleting || s.Seen.Machines == nil {
		return true
	}
	return s.Request(pool.FreshMachines) && s.Seen.Machines.Err == nil
}

// setBack has up to so many replacements start again after a back-off, and returns their number.
func (a *accountant) setBack(most int32, lost func(pool.Replacement) bool) int32 {
	var count int32
	var kept []pool.Replacement
	for _, r := range a.record.Replacements {
		if count >= most || !lost(r) {
			kept = append(kept, r)
			continue
		}
		count++
		successorServes := a.stays(r.Successor) && !a.byID[r.Successor].MarkedForDeletion()
		if !a.stays(r.Old) && !successorServes {
			kept = append(kept, pool.Replacement{Old: r.Old, Postponed: true})
		}
	}
	if count > 0 {
		backOff := min(firstBackOff<<min(a.record.Setbacks, 10), longestBackOff)
		a.record.Replacements = kept
		a.record.Setbacks++
		a.record.RetryAt = a.Now.Add(backOff).UTC().Truncate(time.Second)
	}
	return count
}

// forgetLostSuccessors is for those that ended with no change of size. AWS launches others in their place.
func (a *accountant) forgetLostSuccessors() {
	for i := range a.record.Replacements {
		if r := &a.record.Replacements[i]; !a.stays(r.Successor) {
			r.Successor, r.Subnet = "", ""
		}
	}
}

// targetSize is the desired size that the group needs for the pool's nodes and the successors.
func targetSize(record pool.Rollout, stays func(id string) bool) int32 {
	size := record.PoolSize
	for _, r := range record.Replacements {
		switch {
		case r.Postponed:
			size--
		case r.Surge && stays(r.Old):
			size++
		}
	}
	return max(size, 0)
}
