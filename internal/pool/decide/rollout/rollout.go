// Package rollout takes one group's next steps in replacing and removing nodes. A replacement is a pair:
//
//	launch a successor ▶ wait until it is usable ▶ drain the old node ▶ end it
//
// Account first learns the pool's size from the stored record. Next then says where to launch and which
// nodes to drain, and Steps.Terminate which of the drained ones to end.
package rollout

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

// These keep the stored record, and the calls of one reconcile, within bounds.
const (
	mostReplacements = 500
	mostTerminations = 100
)

// Situation is what Next decides from.
type Situation struct {
	Books
	Group Group
	// Nodes are the group's.
	Nodes node.List
	// Size and MaxSize are the pool's.
	Size, MaxSize int32
	Limits        pool.Limits
	// NoRoom says why the limits let no node be replaced, if they do not.
	NoRoom *pool.Obstacle
	Ground pool.Ground
	// Turn covers all of the pool's groups.
	Turn node.ZoneTurn
	// Reasons holds, by instance id, every node that is not as asked. Incomplete says that a read is lacking, which may hide more.
	Reasons    map[string]node.Candidate
	Incomplete bool
	Admission  gate.Admission
	// Target digests what a new node is to get, or is empty if that is not known. CanLaunch says that AWS shows it.
	Target    string
	CanLaunch bool
	// SkipsTrial says that the moved pods are not watched, since they would fare no better on the old nodes.
	SkipsTrial bool
}

// Steps is what is to happen to the group now.
type Steps struct {
	Record pool.Rollout
	// Size is the desired size to give the group. Its ceiling must allow Needs, which counts the launches too.
	Size, Needs int32
	// OutgoingSize is the outgoing group's part of Size.
	OutgoingSize int32
	// GrowsOutgoing says that a scale-out is to go to the outgoing group.
	GrowsOutgoing bool
	// Launches are the calls to make now.
	Launches []Launch
	// LeftToAWS is granted if Size is lower than the number of nodes, so that AWS chooses those that end.
	LeftToAWS gate.Batch
	// Drain holds the nodes to empty now, and Undecided the ids of those whose cordon must stay as it is.
	Drain     []gate.Admitted
	Undecided []string
	// Shielded holds the ids of those that the rollout needs, and Avoided those of the old nodes that are to get no more pods.
	Shielded, Avoided []string
	// Departures looks ahead to all the nodes that end, over this and later steps.
	Departures []pool.Departure
	// Waiting says that nothing can be decided for a moment.
	Waiting bool
	// Uneven says that the zones are uneven on purpose, or about to be.
	Uneven bool
	// Obstacle is why the rollout gets no further.
	Obstacle *pool.Obstacle

	group   Group
	staying map[string]*node.Node
	// onTrial holds the nodes that are kept, though drained, until their pods are ready elsewhere.
	onTrial sets.Set[string]
}

// planner works out one Steps.
type planner struct {
	*standing
	rank     ranking
	launcher *launcher
	// drained holds the ids of the nodes that this decision drains, and usable counts the others that take pods.
	drained sets.Set[string]
	usable  int
	// hold is why one of the old nodes is passed over.
	hold  *pool.Obstacle
	steps Steps
}

// Next decides one group's steps.
func Next(in step.Input, situation Situation) (Steps, step.Result) {
	p := newPlanner(in, situation)
	// A surge that names no nodes is paired only once the reasons are known.
	if situation.Stale || situation.Group.Busy || situation.UnpairedSurge > 0 && (situation.Incomplete || !in.Seen.Nodes.Known()) {
		p.steps.Launches = p.launcher.repeat()
		p.wait()
		return p.steps, p.Result
	}
	p.record.PoolSize = situation.Size
	p.noteTarget()
	p.judgeMovedPods()
	p.adoptUnpairedSurge()
	p.findSuccessors(func(_, n *node.Node) bool { return n.New || p.isSpare(n) })
	p.reviewReplacements()
	p.launcher.expire()
	p.passOverStrandingNodes()
	p.replaceInterrupted()
	p.startReplacements()
	// A spare node saves a launch.
	p.findSuccessors(func(old, n *node.Node) bool { return p.isSpare(n) && (old == nil || p.suits(n.ID, old)) })
	p.chooseOldNodesAgain()
	p.setStuckNodesAside()
	p.takeBrokenNodesFirst()
	p.removeSurplus()
	p.drainOldNodes()
	p.drainOrderedNodes()
	p.avoidOldNodes()
	inWork := len(p.record.Replacements) > 0 || p.launcher.narrows
	p.resize()
	p.conclude(inWork)
	return p.steps, p.Result
}

