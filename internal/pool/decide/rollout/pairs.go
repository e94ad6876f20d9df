package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/trial"
)

// mostDoubts ends a loop of launches that AWS's clock, if it is far behind, would never show to be one.
const mostDoubts = 2

// noteTarget starts afresh when successors are to be something else, as after an edit is corrected.
func (p *planner) noteTarget() {
	if p.Target == "" || p.record.Target == "" || p.record.Target == p.Target {
		return
	}
	p.record.Target, p.record.TargetSince, p.record.Proven = p.Target, time.Time{}, false
	p.record.Moved, p.record.SetAside = trial.AfterEdit(p.Step, p.record.Moved), nil
	p.record.Setbacks, p.record.RetryAt, p.record.Doubts = 0, time.Time{}, 0
	p.record.Launches.Failed = nil
	// One that only waited for its proof would give that to the new target.
	p.record.Replacements = slices.DeleteFunc(p.record.Replacements, func(r pool.Replacement) bool {
		return !p.stays(r.Old) && p.stays(r.Successor) && p.staying[r.Successor].Usable()
	})
	for i := range p.record.Replacements {
		// Its successor was not launched for this target.
		p.record.Replacements[i].Subnet = ""
	}
}

// adoptUnpairedSurge names the old nodes for a surge that was stored as a number.
func (p *planner) adoptUnpairedSurge() {
	if p.UnpairedSurge == 0 {
		return
	}
	old := p.nodes.Where(func(n *node.Node) bool { return p.hasReason(n.ID) })
	for _, n := range p.rank.forReplacement(old, int(p.UnpairedSurge), 0) {
		p.record.Replacements = append(p.record.Replacements, pool.Replacement{Old: n.ID, Surge: true})
	}
	p.record.Group, p.record.PoolMax = p.Group.Name, p.MaxSize
	p.record.Target = cmp.Or(p.Target, "unknown")
}

// findSuccessors gives the newest of the spare nodes to the replacements that wait for one. suits gets nil for an old node that is gone.
func (p *planner) findSuccessors(suits func(old, n *node.Node) bool) {
	waits := func(r pool.Replacement) bool {
		return r.Successor == "" && !r.Postponed && (r.Surge || !p.stays(r.Old))
	}
	if !slices.ContainsFunc(p.record.Replacements, waits) {
		return
	}
	eligible, spare := slices.DeleteFunc(p.unpaired(), p.isOutgoing), p.spare()
	slices.SortStableFunc(eligible, func(a, b *node.Node) int {
		return cmp.Or(node.TrueFirst(!p.hasReason(a.ID), !p.hasReason(b.ID)), newestFirst(a, b))
	})
	for i := range p.record.Replacements {
		r := &p.record.Replacements[i]
		if !waits(*r) || spare <= 0 {
			continue
		}
		at := slices.IndexFunc(eligible, func(n *node.Node) bool {
			return suits(p.staying[r.Old], n) && !slices.Contains(p.record.Unneeded, n.ID)
		})
		if at >= 0 {
			r.Successor, r.Subnet = eligible[at].ID, ""
			eligible, spare = slices.Delete(eligible, at, at+1), spare-1
		}
	}
}

func newestFirst(a, b *node.Node) int {
	order := cmp.Or(node.TrueFirst(a.New, b.New), node.TrueFirst(!a.Joined(), !b.Joined()))
	if order != 0 || !a.Joined() {
		return order
	}
	return b.Kubernetes.Created.Compare(a.Kubernetes.Created)
}

// reviewReplacements drops those that are finished or no longer wanted.
func (p *planner) reviewReplacements() {
	var kept []pool.Replacement
	doubted := false
	for _, r := range p.record.Replacements {
		goesOn := false
		if p.stays(r.Old) {
			r, goesOn = p.reviewBeforeEnd(r)
		} else {
			r, goesOn = p.reviewAfterEnd(r)
		}
		if goesOn {
			kept = append(kept, r)
		}
		doubted = doubted || !goesOn && p.Reasons[r.Successor].FromLaunch && p.hasReason(r.Successor)
	}
	if doubted && !p.record.TargetSince.IsZero() {
		p.record.Doubts++
	}
	p.record.Replacements = kept
	for len(p.record.Replacements) > 0 && len(p.record.Replacements) > p.mostNeeded() {
		p.record.Replacements = p.record.Replacements[:len(p.record.Replacements)-1]
	}
}

