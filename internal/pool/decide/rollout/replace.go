package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

// stopped says why no further replacement may start, however much room the limits leave.
func (p *planner) stopped() *pool.Obstacle {
	for _, r := range p.record.Replacements {
		if p.landedInEvacuatedZone(r) {
			return pool.Fault(v1beta2.SuccessorsOutdatedReason,
				"AWS put the new instance %s in a zone that is being evacuated, so Berth replaces no more nodes. Let the nodegroup move, or end the evacuation", r.Successor)
		}
		if p.outdatedFromLaunch(r) {
			cause := p.Reasons[r.Successor].Cause
			return pool.Fault(v1beta2.SuccessorsOutdatedReason,
				"The new instance %s is itself out of date (%s is %q, not %q), so Berth replaces no more nodes. Remove the cause, and then run berth replace-node for it",
				r.Successor, cause.Field, cause.Old, cause.New)
		}
	}
	if p.Now.Before(p.record.RetryAt) && len(p.admitted)+len(p.record.Replacements) > 0 {
		p.RecheckIn(p.record.RetryAt.Sub(p.Now))
		return pool.Fault(v1beta2.SuccessorRemovedReason,
			"Someone removed a node that the rollout needed, as an autoscaler does with one that never joins. The old nodes stay, and Berth tries again at %s",
			p.record.RetryAt.Format(time.RFC3339))
	}
	return nil
}

// mayLaunch has a scale-out come first.
func (p *planner) mayLaunch() bool { return p.CanLaunch && p.Group.Desired >= p.Size }

// chooseOldNodesAgain is for successors that have just shown. AWS chose their zones, and that bears on which nodes should go for them.
func (p *planner) chooseOldNodesAgain() {
	known := sets.New[string]()
	for _, r := range p.Record.Replacements {
		known.Insert(r.Successor)
	}
	var settled, arrived, awaited []pool.Replacement
	var zones []string
	for _, r := range p.record.Replacements {
		open := r.Surge && p.stays(r.Old) && p.isAdmitted(r.Old) && !p.staying[r.Old].Draining() && p.Reasons[r.Old].Urgency != node.Ordered
		if open && p.volumes.Pinned(p.staying[r.Old]) {
			// Its successor was meant for its zone.
			open = r.Successor != "" && !p.suits(r.Successor, p.staying[r.Old])
		}
		switch {
		case open && r.Successor == "" && !isDue(r):
			awaited = append(awaited, r)
		case open && r.Successor != "" && !known.Has(r.Successor):
			arrived, zones = append(arrived, r), append(zones, p.staying[r.Successor].Zone)
		default:
			settled = append(settled, r)
		}
	}
	if len(arrived) == 0 || p.Want.Disruption().ZoneByZone {
		return
	}
	again := slices.Concat(arrived, awaited)
	p.record.Replacements = settled
	candidates := p.waiting().Where(func(n *node.Node) bool {
		return !slices.ContainsFunc(again, func(r pool.Replacement) bool { return r.Successor == n.ID })
	})
	for i, n := range p.rank.forSuccessorsIn(zones, candidates, len(again)) {
		again[i].Old = n.ID
	}
	p.record.Replacements = slices.Concat(settled, again)
}

// startReplacements opens as many as the limits allow.
func (p *planner) startReplacements() {
	stop := p.stopped()
	p.steps.Obstacle = cmp.Or(stop, p.steps.Obstacle)
	if stop != nil || !p.mayLaunch() {
		return
	}
	waiting := p.waiting().Where(p.mayDisturb)
	if len(waiting) == 0 {
		return
	}
	p.hold = cmp.Or(p.NoRoom, p.hold)
	most := min(p.mostNeeded(), mostReplacements)
	for _, n := range p.zoneInWorkFirst(p.rank.forReplacement(waiting, len(waiting), most-len(p.record.Replacements))) {
		if len(p.record.Replacements) >= most {
			return
		}
		if replacement, allowed := p.replacementFor(n); allowed && !p.waitsForOtherZone(n) {
			p.start(replacement, n)
		}
	}
}

// zoneInWorkFirst has a pool with zoneByZone finish one zone before it begins another.
func (p *planner) zoneInWorkFirst(nodes node.List) node.List {
	if p.Want.Disruption().ZoneByZone {
		// A node that is unusable holds up the others, wherever it is.
		isNext := func(n *node.Node) bool { return n.Zone == p.record.Zone || !n.Sound() }
		slices.SortStableFunc(nodes, func(a, b *node.Node) int { return node.TrueFirst(isNext(a), isNext(b)) })
	}
	return nodes
}

func (p *planner) waitsForOtherZone(n *node.Node) bool {
	return p.Want.Disruption().ZoneByZone && len(p.record.Replacements) > 0 && n.Zone != p.record.Zone && n.Ready()
}

// start opens a replacement, unless its successor cannot be launched now, or it would strand a pod.
func (p *planner) start(r pool.Replacement, old *node.Node) {
	now, obstacle := true, (*pool.Obstacle)(nil)
	switch {
	case r.Surge:
		r.Subnet, now, obstacle = p.launcher.site(old)
	case p.volumes.Strands(old):
		now, obstacle = false, p.volumes.Keeps(old, "the pool has no room for a surge, or disruption.maxSurge is 0")
	default:
		p.volumes.Take(old)
	}
	p.hold = cmp.Or(p.hold, obstacle)
	if now {
		p.open(r)
		p.record.Zone = old.Zone
	}
}

