package decide

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

func (d *decision) createNodegroup() *pool.Obstacle {
	name, cluster := d.seen.Names[0], &d.want.Cluster
	if slices.Contains(d.seen.Taken, name) {
		return pool.Refuse(v1beta2.NotOwnedReason, "Nodegroup %s exists and is not this pool's. Set another eksNodegroupName or, if CAPA made it for this pool, annotate the pool with %s=%s",
			name, v1beta2.OriginAnnotation, v1beta2.OriginCAPA)
	}
	if !cluster.Status.Ready || cluster.NotReady() != nil {
		return pool.Wait(v1beta2.WaitingForClusterReason, "%s %s is not ready yet", cluster.Kind, cluster.Name)
	}
	b := blueprint{where: d.place(nil)}
	size, sizeObstacle := d.wantedSize(nil)
	if obstacle := cmp.Or(b.where.obstacle, sizeObstacle, checkTags(d.want)); obstacle != nil {
		return obstacle
	}
	d.noteDefaults(d.want.RoleName())
	roleObstacle := d.role()
	if d.report(v1beta2.IAMNodegroupRolesReadyCondition, roleObstacle); roleObstacle != nil {
		return roleObstacle
	}
	if d.resolveTemplate(&b, nil); b.templateObstacle != nil {
		return b.templateObstacle
	}
	want, obstacle := d.nodegroupFor(b, name, b.where.subnetIDs, size, &eks.Nodegroup{Fixed: eks.Fixed{RoleARN: d.seen.Role.Value.ARN}})
	if obstacle != nil {
		return obstacle
	}
	d.applied.Subnets, d.applied.Predecessor, d.applied.Surge = d.subnetRequest(), pool.Predecessor{}, pool.Surge{}
	if d.plan.Quiet = len(d.plan.Actions) > 0; !d.plan.Quiet {
		d.plan.Report.NodegroupName = name
		d.do(pool.Action{Operation: pool.CreateNodegroup{Nodegroup: want}, Summary: "Create nodegroup " + name, Cause: sizeCause(autoscaling.Size{}, size)})
	}
	return pool.Wait(v1beta2.CreatingReason, "EKS is creating nodegroup %s", name)
}

// nodegroupFor describes a nodegroup to create. It takes its role, and what the spec leaves open, from its predecessor.
func (d *decision) nodegroupFor(b blueprint, name string, subnetIDs []string, size autoscaling.Size, predecessor *eks.Nodegroup) (*eks.Nodegroup, *pool.Obstacle) {
	spec := d.want.Nodegroup
	access, accessObstacle := d.remoteAccess()
	want := &eks.Nodegroup{
		Cluster: d.want.Owner.EKSCluster, Name: name, Config: eks.ConfigFor(spec, eks.Size(size)), Tags: d.want.Owner.NodegroupTags(d.want.Tags),
		Fixed: eks.Fixed{SubnetIDs: subnetIDs, RoleARN: predecessor.RoleARN, Spot: spec.CapacityType == v1beta2.CapacityTypeSpot, DiskSize: spec.DiskSize, RemoteAccess: access},
	}
	if predecessor.Name != "" {
		want.Tags[pool.GenerationTag] = strconv.FormatInt(pool.Number(predecessor.Tags[pool.GenerationTag])+1, 10)
	}
	if want.InstanceTypes = spec.InstanceTypes; spec.InstanceType != "" {
		want.InstanceTypes = []string{spec.InstanceType}
	}
	if b.template != nil {
		want.TemplateID, want.TemplateVersion = b.template.ID, strconv.FormatInt(b.template.wanted, 10)
	}
	if !d.want.NamesImage(&d.seen.Resources) {
		want.AMIType, want.AMIVersion = cmp.Or(string(spec.AMIType), predecessor.AMIType, d.defaultAMIType()), spec.AMIVersion
	}
	return want, cmp.Or(accessObstacle, checkTags(d.want), checkVersion(d.want), d.checkInstanceTypes(), d.checkAMI(want))
}

