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
	switch {
	case isEmpty(m.successor):
		return true
	case !m.Seen.Nodes.Known():
		return m.returning
	case m.hasLastingNode(m.successor) && (!m.hasWorkingNode(m.current) || m.state.Predecessor.NoWayBack):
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

// wayBackFails says that the old nodegroup's new nodes are of no use, while the successor's have proved themselves.
func (m *mover) wayBackFails() bool {
	record := &m.Want.Stored.Rollout
	goingBack := m.returning && strings.HasPrefix(record.Target, m.proposal.Target)
	if !goingBack || !m.state.Predecessor.SuccessorProven || m.Want.Disruption().Paused || !m.Seen.Nodes.Known() {
		return false
	}
	if slices.ContainsFunc(record.Moved, func(workload pool.MovedWorkload) bool { return workload.Failure != "" }) {
		return true
	}
	working := nodesOf(m.nodes, m.current).Where((*node.Node).Works).ByID()
	lacksNode := slices.ContainsFunc(record.Replacements, func(r pool.Replacement) bool { return working[r.Successor] == nil })
	return (lacksNode || record.Setbacks > 0) && m.Await(pool.NewNodeTimer("way back", fmt.Sprint(len(working))), successorPatience)
}

// passesThrough says that the successor is filled only to free the name of a nodegroup in which nothing works.
// A pod that fails there is then no reason to stop short of the edit that may cure it.
func (m *mover) passesThrough() bool {
	return !m.returning && m.asksForAThird() && m.Seen.Nodes.Known() && !m.hasWorkingNode(m.current)
}
