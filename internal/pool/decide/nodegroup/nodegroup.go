// Package nodegroup is the backend of an AWSManagedMachinePool: one EKS nodegroup, and during a move its successor.
package nodegroup

import (
	"path"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/backend"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/rollout"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
	"github.com/cluster-api-berth/berth/internal/pool/decide/validate"
	"github.com/cluster-api-berth/berth/internal/pool/op"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// Backend decides for one AWSManagedMachinePool.
type Backend struct {
	*step.Step
	state     pool.BackendState
	status    pool.BackendReport
	firstName string
	// current serves the pool, and successor is to take over. Either may be nil.
	current, successor *pool.Nodegroup
	// group is the current nodegroup's, or nil if Berth cannot end nodes in it.
	group *autoscaling.Group
	// returning says that this decision takes a move's nodes back to current.
	returning bool
	// paired says that the rollout works in the groups of both, and frozen that it needs one which cannot be seen.
	paired, frozen bool
	// emptied says that the nodegroup which a move leaves, for moveCause, is to be deleted.
	emptied   bool
	moveCause pool.Cause
	// wayOut is set while a move gets no further either way.
	wayOut string
	// prepared says that the role of a new nodegroup is as it should be.
	prepared bool
	// recreates says that the current nodegroup failed, and is being deleted to be made again.
	recreates bool
	// startsMove says that this decision creates a successor, which makes an upgrade of the old nodes needless.
	startsMove bool
	// release is the upgrade that is owed, for upgradeCause. It is zero if none is.
	release      eks.Release
	upgradeCause pool.Cause
	// failedUpgrade is EKS's word on that upgrade, if its nodes did not come up.
	failedUpgrade string
	// retirements are the nodegroups that are deleted once their nodes are drained.
	retirements []retirement
	// These are found in one call, and reported in a later one.
	tagsRefusal, nodesHeld, moveObstacle, deletionObstacle *pool.Obstacle
}

// New starts a decision.
func New(in step.Input) *Backend {
	b := &Backend{Step: step.Begin(in), state: in.Want.Stored.Applied.BackendState, status: in.Want.Last.BackendReport, firstName: in.Want.Stored.Nodegroup}
	b.current, b.successor = in.Seen.Serving()
	if b.successor != nil && b.state.Predecessor.Name != b.current.Name {
		// The record of the move was lost.
		b.state.Predecessor = pool.Predecessor{Name: b.current.Name, Gradual: true}
	}
	b.returning = b.successor != nil && b.state.Predecessor.Returning
	return b
}

// Outcome implements backend.Backend.
func (b *Backend) Outcome() backend.Outcome {
	return backend.Outcome{State: b.state, Report: b.status, Nodegroup: b.firstName, NodesHeld: b.nodesHeld, FailedUpgrade: b.failedUpgrade}
}

func (b *Backend) alone() bool { return len(b.Seen.Nodegroups) == 1 }

// acceptsUpdates says that EKS has no work of its own under way in a nodegroup.
func acceptsUpdates(n *pool.Nodegroup) bool {
	return n.Status == eks.Active || n.Status == eks.Degraded
}

// groupOf returns the group in which Berth can end a nodegroup's nodes, or nil.
func groupOf(n *pool.Nodegroup) *autoscaling.Group {
	if len(n.Groups) != 1 || n.Groups[0].Status != "" {
		return nil
	}
	return n.Groups[0]
}

// Survey implements backend.Backend.
func (b *Backend) Survey() (backend.Site, step.Result) {
	site := backend.Site{Exists: b.current != nil, Groups: b.Seen.AllGroups()}
	switch {
	case !b.Want.Cluster.IsEKS():
		site.Obstacle = b.notOnEKS()
		return site, step.Result{}
	case b.Want.Deleting:
		return site, step.Result{}
	case b.current == nil:
		site.Obstacle = b.mayCreate()
		return site, step.Result{}
	}
	b.status.NodegroupName = b.current.Name
	b.noteDefaults(path.Base(b.current.RoleARN))
	b.noteDormantHooks()
	if b.alone() && b.current.Leaving() {
		site.Obstacle = pool.Wait(v1beta2.DeletingReason, "Nodegroup %s is being deleted. Berth makes it again afterwards", b.current.Name)
		return site, step.Result{}
	}
	site.Provisioned = b.current.Status != eks.Creating && b.current.Status != eks.CreateFailed
	site.Tagged = site.Groups
	// A move that has begun keeps its subnets as a running nodegroup does.
	site.SubnetIDs = b.destination().SubnetIDs
	site.Size = autoscaling.Size{Min: b.current.Min, Max: b.current.Max, Desired: groupSize(b.current)}
	if earlier := b.state.Predecessor; !b.alone() && earlier.MaxSize > 0 {
		site.Size.Min, site.Size.Max = earlier.MinSize, earlier.MaxSize
	}
	b.group = groupOf(b.current)
	if b.group != nil {
		site.Rolling, site.Rebalances = backend.Rolling(b.group, rollout.ForVolumes), !b.Want.Nodegroup.SuspendAZRebalance
		site.Rolling.FixedBounds, site.Rolling.Busy = true, b.groupIsBusy(b.current) || !acceptsUpdates(b.current)
	}
	if b.successor != nil {
		b.surveyMove(&site)
	}
	return site, b.Finish()
}

// groupIsBusy says that EKS may have inflated the group for an update. The two reads can be a poll apart.
func (b *Backend) groupIsBusy(n *pool.Nodegroup) bool {
	if n.Status == eks.Creating || n.Status == eks.Updating || b.upgradeMayShow() {
		return true
	}
	return groupOf(n).Max != n.Max && !b.Await(pool.NewTimer("bounds differ", n.Name), 2*b.Want.Settings.PollInterval)
}

// upgradeMayShow says that Berth's last upgrade may be running still, or that the group may have been read before its end.
func (b *Backend) upgradeMayShow() bool {
	id := b.status.Updates.Version.ID
	upgrade := b.Seen.Updates[id]
	return id != "" && (upgrade.Value.Running || upgrade.Err != nil || !b.Confirm(pool.NewTimer("upgrade over", id)))
}

func (b *Backend) notOnEKS() *pool.Obstacle {
	if b.Want.Deleting {
		return pool.Refuse(v1beta2.DeletionBlockedReason,
			"Cluster %s has no AWSManagedControlPlane to name the nodegroup's EKS cluster. Restore it, or delete the nodegroup yourself and remove the finalizer %s",
			b.Want.Owner.Cluster, v1beta2.ManagedMachinePoolFinalizer)
	}
	return pool.Refuse(v1beta2.InvalidSpecReason, "A nodegroup needs an EKS cluster, and the controlPlaneRef of Cluster %s is no AWSManagedControlPlane", b.Want.Owner.Cluster)
}

func (b *Backend) noteDefaults(role string) {
	b.firstName = b.Seen.Names[0]
	b.status.DefaultNodegroupName, b.status.DefaultRoleName = b.firstName, role
}

// noteDormantHooks records, at adoption, the hooks that CAPA had in the spec and never applied.
func (b *Backend) noteDormantHooks() {
	if b.Want.Owner.Claim(b.current.Tags) != ownership.Adoptable || len(b.Want.Stored.Hooks) > 0 {
		return
	}
	b.state.DormantHooks = nil
	for _, hook := range autoscaling.HooksFor(b.Want.Spec.LifecycleHooks) {
		b.state.DormantHooks = append(b.state.DormantHooks, digest.Of(hook))
	}
}

// Claim implements backend.Backend.
func (b *Backend) Claim(where subnets.Answer, _ node.List) (subnets.Leeway, step.Result) {
	b.tag()
	return b.leeway(where), b.Finish()
}

// tag also adopts the nodegroup. EKS does not pass tags on, so its groups get them for their instances.
func (b *Backend) tag() {
	additional, removable := b.Want.Tags, b.Want.RemovableTags()
	b.tagsRefusal = validate.Tags(b.Want)
	if b.tagsRefusal != nil {
		additional, removable = nil, nil
	}
	if changes := ownership.DiffTags(b.current.Tags, b.Want.Owner.NodegroupTags(additional), removable); !changes.Empty() {
		action := tagAction(b.current, changes)
		if b.Want.Owner.Claim(b.current.Tags) != ownership.Owned {
			action.Summary, action.Essential = "Adopt nodegroup "+b.current.Name, true
		}
		b.Do(action)
	}
	for _, each := range b.destination().Groups {
		if each.Status == "" {
			backend.TagGroup(b.Step, op.TagGroup{Group: each, Changes: ownership.DiffTags(each.Tags, additional, removable), Propagate: true})
		}
	}
}

func tagAction(n *pool.Nodegroup, changes ownership.TagChanges) pool.Action {
	return pool.Action{Operation: op.TagNodegroup{Nodegroup: n.Nodegroup, Changes: changes}, Summary: pool.TagSummary("nodegroup "+n.Name, changes), Cause: pool.TagCause(n.Tags, changes)}
}

// Propose implements backend.Backend.
func (b *Backend) Propose(targets backend.Targets, nodes node.List) (backend.Proposal, step.Result) {
	roleLacks := b.prepareRole()
	b.release, b.upgradeCause = b.wantedRelease(targets, b.current, b.wantedVersion(b.current))
	b.recreates = b.alone() && b.current.Status == eks.CreateFailed && b.retryCreation(targets, nodes)
	if b.recreates {
		return backend.Proposal{}, b.Finish()
	}
	backend.HooksOf(b.Want, b.state.DormantHooks).Set(b.Step, b.Seen.AllGroups())
	m := mover{Backend: b, targets: targets, nodes: nodes, roleLacks: roleLacks}
	b.moveObstacle = m.move()
	b.suspendRebalancing()
	proposal := m.proposal
	b.moveCause = proposal.Reasons.Move.Cause
	if b.successor == nil {
		proposal.Target, proposal.CanLaunch = digest.Of([]eks.Release{b.current.Release, b.release}), !b.upgradesInPlace()
	}
	if b.successor == nil && b.upgradesInPlace() {
		proposal.Reasons.Upgrade, proposal.Reasons.UpgradeGroups = b.upgradeCause, backend.NamesOf(b.current.Groups)
	}
	return proposal, b.Finish()
}

// Apply implements backend.Backend.
func (b *Backend) Apply(work backend.Work) (*pool.Obstacle, step.Result) {
	if b.recreates {
		return pool.Wait(v1beta2.CreatingReason, "Berth is deleting the failed nodegroup %s, to make it again as the pool now asks", b.current.Name), step.Result{}
	}
	b.deleteRetired(work.Drains)
	change, destination := b.update, b.destination()
	if b.successor != nil {
		change = b.applyMove
	}
	// A move says what it waits for only where nothing else is amiss.
	moveFault, moveWait := b.moveObstacle, b.moveObstacle
	if moveFault != nil && moveFault.Kind == pool.Waiting {
		moveFault = nil
	}
	obstacles := []*pool.Obstacle{moveFault, b.templateDeleted(work.Targets), b.health(), b.checkFixed(work.Targets), change(work), b.tagsRefusal}
	b.tidyTemplates(work.Template)
	if leftover := b.tidyRoles(); leftover != nil {
		b.Report(v1beta2.IAMNodegroupRolesReadyCondition, leftover)
	}
	for _, each := range destination.Groups {
		obstacles = append(obstacles, backend.CheckLaunches(b.Step, each, work.Nodes))
	}
	obstacles = append(obstacles, moveWait)
	if len(b.Seen.AllGroups()) == 0 {
		b.Report(v1beta2.NodesReadyCondition, b.awaitNodes(work.Size.Desired))
	}
	obstacle := b.Retry(obstacles...)
	if obstacle != nil && b.wayOut != "" {
		obstacle.Message += ". " + b.wayOut
	}
	return obstacle, b.Finish()
}