func newPlanner(in step.Input, situation Situation) *planner {
	s := newStanding(in, situation)
	p := &planner{standing: s, rank: ranking{s}, launcher: &launcher{standing: s}}
	p.drained, p.usable = sets.New[string](), p.nodes.Count(p.lasts)
	p.steps = Steps{Size: situation.Group.Desired, Needs: situation.Group.Desired, group: situation.Group, staying: p.staying, onTrial: sets.New[string]()}
	p.steps.OutgoingSize = situation.Group.Outgoing.Desired
	return p
}

// wait leaves the group, its cordons and their clocks as they are.
func (p *planner) wait() {
	p.Keep(p.Seen.Since.OfNodes())
	p.steps.Record, p.steps.Shielded = p.record, p.shielded()
	p.steps.Waiting, p.steps.Needs = true, max(p.Group.Desired, p.record.GroupSize)
	p.launcher.warn()
	p.steps.Uneven = p.record.Open() && !p.Group.Rebalances
	for _, n := range p.nodes {
		p.steps.Undecided = append(p.steps.Undecided, n.ID)
	}
}

// shielded returns the idle nodes that the rollout needs: its successors, and an old node that is kept in case they fail.
// A paused rollout keeps none of its marks.
func (p *planner) shielded() []string {
	if p.Want.Disruption().Paused {
		return nil
	}
	var ids []string
	for _, r := range p.record.Replacements {
		if r.Successor != "" {
			ids = append(ids, r.Successor)
		}
		emptied := p.stays(r.Old) && (p.staying[r.Old].Draining() || p.moved.Failure != nil)
		if emptied && !p.record.Proven {
			ids = append(ids, r.Old)
		}
	}
	return ids
}

// drain adds a node to those that are emptied now.
func (p *planner) drain(admitted gate.Admitted) {
	p.steps.Drain = append(p.steps.Drain, admitted)
	p.drained.Insert(admitted.Node().ID)
	p.volumes.Take(admitted.Node())
	p.Turn.Take(admitted.Node())
	if p.lasts(admitted.Node()) {
		p.usable--
	}
}

// drainOrderedNodes takes the nodes that go whatever the limits say, such as that of a deleted Machine.
func (p *planner) drainOrderedNodes() {
	for _, admitted := range p.Admission.Admitted {
		id := admitted.Node().ID
		if admitted.Candidate().Urgency == node.Ordered && p.stays(id) && !p.drained.Has(id) {
			p.drain(admitted)
		}
	}
}

// resize lowers the size only by capacity that holds no node, unless AWS is to choose. Otherwise it falls with each termination.
func (p *planner) resize() {
	due := p.launcher.due()
	size := targetSize(p.record, p.stays) - due
	if !p.steps.LeftToAWS.Granted() {
		size = max(size, int32(p.capacity()))
		// An instance that a lagging read hides would have AWS end a node.
		if size < p.Group.Desired && !p.Confirm(pool.NewTimer("unfilled", fmt.Sprint(p.Group.Desired, len(p.nodes)))) {
			size = p.Group.Desired
		}
	}
	p.steps.Needs = size + due
	outgoingChange := cmp.Or(-p.unfilledOutgoing(size), p.outgoingGrowth(size))
	if outgoingChange != 0 {
		// One decision resizes one of the two, so that a read shows either all of it or none.
		size, p.steps.OutgoingSize = p.Group.Desired+outgoingChange, p.steps.OutgoingSize+outgoingChange
	}
	p.steps.Launches = p.launcher.launch(size)
	p.launcher.widen(size)
	if p.Group.FixedBounds && outgoingChange == 0 {
		size = min(max(size, p.Group.Min), p.Group.Max)
	}
	p.steps.Size, p.steps.GrowsOutgoing = size, p.growsOutgoing()
}

