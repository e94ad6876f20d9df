package awsfake

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// The tags that EKS puts on what it makes for a nodegroup.
const (
	clusterTag   = "eks:cluster-name"
	nodegroupTag = "eks:nodegroup-name"
)

// nodegroup is an EKS managed nodegroup. Its sizes are kept in its Auto Scaling group.
type nodegroup struct {
	types.Nodegroup
	// GroupName names both the group and the launch template that EKS made.
	GroupName string
	// Due is when the creation, update or deletion in progress ends.
	Due           time.Time
	CreateFailure *types.Issue
	Updates       []*nodegroupUpdate // oldest first
	// StaleSize is the desiredSize that EKS reports until StaleUntil.
	StaleSize  int32
	StaleUntil time.Time
}

var eksPaging = paging{1, 100, 100, "InvalidParameterException"}

func eksNotFound(format string, args ...any) *Error {
	return refuseWith(http.StatusNotFound, "ResourceNotFoundException", format, args...)
}

func eksInUse(format string, args ...any) *Error {
	return refuseWith(http.StatusConflict, "ResourceInUseException", format, args...)
}

func (r *Region) cluster(name *string) (*types.Cluster, *Error) {
	if cluster := r.clusters[val(name)]; cluster != nil {
		return cluster, nil
	}
	return nil, eksNotFound("No cluster found for name: %s.", val(name))
}

func (r *Region) nodegroupsOf(cluster *string) []*nodegroup {
	return kept(r.AllNodegroups, func(n *nodegroup) bool { return *n.ClusterName == val(cluster) })
}

func (r *Region) nodegroup(cluster, name *string) (*nodegroup, *Error) {
	if _, err := r.cluster(cluster); err != nil {
		return nil, err
	}
	if n := find(r.nodegroupsOf(cluster), func(n *nodegroup) bool { return *n.NodegroupName == val(name) }); n != nil {
		return n, nil
	}
	return nil, eksNotFound("No node group found for name: %s.", val(name))
}

func (r *Region) described(n *nodegroup) *types.Nodegroup {
	described := n.Nodegroup
	if g, missing := r.group(&n.GroupName); missing == nil && !g.deleting() {
		described.ScalingConfig = &types.NodegroupScalingConfig{MinSize: g.MinSize, MaxSize: g.MaxSize, DesiredSize: g.DesiredCapacity}
		if r.cloud.now().Before(n.StaleUntil) {
			described.ScalingConfig.DesiredSize = new(n.StaleSize)
		}
	}
	if n.Status != types.NodegroupStatusActive {
		return &described
	}
	if n.LaunchTemplate != nil && r.templateCalled(*n.LaunchTemplate.Id) == nil {
		described.Health = &types.NodegroupHealth{Issues: append(slices.Clone(n.Health.Issues), types.Issue{
			Code: types.NodegroupIssueCodeEc2LaunchTemplateNotFound, ResourceIds: []string{*n.LaunchTemplate.Id},
			Message: new("The Amazon EC2 Launch Template: " + *n.LaunchTemplate.Id + " was not found."),
		})}
	}
	if len(described.Health.Issues) > 0 {
		described.Status = types.NodegroupStatusDegraded
	}
	return &described
}

// lagDesiredSize keeps a group's nodegroup, if it has one, from seeing the next change of size for a while.
func (r *Region) lagDesiredSize(g *group) {
	if n := find(r.AllNodegroups, func(n *nodegroup) bool { return n.GroupName == *g.AutoScalingGroupName }); n != nil {
		n.StaleSize, n.StaleUntil = *r.described(n).ScalingConfig.DesiredSize, r.cloud.now().Add(r.cloud.options.Timing.DesiredSizeLag)
	}
}

func (r *Region) describeCluster(in *eks.DescribeClusterInput) (*eks.DescribeClusterOutput, *Error) {
	cluster, err := r.cluster(in.Name)
	return &eks.DescribeClusterOutput{Cluster: cluster}, err
}

func (r *Region) describeNodegroup(in *eks.DescribeNodegroupInput) (*eks.DescribeNodegroupOutput, *Error) {
	n, err := r.nodegroup(in.ClusterName, in.NodegroupName)
	if err != nil {
		return nil, err
	}
	return &eks.DescribeNodegroupOutput{Nodegroup: r.described(n)}, nil
}

func (r *Region) listNodegroups(in *eks.ListNodegroupsInput) (*eks.ListNodegroupsOutput, *Error) {
	if _, err := r.cluster(in.ClusterName); err != nil {
		return nil, err
	}
	name := func(n *nodegroup) string { return *n.NodegroupName }
	items, token, err := page(r.cloud, r.nodegroupsOf(in.ClusterName), name, eksPaging, in.MaxResults, in.NextToken)
	return &eks.ListNodegroupsOutput{Nodegroups: mapped(items, name), NextToken: token}, err
}

func (r *Region) deleteNodegroup(in *eks.DeleteNodegroupInput) (*eks.DeleteNodegroupOutput, *Error) {
	n, err := r.nodegroup(in.ClusterName, in.NodegroupName)
	if err != nil {
		return nil, err
	}
	if n.Status != types.NodegroupStatusDeleting {
		if u := n.activeUpdate(); u != nil {
			u.Status = types.UpdateStatusCancelled
		}
		takes := r.cloud.options.Timing.NodegroupDelete
		n.Status, n.Due = types.NodegroupStatusDeleting, r.cloud.now().Add(takes)
		if g, missing := r.group(&n.GroupName); missing == nil {
			r.startDeleting(g, takes)
		}
	}
	return &eks.DeleteNodegroupOutput{Nodegroup: r.described(n)}, nil
}

func (r *Region) stepNodegroup(n *nodegroup, t time.Time) {
	n.Due, n.ModifiedAt = time.Time{}, &t
	switch n.Status {
	case types.NodegroupStatusCreating:
		r.finishCreation(n)
	case types.NodegroupStatusUpdating:
		r.finishUpdate(n, t)
	default:
		r.AllNodegroups = without(r.AllNodegroups, n)
		r.AllTemplates = kept(r.AllTemplates, func(t *Template) bool { return *t.LaunchTemplateName != n.GroupName })
	}
}

func (r *Region) nodegroupByARN(arn *string) (*nodegroup, *Error) {
	if n := find(r.AllNodegroups, func(n *nodegroup) bool { return *n.NodegroupArn == val(arn) }); n != nil {
		return n, nil
	}
	return nil, refuseWith(http.StatusNotFound, "NotFoundException", "The resource %s was not found", val(arn))
}

func (r *Region) tagNodegroup(in *eks.TagResourceInput) (*eks.TagResourceOutput, *Error) {
	n, err := r.nodegroupByARN(in.ResourceArn)
	if err != nil {
		return nil, err
	}
	if len(in.Tags) == 0 {
		return nil, refuse("BadRequestException", "No tags were given")
	}
	tags, err := nodegroupTagRules.apply(n.Tags, in.Tags)
	if err == nil {
		n.Tags = tags
	}
	return &eks.TagResourceOutput{}, err
}

func (r *Region) untagNodegroup(in *eks.UntagResourceInput) (*eks.UntagResourceOutput, *Error) {
	n, err := r.nodegroupByARN(in.ResourceArn)
	if err != nil {
		return nil, err
	}
	if len(in.TagKeys) == 0 {
		return nil, refuse("BadRequestException", "No tag keys were given")
	}
	maps.DeleteFunc(n.Tags, func(key, _ string) bool { return slices.Contains(in.TagKeys, key) })
	return &eks.UntagResourceOutput{}, nil
}
