package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

const (
	discoveryTag    = "k8s.io/cluster-autoscaler/"
	nodeTemplateTag = discoveryTag + "node-template/"
)

var taintEffects = map[v1beta2.TaintEffect]string{
	v1beta2.TaintNoSchedule: "NoSchedule", v1beta2.TaintNoExecute: "NoExecute", v1beta2.TaintPreferNoSchedule: "PreferNoSchedule",
}

// tagForAutoscaler keeps the tags that the cluster autoscaler's AWS provider reads.
func (d *decision) tagForAutoscaler() *pool.Obstacle {
	if !d.want.Spec.AutoscalerTags && len(d.applied.AutoscalerTags) == 0 {
		return nil
	}
	groups := d.seen.AllGroups()
	if d.want.Group != nil {
		groups = groups[:min(len(groups), 1)]
	}
	var obstacle *pool.Obstacle
	var ours []string
	for _, group := range groups {
		if group.Status != "" || d.want.Group != nil && group.Tags[ownership.OwnerTag] == "" {
			return nil
		}
		tags := d.autoscalerTags(group)
		changes := ownership.DiffTags(group.Tags, tags, without(d.applied.AutoscalerTags, slices.Collect(maps.Keys(d.want.Tags))))
		ours = setOf(ours, changes.Remove, slices.Collect(maps.Keys(tags)))
		if total := len(changes.AppliedTo(group.Tags)); total > mostTags {
			obstacle = pool.Refuse(v1beta2.InvalidSpecReason, "With autoscalerTags, group %s would have %d tags, and AWS allows %d. Remove some additionalTags or labels", group.Name, total, mostTags)
		} else if key := tooLong(tags); key != "" {
			obstacle = pool.Refuse(v1beta2.InvalidSpecReason, "The tag %s, for autoscalerTags, is too long for AWS. Shorten the label or taint", key)
		} else {
			d.changeGroupTags(group, changes, false)
		}
	}
	// A key is forgotten only when a read that lags could no longer hide it.
	if stale := len(without(d.applied.AutoscalerTags, ours)) > 0; stale && (len(groups) == 0 || !d.lasted("autoscaler tags", d.want.Settings.PollInterval)) {
		ours = setOf(ours, d.applied.AutoscalerTags)
	}
	d.applied.AutoscalerTags = ours
	return obstacle
}

// autoscalerTags leaves out those that additionalTags set.
func (d *decision) autoscalerTags(group *autoscaling.Group) map[string]string {
	tags := map[string]string{}
	if !d.want.Spec.AutoscalerTags {
		return tags
	}
	add := func(kind string, values map[string]string) {
		for key, value := range values {
			tags[nodeTemplateTag+kind+"/"+key] = value
		}
	}
	add("label", d.want.MachinePool.NodeLabels)
	add("taint", d.want.MachinePool.NodeTaints)
	for name, quantity := range d.plan.Report.Capacity {
		tags[nodeTemplateTag+"resources/"+string(name)] = quantity.String()
	}
	disk := ptr.Deref(ptr.Deref(d.want.Template, v1beta2.AWSLaunchTemplate{}).RootVolume, v1beta2.Volume{}).Size
	if spec := d.want.Nodegroup; spec != nil {
		add("label", spec.Labels)
		for _, taint := range spec.Taints {
			tags[nodeTemplateTag+"taint/"+taint.Key] = taint.Value + ":" + taintEffects[taint.Effect]
		}
		disk = cmp.Or(disk, int64(spec.DiskSize))
	} else {
		// EKS puts these on its own groups.
		tags[discoveryTag+"enabled"], tags[discoveryTag+cmp.Or(d.want.Owner.EKSCluster, d.want.Owner.Cluster)] = "true", "owned"
	}
	if disk > 0 {
		tags[nodeTemplateTag+"resources/ephemeral-storage"] = fmt.Sprint(disk, "Gi")
	}
	if len(group.Zones) == 1 {
		add("label", map[string]string{"topology.kubernetes.io/zone": group.Zones[0], "topology.ebs.csi.aws.com/zone": group.Zones[0]})
	}
	maps.DeleteFunc(tags, func(key, _ string) bool {
		_, users := d.want.Tags[key]
		return users
	})
	return tags
}