// conclude fills in the record, and closes it once the group is at rest.
func (p *planner) conclude(inWork bool) {
	waiting := len(p.Admission.Admitted)+len(p.Admission.Held) > 0 || p.Admission.Obstacle != nil
	p.launcher.warn()
	p.steps.Shielded = p.shielded()
	p.steps.Uneven = p.steps.Uneven || inWork || len(p.replaceable()) > 0
	p.steps.Obstacle = cmp.Or(p.steps.Obstacle, p.Admission.Obstacle)
	if !inWork || len(p.steps.Drain) == 0 && len(p.waiting()) == 0 {
		p.steps.Obstacle = cmp.Or(p.steps.Obstacle, p.hold)
	}
	p.listDepartures()

	if !p.record.Open() {
		p.record.PoolMax = p.MaxSize
	}
	p.record.GroupSize = p.steps.Size
	for _, launch := range p.steps.Launches {
		p.record.GroupSize += launch.Count
	}
	if p.record.GroupSize != p.Group.Desired {
		p.record.SizeBefore = new(p.Group.Desired)
	}
	switch {
	case inWork:
		p.record.Group, p.record.Began = p.Group.Name, cmp.Or(p.record.Began, p.Now.UTC().Truncate(time.Second))
	case !p.record.Open() || waiting || p.Incomplete:
	case len(p.record.Terminations) > 0 || p.Group.Desired != p.Size || p.Group.Max > p.MaxSize || p.record.Launches.OnlyZone != "":
	case p.Await(pool.NewTimer("rollout over"), p.Want.Settings.ReadLag):
		p.record.Group = ""
	}
	p.steps.Record = p.record
}

// Stored returns the record to store, which is empty while the group is at rest.
func (s Steps) Stored() pool.Rollout {
	if !s.Record.Open() {
		return pool.Rollout{}
	}
	return s.Record
}

// Termination is the end of one drained node.
type Termination struct {
	Node gate.Admitted
	// Shrinks says that its group gets smaller by it, from the size From.
	Shrinks bool
	From    int32
}

// Terminate ends those of the steps' nodes that are drained. It returns the steps with the calls on record.
func (s Steps) Terminate(drained sets.Set[string]) (Steps, []Termination) {
	// A resize or a launch must show before a decrement is counted from it, and AWS must not even out the zones meanwhile.
	if s.Size != s.group.Desired || len(s.Launches) > 0 || s.Uneven && s.group.Rebalances {
		return s, nil
	}
	s.Record = s.Record.Clone()
	size, ended := s.Size, sets.New[string]()
	stays := func(id string) bool { return s.staying[id] != nil && !ended.Has(id) }
	var terminations []Termination
	shrunkBy := map[string]int32{}
	for _, admitted := range s.Drain {
		n := admitted.Node()
		if !drained.Has(n.ID) || s.onTrial.Has(n.ID) || len(terminations) == mostTerminations {
			continue
		}
		ended.Insert(n.ID)
		// AWS would launch an outgoing node's successor in the same group.
		shrinks := size > targetSize(s.Record, stays) || n.Group == s.group.Outgoing.Name
		lowest, desired := s.group.ownSize(n.Group)
		from := desired - shrunkBy[n.Group]
		if shrinks && from <= lowest {
			ended.Delete(n.ID)
			continue
		}
		terminations = append(terminations, Termination{Node: admitted, Shrinks: shrinks, From: from})
		s.Record.Group = s.group.Name
		s.Record.Terminations = append(s.Record.Terminations, pool.Termination{InstanceID: n.ID, Shrinks: shrinks})
		if shrinks {
			size--
			shrunkBy[n.Group]++
		}
	}
	return s, terminations
}