// defaultAMIType is of Amazon Linux 2023, which exists for every version that EKS still runs.
func (d *decision) defaultAMIType() string {
	architecture, hardware := pool.Intel, d.seen.Hardware.Value[d.want.InstanceType()]
	if d.seen.Architecture(d.want.InstanceType()) == pool.ARM {
		architecture = "ARM_64"
	}
	switch {
	case hardware.NVIDIAGPUs > 0:
		return "AL2023_" + architecture + "_NVIDIA"
	case hardware.NeuronDevices > 0:
		return "AL2023_x86_64_NEURON"
	}
	return "AL2023_" + architecture + "_STANDARD"
}

// checkAMI is for a new nodegroup, which EKS makes only at the cluster's version.
func (d *decision) checkAMI(want *eks.Nodegroup) *pool.Obstacle {
	first := d.want.InstanceType()
	for _, instanceType := range setOf(d.want.Nodegroup.InstanceTypes, []string{first}) {
		if first != "" && d.seen.Architecture(instanceType) != d.seen.Architecture(first) {
			return pool.Refuse(v1beta2.InvalidSpecReason, "The instance types %s and %s are of different architectures, and a nodegroup has one image. Make a pool for each", first, instanceType)
		}
		if want.AMIType != "" && strings.Contains(want.AMIType, "ARM_64") != (d.seen.Architecture(instanceType) == pool.ARM) {
			return pool.Refuse(v1beta2.InvalidSpecReason, "amiType %s and instance type %s are of different architectures. Change one of them", want.AMIType, instanceType)
		}
	}
	return checkRelease(want.AMIType, want.AMIVersion, d.want.Cluster.ControlPlaneVersion)
}

// checkRelease says why EKS has no image of that type and release for a Kubernetes version.
func checkRelease(amiType, amiVersion, kubernetes string) *pool.Obstacle {
	minor := pool.MinorOf(kubernetes)
	if minor == nil {
		return nil
	}
	if strings.HasPrefix(amiType, "AL2_") && minor.GreaterThan(pool.LastVersionWithAL2) {
		return pool.Refuse(v1beta2.InvalidSpecReason, "EKS has no image of type %s for Kubernetes %s. Make a pool with an amiType of AL2023 or Bottlerocket", amiType, minor)
	}
	// Bottlerocket's releases are numbered apart from Kubernetes.
	if release := pool.MinorOf(amiVersion); release != nil && !strings.HasPrefix(amiType, "BOTTLEROCKET") && !release.EqualTo(minor) {
		return pool.Refuse(v1beta2.InvalidSpecReason, "amiVersion %s is not for Kubernetes %s, which the nodegroup would run. Update it or remove it", amiVersion, minor)
	}
	return nil
}

// remoteAccess waits for the cluster's security groups, since EKS can never change it.
func (d *decision) remoteAccess() (*eks.RemoteAccess, *pool.Obstacle) {
	spec, cluster := d.want.Nodegroup.RemoteAccess, &d.want.Cluster
	if spec == nil {
		return nil, nil
	}
	access := &eks.RemoteAccess{KeyName: ptr.Deref(spec.SSHKeyName, cluster.Spec.SSHKeyName)}
	if access.KeyName == "" {
		return nil, pool.Refuse(v1beta2.InvalidSpecReason, "remoteAccess needs an sshKeyName, here or in the control plane")
	}
	if spec.Public {
		return access, nil
	}
	access.SourceGroups = spec.SourceSecurityGroups
	for _, role := range []capa.SecurityGroupRole{capa.SecurityGroupCluster, capa.SecurityGroupBastion} {
		if role == capa.SecurityGroupBastion && !cluster.Spec.Bastion.Enabled {
			continue
		}
		if cluster.SecurityGroup(role) == "" {
			return nil, pool.Wait(v1beta2.WaitingForClusterReason, "%s %s does not list its %s security group yet, which remoteAccess needs", cluster.Kind, cluster.Name, role)
		}
		access.SourceGroups = setOf(access.SourceGroups, []string{cluster.SecurityGroup(role)})
	}
	return access, nil
}

