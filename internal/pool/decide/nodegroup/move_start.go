package nodegroup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/reason"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
	"github.com/cluster-api-berth/berth/internal/pool/decide/validate"
	"github.com/cluster-api-berth/berth/internal/pool/op"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// considerStart is for a nodegroup that has no successor.
func (m *mover) considerStart() *pool.Obstacle {
	if m.targets.Subnets.Obstacle != nil {
		return nil
	}
	causes := m.reasonsToLeave()
	if len(causes) > 0 {
		m.proposal.Reasons.Move = m.moveOf(m.current, causes[0], reason.MoveAwaited)
	}
	if failure := m.failure(); failure != nil && m.mayMove() {
		if m.failureIsOver(causes) {
			m.forgetFailure()
		}
		return failure
	}
	m.forgetFailure()
	if len(causes) == 0 {
		return nil
	}
	return m.start(causes)
}

// start creates the successor, with no nodes.
func (m *mover) start(causes []pool.Cause) *pool.Obstacle {
	current := m.current
	created, refusal := m.describeSuccessor()
	if obstacle := m.Retry(m.targets.Template.Obstacle, m.targets.SizeObstacle, m.roleLacks, refusal); obstacle != nil {
		return obstacle
	}
	if wait := m.awaitOldNodegroup(); wait != nil {
		return wait
	}
	if !m.admitStart(created, causes) {
		return nil
	}
	m.startsMove = true
	m.state.Predecessor = pool.Predecessor{
		Name: current.Name, Subnets: m.targets.Subnets.State.Subnets, Gradual: true,
		MinSize: m.targets.Size.Min, MaxSize: m.targets.Size.Max,
	}
	if len(created.Tags) < validate.MostTags-1 {
		// One place stays free, for the note of a later move's failure.
		created.Tags[requestTag] = m.requestFor(created)
	}
	creation := pool.Action{
		Operation: op.CreateNodegroup{Nodegroup: created}, Summary: fmt.Sprintf("Create nodegroup %s, to take over from %s", created.Name, current.Name),
		Cause: causes[0], Event: m.announcement(created, causes),
	}
	if len(causes) > 1 {
		creation.Summary += ". It also changes " + describeCauses(causes[1:])
	}
	if m.changesSubnets() {
		creation.Condition = v1beta2.PlacedCondition
	}
	m.Do(creation)
	return pool.Wait(v1beta2.MovingReason, "EKS is creating nodegroup %s, to take over from %s", created.Name, current.Name)
}

func (m *mover) describeSuccessor() (*eks.Nodegroup, *pool.Obstacle) {
	name := names.Without(m.Seen.Names[:], []string{m.current.Name})[0]
	size := autoscaling.Size{Max: m.roomOfSuccessor()}
	created, refusal := m.nodegroupFor(m.targets, name, m.targets.Subnets.Next, size, m.current.Nodegroup)
	if m.Want.ChangesRole(&m.Seen.Resources) {
		created.RoleARN = m.Seen.Role.Value.ARN
	}
	if slices.Contains(m.Seen.Taken, name) {
		return created, pool.Refuse(v1beta2.NotOwnedReason, "The move needs the name %s, which a nodegroup of another has", name)
	}
	return created, cmp.Or(validate.Version(m.Want), m.checkVersion(created), refusal, m.checkCarriedOver(created))
}

// roomOfSuccessor is its maxSize. An autoscaler gets no room there until a node has proved itself.
func (m *mover) roomOfSuccessor() int32 {
	size := m.targets.Size
	if m.Want.MachinePool.Autoscaled {
		return 1
	}
	return max(size.Max, size.Desired+int32(m.Want.Limits(int(size.Desired)).MaxSurge), 1)
}

// raisesVersion returns the cluster's Kubernetes version, if a successor would have that and the old nodegroup has not.
func (m *mover) raisesVersion(created *eks.Nodegroup) (cluster string, raises bool) {
	running, controlPlane := pool.MinorOf(m.current.Version), pool.MinorOf(m.Want.Cluster.ControlPlaneVersion)
	if created.AMIType == "" || running == nil || controlPlane == nil || !running.LessThan(controlPlane) {
		return "", false
	}
	return controlPlane.String(), true
}

// checkVersion keeps an edit of the settings from upgrading Kubernetes. A pool that must leave its subnets or its template goes all the same.
func (m *mover) checkVersion(created *eks.Nodegroup) *pool.Obstacle {
	cluster, raises := m.raisesVersion(created)
	asked := pool.MinorOf(m.Want.MachinePool.Version)
	mustLeave := !slices.Equal(created.SubnetIDs, m.current.SubnetIDs) || m.lostTemplate(m.current)
	if !raises || mustLeave || asked == nil || asked.String() == cluster {
		return nil
	}
	wayOut := "undo the edit"
	if len(m.fixedDifferences(m.targets, m.current)) == 0 {
		wayOut = "set changePolicy to Report for EKS's own upgrade"
	}
	return pool.Refuse(v1beta2.InvalidSpecReason,
		"The edit needs a new nodegroup, which EKS makes only at the cluster's Kubernetes %s, and MachinePool %s asks for %s. Raise its version, or %s",
		cluster, m.Want.MachinePool.Name, asked, wayOut)
}

func (m *mover) awaitOldNodegroup() *pool.Obstacle {
	current := m.current
	switch {
	case current.Status == eks.Creating || current.Status == eks.Updating || m.upgradeMayShow():
		return pool.Wait(v1beta2.MovingReason, "The move starts when EKS has finished with nodegroup %s", current.Name)
	case !m.targets.Template.Ready():
		return pool.Wait(v1beta2.MovingReason, "The move starts once the launch template is ready")
	case m.group == nil && !hasLostGroup(current):
		return unseenGroup(current)
	}
	return nil
}

// admitStart holds an empty successor back too, since it takes one of the cluster's quota.
func (m *mover) admitStart(created *eks.Nodegroup, causes []pool.Cause) bool {
	hasNodes := groupSize(m.current) > 0
	if causes[0] == m.lostTemplateCause() {
		return gate.Settle(m.Step, gate.Change{Subject: gate.Template, Old: m.current.TemplateID + ", which is deleted,", New: created.TemplateID, CostsNodes: hasNodes})
	}
	if hasNodes {
		urgency := subnets.UrgencyOf(m.Input, m.current.SubnetIDs, created.SubnetIDs)
		_, m.nodesHeld = gate.AdmitBatch(m.Step, gate.Rollout, urgency, causes[0], nil)
	}
	return m.nodesHeld == nil
}

func (m *mover) announcement(created *eks.Nodegroup, causes []pool.Cause) *pool.Event {
	event := &pool.Event{Reason: "SubnetsChanging"}
	change := pool.DescribeChange(m.current.SubnetIDs, created.SubnetIDs)
	if change == "" {
		event.Reason = "NodegroupChanging"
	}
	event.Message = fmt.Sprintf("Nodegroup %s will replace the %d nodes of %s. The change is to %s",
		created.Name, m.targets.Size.Desired, m.current.Name, cmp.Or(change, describeCauses(causes)))
	if cluster, raises := m.raisesVersion(created); raises {
		event.Message += ". EKS makes the new nodegroup at the cluster's Kubernetes " + cluster
	}
	return event
}
