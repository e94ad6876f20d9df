package transfer

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

func (v *review) reviewNodegroup(ctx context.Context) error {
	if types := v.Nodegroup.Spec.InstanceTypes; len(types) > 0 {
		v.refuse(keepWithBerth, "it relies on instanceTypes. If CAPA ever built its nodegroup again, that would have EKS's default type in place of %s", strings.Join(types, ", "))
	}
	nodegroup, err := v.findNodegroup(ctx)
	if nodegroup == nil {
		return err
	}
	spec := &v.Nodegroup.Spec
	if nodegroup.Status != eks.Active {
		v.refuse("wait until it is ACTIVE", "its nodegroup is %s", nodegroup.Status)
	}
	if scaling := spec.Scaling; scaling != nil && (scaling.MinSize == nil || scaling.MaxSize == nil) {
		v.scaling = &infrav1.Scaling{MinSize: cmp.Or(scaling.MinSize, &nodegroup.Min), MaxSize: cmp.Or(scaling.MaxSize, &nodegroup.Max)}
		v.warn("CAPA crashes unless spec.scaling has both bounds. Releasing sets them to %d and %d", *v.scaling.MinSize, *v.scaling.MaxSize)
	}
	asked, askedErr := version.ParseGeneric(v.templateField("version"))
	running, runningErr := version.ParseGeneric(nodegroup.Version)
	if cmp.Or(askedErr, runningErr) == nil && running.LessThan(version.MajorMinor(asked.Major(), asked.Minor())) {
		v.refuse("let Berth finish the upgrade, or set the MachinePool's version back", "CAPA would upgrade it from Kubernetes %s, which replaces every node", nodegroup.Version)
	}
	if spec.AMIVersion != "" && spec.AMIVersion != nodegroup.AMIVersion {
		v.refuse("let Berth finish the upgrade, or set amiVersion back", "CAPA would change its release from %s to %s, which replaces every node", nodegroup.AMIVersion, spec.AMIVersion)
	}
	if err := v.reviewNodegroupHooks(ctx, nodegroup); err != nil {
		return err
	}
	if spec.AWSLaunchTemplate == nil {
		v.repairStatus("launchTemplateVersion", "")
		return nil
	}
	return v.reviewNodegroupTemplate(ctx, nodegroup)
}

// findNodegroup returns nil, with a finding, unless CAPA would find the pool's one nodegroup.
func (v *review) findNodegroup(ctx context.Context) (*eks.Nodegroup, error) {
	if v.owner.EKSCluster == "" {
		v.warn("its cluster is not on EKS, so neither controller can build it")
		return nil, nil
	}
	name := cmp.Or(v.Nodegroup.Spec.EKSNodegroupName, v.owner.DefaultNodegroupName())
	for _, other := range []string{v.owner.NodegroupNames(name)[1], v.Nodegroup.Status.NodegroupName} {
		if other == "" || other == name {
			continue
		}
		nodegroup, err := eks.Read(ctx, v.aws.EKS, v.owner.EKSCluster, other)
		if err != nil {
			return nil, err
		}
		if nodegroup != nil && v.owner.Claim(nodegroup.Tags) == ownership.Owned {
			v.refuse("wait if it is moving, since each move swaps the two names. Otherwise "+keepWithBerth,
				"it has a nodegroup called %s. CAPA knows only %s, and would leave the other running", other, name)
			return nil, nil
		}
	}
	switch nodegroup, err := eks.Read(ctx, v.aws.EKS, v.owner.EKSCluster, name); {
	case err != nil:
		return nil, err
	case nodegroup == nil:
		v.reviewAbsent("nodegroup", name, &v.Nodegroup.Status.PoolStatus)
	case v.owner.Claim(nodegroup.Tags) == ownership.Foreign:
		v.refuse(checkAccount, "the nodegroup %s is not this pool's, and CAPA may take it", name)
	default:
		return nodegroup, nil
	}
	return nil, nil
}

func (v *review) reviewNodegroupTemplate(ctx context.Context, nodegroup *eks.Nodegroup) error {
	latest, err := v.readTemplate(ctx, v.Cluster.ControlPlaneName+"-"+v.Name, nodegroup.TemplateID)
	if latest == nil {
		return err
	}
	// CAPA upgrades a nodegroup to the version in the status, and puts each new version there.
	v.repairStatus("launchTemplateID", nodegroup.TemplateID)
	v.repairStatus("launchTemplateVersion", nodegroup.TemplateVersion)
	v.repairAppliedTags(v.Nodegroup.Spec.AdditionalTags)
	if number := strconv.FormatInt(aws.ToInt64(latest.VersionNumber), 10); number != nodegroup.TemplateVersion {
		v.warn("its nodes run version %s of the launch template. What version %s changed reaches them with the next edit", nodegroup.TemplateVersion, number)
	}
	differing, err := v.differences(ctx, v.Nodegroup.Spec.AWSLaunchTemplate, latest)
	if !holdsBootstrapData(latest.LaunchTemplateData) {
		differing = append(differing, "user data")
	}
	if len(differing) > 0 {
		v.refuse(remedyFor(differing, latest)+keepWithBerth,
			"CAPA would replace every node, because it wants another %s than the launch template has", strings.Join(differing, ", "))
	}
	return err
}