// fixedDifferences lists what the spec asks for and EKS cannot change, subnets aside.
func (d *decision) fixedDifferences(b blueprint, have *pool.Nodegroup) []pool.Cause {
	spec := d.want.Nodegroup
	var causes []pool.Cause
	compare := func(field, old, next string) {
		if next != "" && next != old {
			causes = append(causes, pool.Cause{Field: field, Old: old, New: next})
		}
	}
	if !slices.Contains(d.seen.Names[:], spec.EKSNodegroupName) {
		compare("eksNodegroupName", have.Name, spec.EKSNodegroupName)
	}
	compare("roleName", path.Base(have.RoleARN), spec.RoleName)
	compare("instanceType", strings.Join(have.InstanceTypes, ", "), spec.InstanceType)
	compare("instanceTypes", strings.Join(have.InstanceTypes, ", "), strings.Join(spec.InstanceTypes, ", "))
	if !d.want.NamesImage(&d.seen.Resources) {
		compare("amiType", have.AMIType, string(spec.AMIType))
	}
	market := map[bool]string{true: string(v1beta2.CapacityTypeSpot), false: string(v1beta2.CapacityTypeOnDemand)}
	compare("capacityType", market[have.Spot], market[spec.CapacityType == v1beta2.CapacityTypeSpot])
	if spec.DiskSize != 0 {
		compare("diskSize", describeSize(have.DiskSize), describeSize(spec.DiskSize))
	}
	if access, obstacle := d.remoteAccess(); obstacle == nil {
		compare("remoteAccess", describeAccess(have.RemoteAccess), describeAccess(access))
	}
	if d.want.Template == nil && have.TemplateID != "" {
		compare("launch template", have.TemplateID, "none")
	} else if b.template != nil && !d.lostTemplate(have) {
		compare("launch template", have.TemplateID, cmp.Or(b.template.ID, b.template.Name))
	}
	return causes
}

func describeSize(gibibytes int32) string {
	if gibibytes == 0 {
		return ""
	}
	return fmt.Sprint(gibibytes)
}

func describeAccess(access *eks.RemoteAccess) string {
	if access == nil || access.KeyName == "" && len(access.SourceGroups) == 0 {
		return "none"
	}
	return strings.Join(append([]string{access.KeyName}, access.SourceGroups...), ", ")
}

func (d *decision) checkFixed(b blueprint, have *pool.Nodegroup) *pool.Obstacle {
	if causes := d.fixedDifferences(b, have); len(causes) > 0 && len(d.seen.Nodegroups) == 1 {
		fields := make([]string, len(causes))
		for i, cause := range causes {
			fields[i] = fmt.Sprintf("%s (%s -> %s)", cause.Field, cmp.Or(cause.Old, "unset"), cause.New)
		}
		return pool.Refuse(v1beta2.ImmutableFieldChangedReason,
			"Nodegroup %s differs from the pool in %s, which EKS cannot change. Undo the edit, make a new pool, or delete the nodegroup in EKS for Berth to make it again",
			have.Name, strings.Join(fields, ", "))
	}
	if d.want.Nodegroup.AMIVersion != "" && d.want.NamesImage(&d.seen.Resources) {
		return pool.Refuse(v1beta2.InvalidSpecReason, "amiVersion cannot apply, since the launch template names the image; remove it")
	}
	return nil
}

// retryCreation deletes an empty nodegroup that failed, if the pool now asks for another, and says whether it does.
func (d *decision) retryCreation(b blueprint, failed *pool.Nodegroup) bool {
	size, sizeObstacle := d.nodegroupSize(failed)
	if b.where.obstacle != nil || !b.ready() || sizeObstacle != nil {
		return false
	}
	causes := d.fixedDifferences(b, failed)
	if b.where.differsFrom(failed.SubnetIDs) {
		causes = append(causes, subnetCause(failed.SubnetIDs, b.where.subnetIDs))
	}
	if release, cause := d.wantedRelease(b, failed); release != (eks.Release{}) {
		causes = append(causes, cause)
	}
	if config := eks.ConfigFor(d.want.Nodegroup, eks.Size(size)); !failed.Equal(config) {
		causes = append(causes, configCause(failed.Config, config))
	}
	if len(causes) > 0 {
		d.do(pool.Action{Operation: pool.DeleteNodegroup{Nodegroup: failed.Nodegroup}, Summary: "Delete the failed nodegroup " + failed.Name, Cause: causes[0]})
	}
	return len(causes) > 0
}
