package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
	"github.com/cluster-api-berth/berth/internal/pool/decide/trial"
)

// standing is how each node stands at some point of a decision. Its methods are questions, which the planner, the ranking and the launcher share.
type standing struct {
	*step.Step
	Situation
	record pool.Rollout
	// nodes and staying hold those that AWS is not terminating.
	nodes    node.List
	staying  map[string]*node.Node
	admitted map[string]gate.Admitted
	held     sets.Set[string]
	volumes  node.Volumes
	// someUnwanted says that others have marked or cordoned a node that was in no replacement at the start.
	someUnwanted bool
	// moved is how the pods fare that the rollout has moved.
	moved trial.Verdict
}

func newStanding(in step.Input, situation Situation) *standing {
	s := &standing{Step: step.Begin(in), Situation: situation, record: situation.Record.Clone(), nodes: situation.Nodes.Staying()}
	s.staying, s.admitted, s.held = s.nodes.ByID(), map[string]gate.Admitted{}, sets.New[string]()
	s.someUnwanted = slices.ContainsFunc(s.unpaired(), isUnwanted)
	s.volumes = node.SurveyVolumes(in, situation.Nodes)
	for _, admitted := range situation.Admission.Admitted {
		s.admitted[admitted.Node().ID] = admitted
		if admitted.Candidate().Urgency == node.Ordered {
			s.volumes.Take(admitted.Node())
		}
	}
	for _, held := range situation.Admission.Held {
		s.held.Insert(held.ID)
	}
	return s
}

func (s *standing) stays(id string) bool { return s.staying[id] != nil }

// hasReason says that a node is not as asked, and is not excused.
func (s *standing) hasReason(id string) bool {
	candidate, found := s.Reasons[id]
	return found && candidate.By != node.ByNobody
}

func (s *standing) isInterrupted(n *node.Node) bool {
	return s.Reasons[n.ID].Reason == node.Interrupted
}

// lasts says that a node is usable, and that EC2 is not taking it back.
func (s *standing) lasts(n *node.Node) bool { return n.Usable() && !s.isInterrupted(n) }

// isSpare says that a node is as asked, and is not beyond the pool's size only because another should go first.
func (s *standing) isSpare(n *node.Node) bool {
	return s.Seen.Nodes.Known() && !s.Incomplete && !s.hasReason(n.ID) && !isUnwanted(n) && !s.someUnwanted
}

func isUnwanted(n *node.Node) bool { return n.MarkedForDeletion() || n.Problem.Kind == node.Cordoned }

func (s *standing) isAdmitted(id string) bool {
	_, admitted := s.admitted[id]
	return admitted
}

// isUndecided says that it is not known now whether a node is to be replaced.
func (s *standing) isUndecided(id string) bool {
	if s.isAdmitted(id) || s.held.Has(id) {
		return false
	}
	candidate, found := s.Reasons[id]
	return found && candidate.By == node.ByBerth || s.Incomplete || !s.Seen.Nodes.Known()
}

// heldByPod says that a pod asks not to be disturbed, and that nothing urgent overrules it.
func (s *standing) heldByPod(n *node.Node) bool {
	return n.Tenants.Undisturbed != "" && s.Reasons[n.ID].Urgency == node.Routine && s.Want.Evicts()
}

// unpaired returns the nodes that are in no replacement.
func (s *standing) unpaired() node.List {
	paired := sets.New[string]()
	for _, r := range s.record.Replacements {
		paired.Insert(r.Old, r.Successor)
	}
	return s.nodes.Where(func(n *node.Node) bool { return !paired.Has(n.ID) })
}

// waiting returns the admitted nodes that are in no replacement yet.
func (s *standing) waiting() node.List {
	return s.unpaired().Where(func(n *node.Node) bool { return s.isAdmitted(n.ID) && s.Reasons[n.ID].Urgency != node.Ordered })
}

// replaceable returns the nodes that Berth is to replace, now or once a gate opens.
func (s *standing) replaceable() node.List {
	return s.nodes.Where(func(n *node.Node) bool {
		candidate, found := s.Reasons[n.ID]
		return found && candidate.By == node.ByBerth && candidate.Urgency != node.Ordered
	})
}

// newNodes returns those that are known to have no reason to go.
func (s *standing) newNodes() node.List {
	return s.nodes.Where(func(n *node.Node) bool { return !s.Incomplete && !s.hasReason(n.ID) })
}

// successors returns the new nodes that are in a replacement.
func (s *standing) successors() node.List {
	var found node.List
	for _, r := range s.record.Replacements {
		if s.stays(r.Successor) && !s.Incomplete && !s.hasReason(r.Successor) {
			found = append(found, s.staying[r.Successor])
		}
	}
	return found
}

// capacity counts the nodes that the group is meant to have. Any more are AWS's to end.
func (s *standing) capacity() int { return min(len(s.nodes), int(s.Group.Desired)) }

// spare counts the unpaired nodes beyond those that the pool's size calls for. Each replacement stands for one node of the pool.
func (s *standing) spare() int {
	beingEnded := len(s.nodes) - s.capacity()
	return len(s.unpaired()) - beingEnded - (int(s.Size) - len(s.record.Replacements))
}

// awaitsLaunch says that a replacement has added to the group's size, and has no instance to show for it.
func (s *standing) awaitsLaunch(r pool.Replacement) bool {
	return r.Surge && r.Successor == "" && s.stays(r.Old)
}

// suits says that a successor is where a node's volumes need it, if they need it anywhere.
func (s *standing) suits(successorID string, n *node.Node) bool {
	return !s.volumes.Pinned(n) || s.stays(successorID) && s.staying[successorID].Zone == n.Zone
}

// countByZone counts the nodes that are left once the open replacements are over, as far as their zones are known.
func (s *standing) countByZone() map[string]int {
	inZone := map[string]int{}
	for _, n := range s.nodes {
		inZone[n.Zone]++
	}
	for _, r := range s.record.Replacements {
		if old := s.staying[r.Old]; old != nil {
			inZone[old.Zone]--
		}
	}
	return inZone
}

func (s *standing) hasFailed(nodes node.List) bool {
	return slices.ContainsFunc(nodes, func(n *node.Node) bool { return n.Problem.Kind == node.NotReady && n.StoppedWorking(s.Input) })
}
