package controllers

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// nodegroupPass is a pass over an AWSManagedMachinePool.
type nodegroupPass struct {
	*pass
	pool *v1beta2.AWSManagedMachinePool
}

// member is one of a pool's nodegroups, with those of its Auto Scaling groups that exist.
type member struct {
	*eks.Nodegroup
	groups []*autoscaling.Group
}

// blueprint is what a pass has resolved of the nodegroup that is wanted.
type blueprint struct {
	where placed
	// wish is nil if the pool has no launch template, and template also if it is not up to date.
	wish        *templateWish
	template    *poolTemplate
	templateErr error
}

func (b blueprint) hasOwnImage() bool { return b.wish != nil && b.wish.eksRootDevice == "" }

func (n *nodegroupPass) common() (*v1beta2.PoolSpec, *v1beta2.PoolStatus) {
	return &n.pool.Spec.PoolSpec, &n.pool.Status.PoolStatus
}

func (n *nodegroupPass) ownFields() []string {
	var fields []string
	if n.pool.Spec.Placement != nil {
		fields = append(fields, "spec.placement")
	}
	if n.pool.Spec.SubnetChangePolicy != "" {
		fields = append(fields, "spec.subnetChangePolicy")
	}
	if len(n.pool.Spec.Subnets) > 0 {
		fields = append(fields, "spec.subnets")
	}
	return fields
}

func (n *nodegroupPass) apply(ctx context.Context) error {
	if !n.infra.isEKS() {
		return blocked(v1beta2.InvalidSpecReason, "A nodegroup needs an EKS cluster, and the controlPlaneRef of Cluster %s is no AWSManagedControlPlane", n.owner.Cluster)
	}
	found, err := n.findNodegroups(ctx)
	if err != nil {
		return err
	}
	if len(found.own) == 0 {
		return n.create(ctx, found)
	}
	current, successor := found.roles()
	n.pool.Status.NodegroupName = current.Name
	n.writeDefaults(found.names[0], path.Base(current.RoleARN))
	if err := n.claim(ctx); err != nil {
		return err
	}
	var groups []*autoscaling.Group
	for _, each := range found.own {
		groups = append(groups, each.groups...)
	}
	results := []error{n.listMembers(ctx, groups)}
	if len(found.own) == 1 && (current.Status == eks.Deleting || current.Status == eks.DeleteFailed) {
		return n.firstOf(results[0], waiting(v1beta2.DeletingReason, "Someone else is deleting nodegroup %s. Berth makes it again afterwards", current.Name))
	}
	tagErr := n.ensureTags(ctx, current)
	if tagErr != nil && n.owner.Claim(current.Tags) != ownership.Owned {
		return tagErr
	}
	if current.Status != eks.Creating && current.Status != eks.CreateFailed {
		n.provisioned()
	}

	// A move that has begun keeps its subnets as a running nodegroup does.
	plan := blueprint{where: n.placeNodegroup(ctx, cmp.Or(successor, current).SubnetIDs)}
	n.resolveTemplate(ctx, &plan, found, current)
	n.report(v1beta2.IAMNodegroupRolesReadyCondition, n.keepRole(ctx, current))
	n.report(v1beta2.PlacedCondition, n.move(ctx, plan, found))
	results = append(results, health(current), n.checkFixed(plan, found, current), n.update(ctx, plan, current, len(found.own) > 1), tagErr)
	hookErr := n.ensureHooks(ctx, slices.DeleteFunc(groups, func(group *autoscaling.Group) bool { return group.Status != "" }))
	if len(found.own) == 1 && current.Status == eks.Active && plan.template != nil {
		n.report(v1beta2.LaunchTemplateReadyCondition, n.prune(ctx, plan, current))
	}
	if !n.again && len(found.own) == 1 && errors.Join(tagErr, plan.templateErr, hookErr) == nil {
		n.closeLedgers()
	}
	return n.firstOf(results...)
}

func (n *nodegroupPass) placeNodegroup(ctx context.Context, current []string) placed {
	return n.place(ctx, translate.ManagedMachinePool(n.pool, n.machinePool, n.cluster), current, n.pool.Spec.AWSLaunchTemplate)
}

