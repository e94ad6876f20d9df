package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/drain"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/trial"
)

// landingPatience is how long the pods of a node that ended undrained may still read as ready.
const landingPatience = 2 * time.Minute

// judgeMovedPods looks for harm that the rollout has done so far.
func (p *planner) judgeMovedPods() {
	if p.SkipsTrial {
		p.record.Moved = nil
		return
	}
	if len(p.record.Replacements)+len(p.admitted)+len(p.record.Moved) == 0 {
		return
	}
	// A node that is only aged, or retiring, is like its successor, so its pods count until it is drained.
	old := p.replaceable().Where(func(n *node.Node) bool { return p.Reasons[n.ID].UnlikeSuccessor || n.Draining() })
	going := p.Nodes.Where(func(n *node.Node) bool { return n.Leaving || p.Reasons[n.ID].UnlikeSuccessor })
	p.moved = trial.Judge(p.Step, p.record.Moved, trial.Nodes{Old: old, Going: going, New: p.newNodes(), Successors: p.successors(), Sound: p.nodes.Count((*node.Node).Sound)})
	if len(p.admitted) > 0 {
		p.steps.Obstacle = p.moved.Failure
	}
	if p.Incomplete {
		// A pod may be failing on a node of an earlier edit, so its failure holds only for now.
		return
	}
	p.record.Moved = p.moved.Moved
	p.record.PodsFailed = p.record.PodsFailed || p.moved.Failure != nil
	if p.moved.Failure != nil || p.hasFailed(p.newNodes()) {
		p.record.Proven = false
	}
}

// followPods is for a replacement whose old node is being drained. The first such node stays until its pods are ready elsewhere.
func (p *planner) followPods(r pool.Replacement) {
	old := p.staying[r.Old]
	p.record.Moved = trial.Follow(p.Input, p.record.Moved, old, p.successors())
	if p.record.Proven || len(p.record.Moved) == 0 || !r.Surge || !worthKeeping(old) || !p.Want.Evicts() {
		return
	}
	if !drain.Emptied(p.Input, old) || !p.prove(r) {
		p.steps.onTrial.Insert(old.ID)
	}
}

// prove is for a replacement that has moved its pods. It returns false while they are watched.
// If none of them came to a new node, the next node goes alone too.
func (p *planner) prove(r pool.Replacement) bool {
	if len(p.record.Moved) > 0 {
		mayBeStale := !p.Want.Evicts() && !trial.Landed(p.record.Moved, p.newNodes())
		if mayBeStale && !p.Await(pool.NewNodeTimer("landing", r.Old), landingPatience) {
			return false
		}
		if doubt := p.moved.Await(p.Step, r.Old); doubt != nil {
			p.steps.Obstacle = cmp.Or(p.steps.Obstacle, doubt)
			return false
		}
	}
	p.record.Proven = p.record.Proven || trial.Passed(p.Input, p.record.Moved, p.newNodes(), p.replaceable())
	return true
}

// avoidOldNodes steers pods to the new nodes, but not to ones that may be bad.
func (p *planner) avoidOldNodes() {
	drainsOld := slices.ContainsFunc(p.record.Replacements, func(r pool.Replacement) bool { return p.drained.Has(r.Old) })
	steers := p.moved.Failure == nil && p.Want.Evicts() && (drainsOld || p.record.Proven)
	for _, n := range p.nodes.Where((*node.Node).Joined) {
		stillAvoided := n.Kubernetes.Marks.Avoided && p.isUndecided(n.ID)
		if stillAvoided || steers && p.isAdmitted(n.ID) {
			p.steps.Avoided = append(p.steps.Avoided, n.ID)
		}
	}
}

// keptForFailingPods says that a node stays because pods fail elsewhere. The node on which they fail may be replaced.
func (p *planner) keptForFailingPods(n *node.Node) bool {
	return p.moved.Failure != nil && worthKeeping(n) && !slices.Contains(p.moved.FailingOn, n.Name())
}

// worthKeeping says that a node could take its pods back, at least if whoever cordoned it allowed that.
func worthKeeping(n *node.Node) bool {
	return n.Sound() || n.Problem.Kind == node.Cordoned && !n.MarkedForDeletion()
}