// mostNeeded is the number of replacements that the pool has room for beside its usable nodes that are as asked.
func (p *planner) mostNeeded() int {
	fine := p.unpaired().Count(func(n *node.Node) bool { return n.Sound() && !p.hasReason(n.ID) && !n.MarkedForDeletion() })
	if p.Incomplete {
		fine = 0
	}
	return max(int(p.Size)-fine, 0)
}

// reviewBeforeEnd takes a replacement whose old node is still there.
func (p *planner) reviewBeforeEnd(r pool.Replacement) (next pool.Replacement, goesOn bool) {
	switch {
	case p.isUndecided(r.Old):
		return r, true
	case p.held.Has(r.Old):
		// A successor that has come stays, for when the rollout goes on.
		return r, r.Successor != ""
	case !p.isAdmitted(r.Old):
		// The edit was undone, so the two change places.
		undone := p.isAdmitted(r.Successor) || p.held.Has(r.Successor)
		return pool.Replacement{Old: r.Successor, Successor: r.Old, Surge: true, Undone: !r.Undone}, undone && !p.hasReason(r.Old)
	case r.Undone && p.stays(r.Successor) && p.staying[r.Successor].Problem.Kind == node.Cordoned:
		// The node that was to stay after all takes no pods, so another must take over.
		return r, false
	case !r.Surge:
		// Whether the pool can do without it is judged anew until its drain has begun.
		return r, p.staying[r.Old].Draining()
	}
	return r, !p.hasReason(r.Successor) || p.outdatedFromLaunch(r)
}

// reviewAfterEnd takes a replacement whose old node is gone.
func (p *planner) reviewAfterEnd(r pool.Replacement) (next pool.Replacement, goesOn bool) {
	switch {
	case r.Postponed:
		r.Postponed = p.Now.Before(p.record.RetryAt)
		return r, true
	case r.Successor == "" || p.outdatedFromLaunch(r):
		return r, true
	case p.staying[r.Successor].MachineDeleted():
		// The instance that AWS launches in its place has to prove itself instead.
		return r, true
	case p.hasReason(r.Successor):
		// It gets a replacement of its own.
		return r, false
	case p.Incomplete || !p.staying[r.Successor].Usable() || p.moved.Unknown:
		return r, true
	case !p.record.Proven && !p.prove(r):
		return r, true
	}
	p.record.Setbacks, p.record.RetryAt, p.record.Doubts = 0, time.Time{}, 0
	return r, false
}

// outdatedFromLaunch says that a successor needs replacing, though it was launched for the present target. It is taken to, while that is not known.
func (p *planner) outdatedFromLaunch(r pool.Replacement) bool {
	candidate, found := p.Reasons[r.Successor]
	if p.landedInEvacuatedZone(r) {
		return true
	}
	if !found || candidate.By != node.ByBerth || !candidate.FromLaunch || p.record.TargetSince.IsZero() {
		return false
	}
	if r.Subnet != "" || p.record.Doubts >= mostDoubts {
		return true
	}
	p.Request(pool.InstanceDetails)
	details, known := p.Seen.Instances.Value[r.Successor]
	// AWS's clock may be ahead, and a new version takes a moment to reach the group.
	return !known || details.Launched.After(p.record.TargetSince.Add(p.Want.Settings.ReadLag))
}

// landedInEvacuatedZone is for a nodegroup that has not moved. AWS would put the next successor there too.
func (p *planner) landedInEvacuatedZone(r pool.Replacement) bool {
	candidate := p.Reasons[r.Successor]
	return p.Want.Nodegroup != nil && candidate.Reason == node.Misplaced && candidate.By == node.ByOthers
}