// writeDefaults fills in the spec, from which CAPA's control plane reads the role to let its nodes join.
func (n *nodegroupPass) writeDefaults(firstName, role string) {
	spec := &n.pool.Spec
	spec.EKSNodegroupName, spec.RoleName = cmp.Or(spec.EKSNodegroupName, firstName), cmp.Or(spec.RoleName, role)
	n.annotate(firstNameAnnotation, firstName)
}

// resolveTemplate takes the running nodegroup, if there is one.
func (n *nodegroupPass) resolveTemplate(ctx context.Context, plan *blueprint, found foundNodegroups, running *member) {
	spec := &n.pool.Spec
	if spec.AWSLaunchTemplate == nil {
		n.dropCondition(v1beta2.LaunchTemplateReadyCondition)
		return
	}
	plan.wish = n.wish(found)
	wish, settings := plan.wish, spec.AWSLaunchTemplate
	wish.vpcID = plan.where.vpcID()
	wish.bootstrap, plan.templateErr = n.readBootstrapData(ctx)

	namesImage := settings.AMI != v1beta2.AMIReference{} || settings.ImageLookupFormat+settings.ImageLookupOrg+settings.ImageLookupBaseOS != ""
	// Bootstrap data joins a node by itself, which EKS's own would repeat, unless amiType asks for that.
	joinsItself := len(wish.bootstrap.data) > 0 && spec.AMIType == ""
	if !namesImage && !joinsItself && spec.AMIType != customAMI && (running == nil || running.AMIType != customAMI) {
		wish.eksRootDevice = "/dev/xvda"
		if strings.HasPrefix(string(spec.AMIType), "WINDOWS") {
			wish.eksRootDevice = "/dev/sda1"
		}
	}
	if plan.templateErr = cmp.Or(plan.templateErr, checkEnclaves(settings, plan.where.Subnets)); plan.templateErr != nil {
		n.report(v1beta2.LaunchTemplateReadyCondition, plan.templateErr)
		return
	}
	plan.template, plan.templateErr = n.ensureTemplate(ctx, wish)
}

func (n *nodegroupPass) wish(found foundNodegroups) *templateWish {
	settings := cmp.Or(n.pool.Spec.AWSLaunchTemplate, &v1beta2.AWSLaunchTemplate{})
	wish := &templateWish{settings: settings, capaName: n.infra.name + "-" + n.pool.Name, mayAdopt: len(found.taken) == 0, instanceType: settings.InstanceType}
	if len(found.own) > 0 {
		wish.inUse = found.own[0].TemplateID
	}
	return wish
}

func (n *nodegroupPass) prune(ctx context.Context, plan blueprint, current *member) error {
	return n.pruneVersions(ctx, plan.wish, plan.template, []int64{versionNumber(current.TemplateVersion)}, func() ([]int64, error) {
		now, err := n.rereadNodegroup(ctx, current)
		if err != nil || now.Status != eks.Active {
			return nil, cmp.Or(err, errAgain)
		}
		return []int64{versionNumber(now.TemplateVersion)}, nil
	})
}

// health puts EKS's view of a nodegroup in its words.
func health(nodegroup *member) error {
	switch {
	case nodegroup.Status == eks.Creating:
		return waiting(v1beta2.CreatingReason, "EKS is creating nodegroup %s", nodegroup.Name)
	case nodegroup.Status == eks.CreateFailed:
		return blocked(v1beta2.CreateFailedReason, "EKS could not create nodegroup %s: %s. Remove the cause and delete the nodegroup in EKS; Berth then makes it again",
			nodegroup.Name, inWords(nodegroup.Issues))
	case nodegroup.Status == eks.Degraded || len(nodegroup.Issues) > 0:
		return blocked(v1beta2.UnhealthyReason, "EKS finds nodegroup %s unhealthy: %s. It recovers once the cause is removed", nodegroup.Name, inWords(nodegroup.Issues))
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
