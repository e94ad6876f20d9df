package decide

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// blueprint is what has been resolved of the nodegroup that is wanted.
type blueprint struct {
	where placed
	// template is nil if the pool has none, or if templateObstacle leaves it unknown.
	template         *template
	templateObstacle *pool.Obstacle
}

// ready says that a nodegroup can be made from the blueprint now.
func (b blueprint) ready() bool {
	return b.templateObstacle == nil && (b.template == nil || !b.template.pending)
}

// nodegroup decides for an AWSManagedMachinePool.
func (d *decision) nodegroup() *pool.Obstacle {
	if !d.want.Cluster.IsEKS() {
		return pool.Refuse(v1beta2.InvalidSpecReason, "A nodegroup needs an EKS cluster, and the controlPlaneRef of Cluster %s is no AWSManagedControlPlane", d.want.Owner.Cluster)
	}
	current, successor := d.seen.Serving()
	if current != nil && d.want.Owner.Claim(current.Tags) == ownership.Adoptable && len(d.want.Notes.Hooks) == 0 {
		d.applied.DormantHooks = nil
		for _, hook := range autoscaling.HooksFor(d.want.Spec.LifecycleHooks) {
			d.applied.DormantHooks = append(d.applied.DormantHooks, digest.Of(hook))
		}
	}
	if d.openLedgers(); current == nil {
		return d.createNodegroup()
	}
	d.plan.Report.NodegroupName = current.Name
	d.noteDefaults(path.Base(current.RoleARN))
	groups, alone := d.seen.AllGroups(), len(d.seen.Nodegroups) == 1
	members, f := d.listMembers(groups), d.survey(groups)
	if alone && current.Leaving() {
		d.answerHook(f)
		return d.firstOf(members, pool.Wait(v1beta2.DeletingReason, "Nodegroup %s is being deleted. Berth makes it again afterwards", current.Name))
	}
	tags := d.tagNodegroup(current)
	if current.Status != eks.Creating && current.Status != eks.CreateFailed {
		d.provisioned()
	}

	// A move that has begun keeps its subnets as a running nodegroup does.
	b := blueprint{where: d.place(cmp.Or(successor, current).SubnetIDs)}
	d.resolveTemplate(&b, current)
	d.report(v1beta2.IAMNodegroupRolesReadyCondition, d.role())
	if alone && current.Status == eks.CreateFailed && len(f.nodes) == 0 && d.retryCreation(b, current) {
		return pool.Wait(v1beta2.CreatingReason, "Berth is deleting the failed nodegroup %s, to make it again as the pool now asks", current.Name)
	}
	d.hooks(groups)
	d.report(v1beta2.PlacedCondition, d.move(f, b))
	obstacles := []*pool.Obstacle{members, d.templateDeleted(b, current), health(current), d.checkFixed(b, current), d.markRequested(f), d.update(f, b, current), tags}
	d.answerHook(f)
	if current.Status != eks.Updating {
		d.uncordon(f)
	}
	if alone && current.Status == eks.Active && b.template != nil && b.ready() && b.template.ID == current.TemplateID && !b.template.external {
		d.applied.TemplateID = b.template.ID
		d.tidyTemplates(b.template, pool.PruneTemplate{Nodegroup: current.Nodegroup}, []int64{pool.Number(current.TemplateVersion)})
	}
	for _, group := range current.Groups {
		obstacles = append(obstacles, d.checkLaunches(f, group))
	}
	d.warnOfStrandedVolumes(f)
	if size, _ := d.nodegroupSize(current); len(groups) > 0 {
		d.reportNodes(f, size.Desired)
	} else {
		d.report(v1beta2.NodesReadyCondition, d.awaitNodes(f, current, int(size.Desired), v1beta2.NodesJoiningReason))
	}
	if alone {
		d.closeLedgers(b.template)
	}
	return d.firstOf(obstacles...)
}

func (d *decision) noteDefaults(role string) {
	d.plan.Report.DefaultNodegroupName, d.plan.Report.DefaultRoleName, d.plan.Notes.Nodegroup = d.seen.Names[0], role, d.seen.Names[0]
}

