package contract

import (
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) nodegroup() *types.Nodegroup {
	return ok(w.eks.DescribeNodegroup(w.ctx, &eks.DescribeNodegroupInput{ClusterName: new(eksCluster), NodegroupName: &w.name})).Nodegroup
}

func nodegroupLifecycle(w *world) {
	cluster := new(eksCluster)
	equal(w, "the cluster's version", *ok(w.eks.DescribeCluster(w.ctx, &eks.DescribeClusterInput{Name: cluster})).Cluster.Version, "1.33")
	ok(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput()))
	equal(w, "a name in use", code(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput())), "ResourceInUseException")
	equal(w, "names", ok(w.eks.ListNodegroups(w.ctx, &eks.ListNodegroupsInput{ClusterName: cluster})).Nodegroups, []string{w.name})
	n := w.nodegroup()
	equal(w, "status", n.Status, "ACTIVE")
	equal(w, "subnets", n.Subnets, awsfake.SubnetIDs(w.network.Private...))
	equal(w, "default types", n.InstanceTypes, []string{"t3.medium"})
	equal(w, "default disk", *n.DiskSize, 20)

	ok(w.eks.UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: cluster, NodegroupName: &w.name,
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: new(int32(1)), MaxSize: new(int32(5)), DesiredSize: new(int32(4))},
		Labels:        &types.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"gpu": "no"}, RemoveLabels: []string{"tier"}},
	}))
	equal(w, "size", *w.nodegroup().ScalingConfig.DesiredSize, 4)
	equal(w, "labels", w.nodegroup().Labels, map[string]string{"gpu": "no"})

	ok(w.eks.DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: cluster, NodegroupName: &w.name}))
	equal(w, "once deleted", code(w.eks.DescribeNodegroup(w.ctx, &eks.DescribeNodegroupInput{ClusterName: cluster, NodegroupName: &w.name})), "ResourceNotFoundException")
}

func nodegroupRefusals(w *world) {
	withImage := &types.LaunchTemplateSpecification{Id: w.createTemplate()}
	for name, edit := range map[string]func(*eks.CreateNodegroupInput){
		"one size of three": func(in *eks.CreateNodegroupInput) {
			in.ScalingConfig = &types.NodegroupScalingConfig{MaxSize: new(int32(3))}
		},
		"another version":      func(in *eks.CreateNodegroupInput) { in.Version = new("1.32") },
		"AL2 after its end":    func(in *eks.CreateNodegroupInput) { in.AmiType = "AL2_x86_64" },
		"wrong architecture":   func(in *eks.CreateNodegroupInput) { in.InstanceTypes = []string{"m6g.large"} },
		"unknown subnet":       func(in *eks.CreateNodegroupInput) { in.Subnets = []string{"subnet-0123"} },
		"unknown role":         func(in *eks.CreateNodegroupInput) { in.NodeRole = new(w.nodeRole + "x") },
		"dot in the name":      func(in *eks.CreateNodegroupInput) { in.NodegroupName = new("a.b") },
		"disk with a template": func(in *eks.CreateNodegroupInput) { in.LaunchTemplate, in.DiskSize = withImage, new(int32(50)) },
		"version with an AMI":  func(in *eks.CreateNodegroupInput) { in.LaunchTemplate, in.Version = withImage, new("1.33") },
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
	equal(w, "tags", w.nodegroup().Tags, map[string]string{"c": "2"})
}
