package nodegroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
)

// An edit in mid-move asks for a third nodegroup. One of the two must be emptied first, to free its name.

// asksForAThird says that the pool asks for neither of its two nodegroups.
func (m *mover) asksForAThird() bool {
	return len(m.reasonsToLeave()) > 0 && len(m.reasonsAgainstSuccessor()) > 0
}

// returnsForAThird is for a pool that asks for neither of the two, and needs the name of one. The old one is the likelier to work.
func (m *mover) returnsForAThird() bool {
	move := m.state.Predecessor
	switch {
	case isEmpty(m.successor):
		return true
	case !m.Seen.Nodes.Known():
		return m.returning
	case m.hasLastingNode(m.successor) && (!m.hasWorkingNode(m.current) || move.NoWayBack && !move.SuccessorFailsPods):
		return false
	case m.hasWorkingNode(m.successor) && m.lacksOnlyAnUpgrade():
		return m.returning
	}
	evacuates := subnets.UrgencyOf(m.Input, m.current.SubnetIDs, m.successor.SubnetIDs) == node.Evacuation
	noWayBack := m.Want.Stored.Rollout.Proven && (evacuates || m.lostTemplate(m.current))
	return m.returning || !noWayBack
}

// hasLastingNode leaves out those that are warming up. Nodes that die young would otherwise turn the move round without end.
func (m *mover) hasLastingNode(n *pool.Nodegroup) bool {
	return slices.ContainsFunc(nodesOf(m.nodes, n), func(each *node.Node) bool { return each.Works() && each.Problem.Kind != node.WarmingUp })
}

// lacksOnlyAnUpgrade says that the later edit raises the version, and so takes nothing back.
func (m *mover) lacksOnlyAnUpgrade() bool {
	causes := m.reasonsAgainstSuccessor()
	return len(causes) == 1 && causes[0].Field == versionField
}

// noteDeadEnds puts on record which of the two ways the rollout gets no further on.
func (m *mover) noteDeadEnds() {
	move, record := &m.state.Predecessor, &m.Want.Stored.Rollout
	if !strings.HasPrefix(record.Target, m.proposal.Target) {
		// The record is of the other way.
		return
	}
	podsFail := slices.ContainsFunc(record.Moved, func(workload pool.MovedWorkload) bool { return workload.Failure != "" })
	if !m.returning {
		move.SuccessorFailsPods = podsFail
		return
	}
	stalled := m.asksForAThird() && m.getsNoOldNode()
	move.NoWayBack = stalled || m.asksForAThird() && (move.NoWayBack || podsFail)
	if stalled && move.SuccessorFailsPods {
		m.wayOut = fmt.Sprintf("The later edit waits until nodegroup %s, on which pods fail, is empty. To do without its nodes meanwhile, cordon them", m.successor.Name)
	}
}

// getsNoOldNode says that the way back has long waited for a node that works.
func (m *mover) getsNoOldNode() bool {
	record, working := &m.Want.Stored.Rollout, nodesOf(m.nodes, m.current).Where((*node.Node).Works).ByID()
	waits := record.Setbacks > 0 || slices.ContainsFunc(record.Replacements, func(r pool.Replacement) bool { return working[r.Successor] == nil })
	couldHaveCome := m.Seen.Nodes.Known() && !m.Want.Disruption().Paused
	return waits && couldHaveCome && m.Await(pool.NewNodeTimer("way back", fmt.Sprint(len(working))), successorPatience)
}

// hasNoBetterWay says that failing pods are no reason to stop short of the edit that may cure them:
// they fail either way, or the nodegroup that is being emptied has no node that works.
func (m *mover) hasNoBetterWay() bool {
	if !m.asksForAThird() {
		return false
	}
	if move := m.state.Predecessor; m.returning {
		return move.NoWayBack && move.SuccessorFailsPods
	}
	return m.Seen.Nodes.Known() && !m.hasWorkingNode(m.current)
}