// resolveTemplate takes the running nodegroup, if there is one.
func (d *decision) resolveTemplate(b *blueprint, running *pool.Nodegroup) {
	switch {
	case d.want.Template == nil:
		d.plan.Conditions[v1beta2.LaunchTemplateReadyCondition] = nil
	case running != nil && running.Status != eks.CreateFailed && running.TemplateID != "" && running.AMIType != pool.CustomAMI && d.want.NamesImage(&d.seen.Resources) && !d.want.Bootstrap.Unread:
		b.templateObstacle = pool.Refuse(v1beta2.ImmutableFieldChangedReason,
			"Nodegroup %s runs EKS's image %s, and EKS cannot move it to one that the launch template names. Remove ami and the imageLookup fields and set amiType, or make a new pool",
			running.Name, running.AMIType)
		d.report(v1beta2.LaunchTemplateReadyCondition, b.templateObstacle)
	default:
		b.template, b.templateObstacle = d.launchTemplate(checkEnclaves(d.want, b.where.Subnets))
	}
}

// tagNodegroup also adopts it. EKS does not pass tags on, so its groups get them for their instances.
func (d *decision) tagNodegroup(nodegroup *pool.Nodegroup) *pool.Obstacle {
	additional, removable, obstacle := d.want.Tags, d.removableTags(), checkTags(d.want)
	if obstacle != nil {
		additional, removable = nil, nil
	}
	if changes := ownership.DiffTags(nodegroup.Tags, d.want.Owner.NodegroupTags(additional), removable); !changes.Empty() {
		action := tagNodegroupAction(nodegroup, changes)
		if action.Essential = d.want.Owner.Claim(nodegroup.Tags) != ownership.Owned; action.Essential {
			action.Summary = "Adopt nodegroup " + nodegroup.Name
		}
		d.do(action)
	}
	for _, group := range nodegroup.Groups {
		if group.Status == "" {
			d.changeGroupTags(group, ownership.DiffTags(group.Tags, additional, removable), true)
		}
	}
	return obstacle
}

func tagNodegroupAction(nodegroup *pool.Nodegroup, changes ownership.TagChanges) pool.Action {
	return pool.Action{Operation: pool.TagNodegroup{Nodegroup: nodegroup.Nodegroup, Changes: changes}, Summary: tagSummary("nodegroup "+nodegroup.Name, changes), Cause: tagCause(nodegroup.Tags, changes)}
}

// lostTemplate says that the launch template which a nodegroup runs on has been deleted.
func (d *decision) lostTemplate(nodegroup *pool.Nodegroup) bool {
	templates := d.seen.Templates
	if d.want.Template == nil || d.want.UsesExternalTemplate() || templates.Err != nil || slices.ContainsFunc(templates.Value, func(t *pool.Template) bool { return t.ID == nodegroup.TemplateID }) {
		return false
	}
	return nodegroup.TemplateID != "" && nodegroup.TemplateID == d.applied.TemplateID ||
		slices.ContainsFunc(nodegroup.Issues, func(issue eks.Issue) bool { return issue.Code == "Ec2LaunchTemplateNotFound" })
}

func (d *decision) templateDeleted(b blueprint, current *pool.Nodegroup) *pool.Obstacle {
	switch {
	case !d.lostTemplate(current):
		return nil
	case d.want.Nodegroup.SubnetChangePolicy == v1beta2.SubnetChangeReplace && b.templateObstacle == nil:
		return pool.Wait(v1beta2.TemplateDeletedReason, "The launch template of nodegroup %s was deleted, so Berth moves the pool to a new nodegroup", current.Name)
	}
	return pool.Fault(v1beta2.TemplateDeletedReason,
		"The launch template of nodegroup %s was deleted, and EKS cannot give it another. Set subnetChangePolicy to Replace to move to a new nodegroup", current.Name)
}

// health puts EKS's view of a nodegroup in its words.
func health(nodegroup *pool.Nodegroup) *pool.Obstacle {
	switch {
	case nodegroup.Status == eks.Creating:
		return pool.Wait(v1beta2.CreatingReason, "EKS is creating nodegroup %s", nodegroup.Name)
	case nodegroup.Status == eks.CreateFailed:
		return pool.Fault(v1beta2.CreateFailedReason, "EKS could not create nodegroup %s: %s. Correct the pool, or remove the cause and delete the nodegroup in EKS; Berth then makes it again",
			nodegroup.Name, inWords(nodegroup.Issues))
	case nodegroup.Status == eks.Degraded || len(nodegroup.Issues) > 0:
		return pool.Fault(v1beta2.UnhealthyReason, "EKS finds nodegroup %s unhealthy: %s. It recovers once the cause is removed", nodegroup.Name, inWords(nodegroup.Issues))
	}
	return nil
}

func inWords(issues []eks.Issue) string {
	var parts []string
	for _, issue := range issues {
		parts = append(parts, issue.Code+": "+strings.TrimSuffix(issue.Message, "."))
	}
	return cmp.Or(strings.Join(parts, "; "), "it gives no cause")
}
