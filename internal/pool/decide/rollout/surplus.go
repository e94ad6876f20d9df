package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

// removeSurplus takes the nodes beyond the pool's size and the successors: those of a scale-in, or of a rollout that was called off.
func (p *planner) removeSurplus() {
	if p.spare() <= 0 || p.refillsInPause() || p.mayAllBeSuccessors() {
		return
	}
	// The group has all the nodes that it needs, so only a replacement with both of its nodes goes on.
	// While marked nodes account for the surplus, so does one whose old node is gone, or whose successor is none of them.
	marked := p.unpaired().Count((*node.Node).MarkedForDeletion)
	allMarked := p.spare() <= marked
	p.record.Replacements = slices.DeleteFunc(p.record.Replacements, func(r pool.Replacement) bool {
		successorStays := p.stays(r.Successor) && !p.staying[r.Successor].MarkedForDeletion()
		lacksNode := r.Postponed || allMarked && !p.stays(r.Old) && r.Successor == ""
		goesOn := p.stays(r.Old) && p.stays(r.Successor) || marked > 0 && (lacksNode || successorStays)
		return !goesOn
	})
	p.dropPairsThatCostAZone()
	surplus := p.spare()
	if surplus <= 0 {
		return
	}
	p.noteScaleIn()
	cause := pool.Cause{Field: "replicas", Old: fmt.Sprint(p.Group.Desired), New: fmt.Sprint(p.Size)}
	candidates, obstacle := p.removable(surplus)
	if obstacle != nil {
		p.steps.Obstacle = cmp.Or(p.steps.Obstacle, obstacle)
		p.steps.Uneven = p.Want.Evicts()
		for _, n := range p.nodes {
			p.steps.Undecided = append(p.steps.Undecided, n.ID)
		}
		return
	}
	if len(candidates) == 0 && !p.choosesItself() {
		p.steps.LeftToAWS = gate.AdmitOrdered(p.Step, cause, p.nodes)
		return
	}
	p.steps.Uneven = p.Want.Evicts()
	chosen := gate.AdmitOrdered(p.Step, cause, p.rank.forScaleIn(candidates, surplus))
	for _, admitted := range chosen.Nodes() {
		p.steps.Departures = append(p.steps.Departures, pool.Departure{Group: admitted.Node().Group, InstanceID: admitted.Node().ID, Cause: cause, Shrinks: true})
	}
	p.drainSurplus(chosen)
}

// mayAllBeSuccessors says that only a missing read keeps the spare nodes from replacements whose old nodes are gone.
func (p *planner) mayAllBeSuccessors() bool {
	awaited := 0
	for _, r := range p.record.Replacements {
		if r.Successor == "" && !r.Postponed && !p.stays(r.Old) {
			awaited++
		}
	}
	return (p.Incomplete || !p.Seen.Nodes.Known()) && p.spare() <= awaited
}

// noteScaleIn opens the record at once beside an autoscaler that lowers replicas. If it does so again
// before the surplus is gone, Account can then tell which nodes it relies on.
func (p *planner) noteScaleIn() {
	if p.record.Open() || !p.Want.MachinePool.HasAutoscalerBounds || !requestMarks(p.Step) {
		return
	}
	p.record.Group, p.record.PoolMax = p.Group.Name, p.MaxSize
	for _, n := range p.nodes.Where((*node.Node).MarkedForDeletion) {
		p.record.CountedOut = append(p.record.CountedOut, n.ID)
	}
}

// drainSurplus drains those of a scale-in's nodes that the pool can do without now.
func (p *planner) drainSurplus(chosen gate.Batch) {
	givenUp, givenBack := p.usableButGivenUp(), 0
	for _, admitted := range chosen.Nodes() {
		n := admitted.Node()
		couldServe := n.Sound() && !p.isInterrupted(n) && !n.MarkedForDeletion()
		beyondSize := p.usable - givenUp - int(p.Size)
		lacking := -beyondSize - p.Limits.MaxUnavailable
		switch {
		case couldServe && !n.Draining() && beyondSize <= 0:
			// Another that stays is not usable yet, as one that is about to be uncordoned.
		case couldServe && givenBack < lacking:
			// One that was to stay has been lost since the drain began, so this one takes pods again.
			givenBack++
		case couldServe && lacking > 0:
			p.steps.Undecided = append(p.steps.Undecided, n.ID)
			p.Keep(p.Seen.Since.OfNodes())
		case !p.Turn.Holds(n):
			p.drain(admitted)
		}
	}
}

// dropPairsThatCostAZone is for a pool that has become too small for both its replacements and the zones that volumes need.
func (p *planner) dropPairsThatCostAZone() {
	for i := len(p.record.Replacements) - 1; i >= 0 && p.volumes.Any(); i-- {
		old := p.staying[p.record.Replacements[i].Old]
		if old != nil && !p.volumes.Pinned(old) && p.rank.scaleInStrands(p.unpaired(), p.spare()) {
			p.record.Replacements = slices.Delete(p.record.Replacements, i, i+1)
		}
	}
}

// usableButGivenUp counts the old nodes of replacements that someone has marked to go.
func (p *planner) usableButGivenUp() int {
	count := 0
	for _, r := range p.record.Replacements {
		if old := p.staying[r.Old]; old != nil && old.Usable() && old.MarkedForDeletion() {
			count++
		}
	}
	return count
}

// removable returns the nodes that a scale-in chooses from. With none and no obstacle, AWS may choose.
func (p *planner) removable(surplus int) (node.List, *pool.Obstacle) {
	if !requestMarks(p.Step) {
		return nil, pool.Wait(v1beta2.ScalingReason, "Berth is reading the pool's Machines, to see which are marked to go")
	}
	if p.mayEmptyAZone() {
		p.Request(pool.PodCensus)
	}
	candidates, unseen := p.withoutProtected(p.unpaired(), surplus), gate.RequireNodes(p.Input)
	if p.choosesItself() {
		stillToChoose := surplus > candidates.Count((*node.Node).Draining) && surplus < len(candidates)
		if unseen == nil && stillToChoose && p.Want.Evicts() {
			unseen = gate.RequireCensus(p.Step)
		}
		return candidates, unseen
	}
	// With nothing to drain, one call does, once the nodes that must go first are gone.
	if p.Seen.Nodes.Unavailable {
		return nil, unseen
	}
	return candidates.Where(func(n *node.Node) bool {
		return n.MarkedForDeletion() || unseen == nil && (!n.Sound() || p.hasReason(n.ID))
	}), nil
}

// choosesItself says that AWS must not pick the nodes of a scale-in.
func (p *planner) choosesItself() bool {
	inRollout := p.record.Target != "" || p.Group.Outgoing.Name != ""
	mindsZones := p.Want.Disruption().ZoneByZone || p.volumes.Any() && p.mayEmptyAZone()
	return p.Want.Evicts() || inRollout || mindsZones || slices.ContainsFunc(p.nodes, (*node.Node).HasDeletionHooks)
}

// mayEmptyAZone says that AWS could end a zone's last node, and keep others. It takes them from the zones that the group has left, and then from the fullest.
func (p *planner) mayEmptyAZone() bool {
	outside := slices.ContainsFunc(p.nodes, func(n *node.Node) bool { return !slices.Contains(p.Group.Zones, n.Zone) })
	return p.Size > 0 && (outside || int(p.Size) < len(p.Group.Zones))
}
