package nodegroup

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/backend"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/reason"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// source is the nodegroup that loses its nodes in a move.
func (b *Backend) source() *pool.Nodegroup {
	if b.returning {
		return b.successor
	}
	return b.current
}

// destination is the nodegroup that gets the pool's new nodes.
func (b *Backend) destination() *pool.Nodegroup {
	if b.successor == nil || b.returning {
		return b.current
	}
	return b.successor
}

// goOn is for a pool with two nodegroups. A change of course is stored first, and acted on by the next decision.
func (m *mover) goOn() *pool.Obstacle {
	source, destination := m.source(), m.destination()
	m.proposal.SubnetIDs, m.proposal.Target = destination.SubnetIDs, digest.Of([]string{destination.Name, destination.ARN})
	m.proposal.Reasons.Move = m.moveOf(source, pool.Cause{}, reason.MoveUndecided)
	if m.frozen {
		m.keepCordons(m.nodes)
	}
	defect := m.defectOfSuccessor()
	if doubt := m.doubt(); doubt != nil {
		return doubt
	}
	m.noteDeadEnds()
	if returning := m.shouldReturn(); returning != m.returning {
		m.state.Predecessor.Returning = returning
		m.RecheckIn(time.Second)
		return cmp.Or(m.failure(), pool.Wait(v1beta2.MovingReason, "The move turns round, and goes to nodegroup %s", source.Name))
	}
	if defect = cmp.Or(m.mismatch(), defect); defect != nil && m.failure() == nil {
		return m.giveUp(*defect)
	}
	m.emptied, m.proposal.SkipsTrial = m.sourceCanGo(), m.hasNoBetterWay()
	m.proposal.Reasons.Move = m.moveOf(source, m.causeOfMove(), reason.MoveAwaited)
	if m.paired {
		m.proposal.Reasons.Move.Stage, m.proposal.CanLaunch = reason.MoveUnderWay, true
	}
	return cmp.Or(m.failure(), m.progress())
}

func (m *mover) moveOf(source *pool.Nodegroup, cause pool.Cause, stage reason.MoveStage) reason.Move {
	return reason.Move{Groups: backend.NamesOf(source.Groups), Cause: cause, Stage: stage, Undone: m.returning, NoSuccessors: m.state.Predecessor.NoWayBack}
}

// doubt says why it is not known which of the two the pool asks for. No node is replaced meanwhile.
func (m *mover) doubt() *pool.Obstacle {
	if !m.mayMove() {
		return nil
	}
	_, accessUnknown := m.remoteAccess()
	if cmp.Or(m.targets.Subnets.Obstacle, accessUnknown) != nil {
		return cmp.Or(m.targets.Subnets.Obstacle, accessUnknown)
	}
	if !m.targets.Template.Ready() {
		return cmp.Or(m.targets.Template.Obstacle, m.progress())
	}
	if m.asksForAThird() && m.hasWorkingNode(m.successor) && m.failure() == nil && m.mismatch() == nil {
		// To go back would cost nodes, for a move that cannot start.
		_, refusal := m.describeSuccessor()
		return refusal
	}
	return nil
}

// shouldReturn says that the nodes are to be in the old nodegroup.
func (m *mover) shouldReturn() bool {
	switch {
	case len(m.reasonsToLeave()) == 0, m.failure() != nil:
		return true
	case len(m.reasonsAgainstSuccessor()) == 0:
		return false
	case m.mismatch() != nil:
		// That is put on record as a failure first.
		return false
	}
	return m.returnsForAThird()
}

func (m *mover) hasWorkingNode(n *pool.Nodegroup) bool {
	return slices.ContainsFunc(nodesOf(m.nodes, n), (*node.Node).Works)
}

// reasonsAgainstSuccessor lists how the pool has been edited since the successor was made.
func (m *mover) reasonsAgainstSuccessor() []pool.Cause {
	causes := m.outdatedSettings(m.successor)
	if next := m.targets.Subnets.Next; !slices.Equal(next, m.successor.SubnetIDs) {
		causes = append(causes, pool.SubnetCause(m.successor.SubnetIDs, next))
	}
	if m.lostTemplate(m.successor) {
		causes = append(causes, pool.Cause{Field: templateField, Old: m.successor.TemplateID})
	}
	return causes
}

func (m *mover) causeOfMove() pool.Cause {
	causes := m.reasonsToLeave()
	if m.returning {
		causes = m.reasonsAgainstSuccessor()
	}
	return cmp.Or(append(causes, pool.Cause{Field: "nodegroup", Old: m.source().Name, New: m.destination().Name})...)
}

// sourceCanGo keeps an empty old nodegroup, as the way back, during a pause and until the last of the successor's nodes has taken over.
func (m *mover) sourceCanGo() bool {
	if !m.isVacated(m.source()) || m.source().Status == eks.Creating {
		return false
	}
	if m.returning {
		return true
	}
	if m.Want.Disruption().Paused {
		return false
	}
	tookOver := len(m.Want.Stored.Rollout.Replacements) == 0 || len(m.reasonsAgainstSuccessor()) > 0
	return tookOver && (m.paired || hasLostGroup(m.current) && groupOf(m.successor) != nil)
}

// isVacated does not wait for the last instance to vanish where an autoscaler would add another meanwhile: EKS takes no maxSize below 1.
func (m *mover) isVacated(n *pool.Nodegroup) bool {
	group := groupOf(n)
	if group == nil || !m.Want.MachinePool.Autoscaled {
		return isEmpty(n)
	}
	return group.Desired == 0 && !slices.ContainsFunc(group.Instances, func(i autoscaling.Instance) bool { return !i.Leaving })
}

func (m *mover) progress() *pool.Obstacle {
	source, destination := m.source(), m.destination()
	switch {
	case m.emptied:
		return pool.Wait(v1beta2.MovingReason, "Berth is deleting nodegroup %s, which is empty", source.Name)
	case m.successor.Status == eks.Creating:
		return pool.Wait(v1beta2.MovingReason, "EKS is creating nodegroup %s, to take over from %s", m.successor.Name, m.current.Name)
	case groupOf(source) == nil:
		return unseenGroup(source)
	case groupOf(destination) == nil:
		return unseenGroup(destination)
	}
	left := len(nodesOf(m.nodes, source).Staying())
	message := "Nodegroup %s is taking over from %s, which has %s left"
	if m.returning {
		message = "The pool is going back to nodegroup %s from %s, which has %s left"
	}
	if m.returning && m.asksForAThird() {
		message += ". It then moves again, for the later edit"
	}
	return pool.Wait(v1beta2.MovingReason, message, destination.Name, source.Name, names.Count(left, "node"))
}

func unseenGroup(n *pool.Nodegroup) *pool.Obstacle {
	return pool.Wait(v1beta2.MovingReason, "The move waits for the Auto Scaling group of nodegroup %s, which Berth cannot see", n.Name)
}

// hasLostGroup takes EKS's word, since a read that shows no group may lag.
func hasLostGroup(n *pool.Nodegroup) bool {
	return groupOf(n) == nil && (n.Status == eks.CreateFailed || hasIssue(n, "AutoScalingGroupNotFound"))
}

func isEmpty(n *pool.Nodegroup) bool {
	if group := groupOf(n); group != nil {
		return group.Desired == 0 && len(group.Instances) == 0
	}
	return hasLostGroup(n) || n.Desired == 0 && len(n.GroupNames) == 0
}
