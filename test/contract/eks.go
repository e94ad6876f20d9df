package contract

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) nodegroup() *types.Nodegroup {
	return ok(w.eks.DescribeNodegroup(w.ctx, &eks.DescribeNodegroupInput{ClusterName: w.cluster, NodegroupName: &w.name})).Nodegroup
}

func (w *world) createActiveNodegroup(in *eks.CreateNodegroupInput) {
	ok(w.eks.CreateNodegroup(w.ctx, in))
	w.awaitActive()
}

func (w *world) awaitActive() {
	await(w, "a nodegroup at rest", func() bool {
		return !slices.Contains([]types.NodegroupStatus{"CREATING", "UPDATING"}, w.nodegroup().Status)
	}, true)
	if n := w.nodegroup(); n.Status != types.NodegroupStatusActive {
		issues := each(n.Health.Issues, func(i types.Issue) string { return string(i.Code) + ": " + *i.Message })
		panic(failure{fmt.Errorf("the nodegroup is %s: %s", n.Status, issues)})
	}
}

func (w *world) updateNodegroup(in eks.UpdateNodegroupVersionInput) string {
	in.ClusterName, in.NodegroupName = w.cluster, &w.name
	return code(w.eks.UpdateNodegroupVersion(w.ctx, &in))
}

func nodegroupLifecycle(w *world) {
	cluster := w.cluster
	w.createActiveNodegroup(w.nodegroupInput())
	equal(w, "a name in use", code(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput())), "ResourceInUseException")
	equal(w, "listed", slices.Contains(ok(w.eks.ListNodegroups(w.ctx, &eks.ListNodegroupsInput{ClusterName: cluster})).Nodegroups, w.name), true)
	n := w.nodegroup()
	equal(w, "subnets", sorted(n.Subnets), sorted(awsfake.SubnetIDs(w.network.Private...)))
	equal(w, "default types", n.InstanceTypes, []string{"t3.medium"})
	equal(w, "default disk", *n.DiskSize, 20)

	ok(w.eks.UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: cluster, NodegroupName: &w.name,
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: new(int32(1)), MaxSize: new(int32(5)), DesiredSize: new(int32(4))},
		Labels:        &types.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"gpu": "no"}, RemoveLabels: []string{"tier"}},
	}))
	await(w, "size", func() int32 { return *w.nodegroup().ScalingConfig.DesiredSize }, 4)
	w.awaitActive()
	equal(w, "labels", w.nodegroup().Labels, map[string]string{"gpu": "no"})

	ok(w.eks.DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: cluster, NodegroupName: &w.name}))
	await(w, "the deletion", func() string {
		return code(w.eks.DescribeNodegroup(w.ctx, &eks.DescribeNodegroupInput{ClusterName: cluster, NodegroupName: &w.name}))
	}, "ResourceNotFoundException")
}

func nodegroupRefusals(w *world) {
	version := ok(w.eks.DescribeCluster(w.ctx, &eks.DescribeClusterInput{Name: w.nodegroupInput().ClusterName})).Cluster.Version
	withImage := &types.LaunchTemplateSpecification{Id: w.createTemplate()}
	for name, edit := range map[string]func(*eks.CreateNodegroupInput){
		"one size of three": func(in *eks.CreateNodegroupInput) {
			in.ScalingConfig = &types.NodegroupScalingConfig{MaxSize: new(int32(3))}
		},
		"another version":      func(in *eks.CreateNodegroupInput) { in.Version = new("1.28") },
		"AL2 after its end":    func(in *eks.CreateNodegroupInput) { in.AmiType = "AL2_x86_64" },
		"wrong architecture":   func(in *eks.CreateNodegroupInput) { in.InstanceTypes = []string{"m6g.large"} },
		"unknown subnet":       func(in *eks.CreateNodegroupInput) { in.Subnets = []string{noSubnet} },
		"unknown role":         func(in *eks.CreateNodegroupInput) { in.NodeRole = new(w.target.NodeRole + "x") },
		"dot in the name":      func(in *eks.CreateNodegroupInput) { in.NodegroupName = new(w.name + ".b") },
		"disk with a template": func(in *eks.CreateNodegroupInput) { in.LaunchTemplate, in.DiskSize = withImage, new(int32(50)) },
		"version with an AMI":  func(in *eks.CreateNodegroupInput) { in.LaunchTemplate, in.Version = withImage, version },
	} {
		in := w.nodegroupInput()
		edit(in)
		equal(w, name, code(w.eks.CreateNodegroup(w.ctx, in)), "InvalidParameterException")
	}
}

func nodegroupTags(w *world) {
	arn := ok(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput())).Nodegroup.NodegroupArn
	ok(w.eks.TagResource(w.ctx, &eks.TagResourceInput{ResourceArn: arn, Tags: map[string]string{"a/b": "1", "c": "2"}}))
	ok(w.eks.UntagResource(w.ctx, &eks.UntagResourceInput{ResourceArn: arn, TagKeys: []string{"team", "a/b"}}))
	equal(w, "tags", withoutRunTag(w.nodegroup().Tags), map[string]string{"c": "2"})
}