func (p *planner) open(r pool.Replacement) {
	p.record.Replacements = append(p.record.Replacements, r)
	p.record.Target, p.record.TargetSince = p.Target, cmp.Or(p.record.TargetSince, p.Now.UTC().Truncate(time.Second))
}

// replacementFor says how a node can be replaced now, if it can.
func (p *planner) replacementFor(n *node.Node) (replacement pool.Replacement, allowed bool) {
	open, surging := len(p.record.Replacements), 0
	for _, r := range p.record.Replacements {
		if r.Surge && p.stays(r.Old) {
			surging++
		}
	}
	endsFirst := pool.Replacement{Old: n.ID}
	switch {
	case p.lostWithItsZone(n):
		// Each takes minutes to give up on, so they go together.
		return endsFirst, true
	case open > 0 && !p.record.Proven, open >= max(p.Limits.MaxSurge+p.Limits.MaxUnavailable, 1):
		// One node proves the new configuration before others follow.
		return replacement, false
	case !n.Joined():
		return endsFirst, true
	case surging < p.Limits.MaxSurge:
		return pool.Replacement{Old: n.ID, Surge: true}, true
	}
	return endsFirst, open-surging < p.Limits.MaxUnavailable
}

func (p *planner) lostWithItsZone(n *node.Node) bool {
	return p.Reasons[n.ID].Urgency == node.Evacuation && n.Joined() && n.Kubernetes.Unreachable
}

// drainOldNodes drains each old node whose replacement has come far enough.
func (p *planner) drainOldNodes() {
	fewest := p.fewestUsable()
	for _, r := range p.record.Replacements {
		old := p.staying[r.Old]
		switch {
		case old == nil:
		case p.isUndecided(r.Old):
			p.steps.Undecided = append(p.steps.Undecided, r.Old)
			p.Keep(p.Seen.Since.OfNodes())
		case !p.isAdmitted(r.Old):
		case r.Surge && !p.takesOver(r):
		case old.Usable() && p.usable-1 < fewest:
		case old.Sound() && p.usable < fewest && p.hasFailed(p.nodes), p.keptForFailingPods(old):
			// Another node has failed since the drain began, or pods have, so this one takes pods again.
		case old.Sound() && p.usable < fewest:
			p.steps.Undecided = append(p.steps.Undecided, r.Old)
		case !p.mayDisturb(old), p.volumes.Strands(old), p.Turn.Holds(old):
		default:
			p.drain(p.admitted[r.Old])
			p.followPods(r)
		}
	}
}

// takesOver says that a replacement's successor can do the old node's work.
func (p *planner) takesOver(r pool.Replacement) bool {
	old, successor := p.staying[r.Old], p.staying[r.Successor]
	if successor == nil || !successor.Usable() || p.hasReason(r.Successor) {
		return false
	}
	if !old.Joined() || p.Want.Stored.Restores(r) {
		return true
	}
	gained := names.Without(successor.Kubernetes.Taints, names.Union(old.Kubernetes.Taints, p.Want.DeclaredTaints()))
	if len(gained) > 0 {
		p.steps.Obstacle = cmp.Or(p.steps.Obstacle, pool.Wait(v1beta2.NodesJoiningReason, "Node %s %s", successor.Name(), node.TaintProblem(gained).Detail))
	}
	return len(gained) == 0
}

// fewestUsable is the number of usable nodes that a drain must leave. Whoever cordoned a node has chosen to do without it.
func (p *planner) fewestUsable() int {
	cordoned := p.unpaired().Count(func(n *node.Node) bool {
		return n.Problem.Kind == node.Cordoned && !n.MarkedForDeletion() && !p.drained.Has(n.ID)
	})
	return int(p.Size) - p.Limits.MaxUnavailable - cordoned
}

// listDepartures adds the nodes that are to be replaced to those that are removed.
func (p *planner) listDepartures() {
	if slices.ContainsFunc(p.record.Replacements, p.outdatedFromLaunch) || !p.mayLaunch() {
		return
	}
	removed, surged := sets.New[string](), sets.New[string]()
	for _, departure := range p.steps.Departures {
		removed.Insert(departure.InstanceID)
	}
	for _, r := range p.Record.Replacements {
		if r.Surge {
			surged.Insert(r.Old)
		}
	}
	for _, r := range p.record.Replacements {
		if r.Successor != "" {
			surged.Insert(r.Old)
		}
	}
	placed := p.Group.Control == FullControl && p.Limits.MaxSurge > 0
	for _, admitted := range p.Admission.Admitted {
		candidate := admitted.Candidate()
		if p.stays(candidate.ID) && !removed.Has(candidate.ID) {
			p.steps.Departures = append(p.steps.Departures, pool.Departure{
				Group: candidate.Group, To: p.Group.Name, InstanceID: candidate.ID, Cause: candidate.Cause, Replaced: true, Shrinks: surged.Has(candidate.ID), Placed: placed,
			})
		}
	}
}
