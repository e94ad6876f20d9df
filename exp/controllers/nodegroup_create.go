package controllers

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

const customAMI = "CUSTOM"

func (n *nodegroupPass) create(ctx context.Context, found foundNodegroups) error {
	name := found.names[0]
	if slices.Contains(found.taken, name) {
		return blocked(v1beta2.NotOwnedReason, "Nodegroup %s exists and is not this pool's. Set another eksNodegroupName or, if CAPA made it for this pool, annotate the pool with %s=%s",
			name, v1beta2.OriginAnnotation, v1beta2.OriginCAPA)
	}
	if !n.infra.Ready {
		return waiting(v1beta2.WaitingForClusterReason, "%s %s is not ready yet", n.infra.kind, n.infra.name)
	}
	plan := blueprint{where: n.placeNodegroup(ctx, nil)}
	size, sizeErr := n.wantedSize(nil)
	if err := cmp.Or(plan.where.err, sizeErr); err != nil {
		return err
	}
	n.writeDefaults(name, n.defaultRoleName())
	role, err := n.ensureRole(ctx)
	if n.report(v1beta2.IAMNodegroupRolesReadyCondition, err); err != nil {
		return err
	}
	if n.resolveTemplate(ctx, &plan, found, nil); plan.templateErr != nil {
		return plan.templateErr
	}
	if err := n.launch(ctx, plan, name, size, &eks.Nodegroup{Fixed: eks.Fixed{RoleARN: role.ARN}}); err != nil {
		return err
	}
	n.pool.Status.NodegroupName = name
	return waiting(v1beta2.CreatingReason, "EKS is creating nodegroup %s", name)
}

// launch creates a nodegroup. It takes its role, and what the spec leaves open, from its predecessor.
func (n *nodegroupPass) launch(ctx context.Context, plan blueprint, name string, size eks.Size, predecessor *eks.Nodegroup) error {
	spec := &n.pool.Spec
	want := &eks.Nodegroup{
		Cluster: n.owner.EKSCluster, Name: name, Config: eks.ConfigFor(spec, size), Tags: n.owner.NodegroupTags(n.additionalTags()),
		Fixed: eks.Fixed{
			SubnetIDs: plan.where.subnetIDs, RoleARN: predecessor.RoleARN, Spot: spec.CapacityType == v1beta2.CapacityTypeSpot,
			DiskSize: spec.DiskSize, RemoteAccess: n.remoteAccess(),
		},
	}
	if predecessor.Name != "" {
		want.Tags[generationTag] = strconv.FormatInt(generationOf(predecessor)+1, 10)
	}
	instanceType := spec.InstanceType
	if instanceType != "" {
		want.InstanceTypes = []string{instanceType}
	}
	if plan.template != nil {
		instanceType = spec.AWSLaunchTemplate.InstanceType
		want.TemplateID, want.TemplateVersion = plan.template.ID, strconv.FormatInt(plan.template.wanted, 10)
	}
	if !plan.hasOwnImage() {
		want.AMIType, want.AMIVersion = cmp.Or(string(spec.AMIType), predecessor.AMIType), spec.AMIVersion
	}
	if !plan.hasOwnImage() && want.AMIType == "" {
		hardware, err := n.hardwareOf(ctx, instanceType)
		if err != nil {
			return err
		}
		want.AMIType = defaultAMIType(hardware)
	}
	if access := want.RemoteAccess; access != nil && (access.KeyName == "" || len(access.SourceGroups) == 0 && !spec.RemoteAccess.Public) {
		return blocked(v1beta2.InvalidSpecReason, "remoteAccess needs an sshKeyName, here or in the control plane, and either public or a security group to allow")
	}
	if err := n.claim(ctx); err != nil {
		return err
	}

	created, err := eks.Create(ctx, n.aws.EKS, want)
	if n.wrote(ctx, "Created nodegroup "+name, err) == nil {
		n.aws.PutNodegroup(ctx, created)
		return nil
	}
	n.aws.NodegroupChanged(want.Cluster, name)
	if awserr.Is(err, "ResourceInUseException") {
		return errAgain
	}
	return err
}

func (n *nodegroupPass) remoteAccess() *eks.RemoteAccess {
	spec := n.pool.Spec.RemoteAccess
	if spec == nil {
		return nil
	}
	access := &eks.RemoteAccess{KeyName: ptr.Deref(spec.SSHKeyName, n.infra.SSHKeyName)}
	if !spec.Public {
		groups := append(slices.Clone(spec.SourceSecurityGroups), n.infra.securityGroup(capa.SecurityGroupCluster))
		if n.infra.Bastion.Enabled {
			groups = append(groups, n.infra.securityGroup(capa.SecurityGroupBastion))
		}
		access.SourceGroups = without(slices.Compact(slices.Sorted(slices.Values(groups))), []string{""})
	}
	return access
}

// checkFixed reports what the spec asks for and EKS cannot change, subnets aside.
func (n *nodegroupPass) checkFixed(plan blueprint, found foundNodegroups, have *member) error {
	spec, access := &n.pool.Spec, n.remoteAccess()
	var fields []string
	differs := func(field string, different bool) {
		if different {
			fields = append(fields, field)
		}
	}
	differs("eksNodegroupName", !slices.Contains(found.names[:], spec.EKSNodegroupName))
	differs("roleName", spec.RoleName != path.Base(have.RoleARN))
	differs("instanceType", spec.InstanceType != "" && !slices.Equal(have.InstanceTypes, []string{spec.InstanceType}))
	differs("amiType", spec.AMIType != "" && !plan.hasOwnImage() && string(spec.AMIType) != have.AMIType)
	differs("capacityType", have.Spot != (spec.CapacityType == v1beta2.CapacityTypeSpot))
	differs("diskSize", spec.DiskSize != 0 && spec.DiskSize != have.DiskSize)
	differs("remoteAccess", access != nil && (have.RemoteAccess == nil || access.KeyName != have.RemoteAccess.KeyName ||
		!slices.Equal(access.SourceGroups, have.RemoteAccess.SourceGroups)) ||
		access == nil && have.RemoteAccess != nil && len(have.RemoteAccess.SourceGroups)+len(have.RemoteAccess.KeyName) > 0)
	differs("launch template", plan.wish == nil && have.TemplateID != "" || plan.template != nil && plan.template.ID != have.TemplateID)
	if len(fields) > 0 && len(found.own) == 1 {
		return blocked(v1beta2.ImmutableFieldChangedReason,
			"Nodegroup %s differs from the pool in %s, which EKS cannot change. Undo the edit, make a new pool, or delete the nodegroup in EKS for Berth to make it again",
			have.Name, strings.Join(fields, ", "))
	}
	if spec.AMIVersion != "" && plan.hasOwnImage() {
		return blocked(v1beta2.InvalidSpecReason, "amiVersion cannot apply, since the launch template names the image; remove it")
	}
	return nil
}
