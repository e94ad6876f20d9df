package controllers

import (
	"cmp"
	"context"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

const (
	// firstNameAnnotation keeps a nodegroup in sight when eksNodegroupName is edited or cleared.
	firstNameAnnotation = "berth.cluster.x-k8s.io/nodegroup"
	// generationTag counts a pool's moves, and so tells a successor from its predecessor.
	generationTag = "berth.cluster.x-k8s.io/generation"
)

// foundNodegroups is what EKS has under a pool's two names.
type foundNodegroups struct {
	names [2]string
	// own holds the older first.
	own []*member
	// taken lists the names that others have.
	taken []string
}

func generationOf(nodegroup *eks.Nodegroup) int64 {
	return versionNumber(nodegroup.Tags[generationTag])
}

func leaving(nodegroup *member) bool {
	return nodegroup.Status == eks.Deleting || nodegroup.Status == eks.DeleteFailed
}

// roles returns the nodegroup that serves the pool, and the one that is to take over, if any.
func (f foundNodegroups) roles() (current, successor *member) {
	switch {
	case len(f.own) == 1 || leaving(f.own[1]):
		return f.own[0], nil
	case leaving(f.own[0]):
		return f.own[1], nil
	}
	return f.own[0], f.own[1]
}

// findNodegroups looks under the name that the pool last used, and only then under the one it asks for.
func (n *nodegroupPass) findNodegroups(ctx context.Context) (foundNodegroups, error) {
	last := n.pool.Annotations[firstNameAnnotation]
	wanted := cmp.Or(n.pool.Spec.EKSNodegroupName, last)
	if usual := n.owner.NodegroupNames(n.owner.DefaultNodegroupName()); wanted == "" && n.pool.Status.NodegroupName != usual[1] {
		wanted = n.pool.Status.NodegroupName
	}
	wanted = cmp.Or(wanted, n.owner.DefaultNodegroupName())
	if last != "" && last != wanted {
		if found, err := n.findUnder(ctx, last); err != nil || len(found.own) > 0 {
			return found, err
		}
	}
	return n.findUnder(ctx, wanted)
}

func (n *nodegroupPass) findUnder(ctx context.Context, firstName string) (foundNodegroups, error) {
	found := foundNodegroups{names: n.owner.NodegroupNames(firstName)}
	for _, name := range found.names {
		nodegroup, err := n.aws.Nodegroup(ctx, n.owner.EKSCluster, name)
		switch {
		case err != nil:
			return found, err
		case nodegroup == nil:
		case n.owner.Claim(nodegroup.Tags) == ownership.Foreign:
			found.taken = append(found.taken, name)
		default:
			groups, err := n.aws.Groups(ctx, nodegroup.GroupNames...)
			if err != nil {
				return found, err
			}
			found.own = append(found.own, &member{nodegroup, groups})
		}
	}
	slices.SortStableFunc(found.own, func(a, b *member) int { return cmp.Compare(generationOf(a.Nodegroup), generationOf(b.Nodegroup)) })
	return found, nil
}

// ensureTags also adopts the nodegroup. EKS does not pass tags on, so its groups get them for their instances.
func (n *nodegroupPass) ensureTags(ctx context.Context, nodegroup *member) error {
	additional := n.additionalTags()
	err := n.tagNodegroup(ctx, nodegroup, ownership.DiffTags(nodegroup.Tags, n.owner.NodegroupTags(additional), n.managedTags()))
	for _, group := range nodegroup.groups {
		if err == nil && group.Status == "" {
			err = n.tagGroup(ctx, group, ownership.DiffTags(group.Tags, additional, n.managedTags()), true)
		}
	}
	return err
}

func (n *nodegroupPass) tagNodegroup(ctx context.Context, nodegroup *member, changes ownership.TagChanges) error {
	if changes.Empty() {
		return nil
	}
	defer n.aws.NodegroupChanged(nodegroup.Cluster, nodegroup.Name)
	return n.wrote(ctx, "Tagged nodegroup "+nodegroup.Name, eks.ChangeTags(ctx, n.aws.EKS, nodegroup.Nodegroup, changes.Set, changes.Remove))
}

// rereadNodegroup asks EKS for a nodegroup, where the slow cycle is not recent enough.
func (n *nodegroupPass) rereadNodegroup(ctx context.Context, nodegroup *member) (*eks.Nodegroup, error) {
	n.aws.NodegroupChanged(nodegroup.Cluster, nodegroup.Name)
	now, err := n.aws.Nodegroup(ctx, nodegroup.Cluster, nodegroup.Name)
	if err == nil && (now == nil || now.ARN != nodegroup.ARN || n.owner.Claim(now.Tags) == ownership.Foreign) {
		return nil, errAgain
	}
	return now, err
}

func (n *nodegroupPass) remove(ctx context.Context, confirm bool) error {
	if !n.infra.isEKS() {
		return blocked(v1beta2.DeletionBlockedReason, "Cluster %s has no AWSManagedControlPlane to name the nodegroup's EKS cluster. Restore it, or delete the nodegroup yourself and remove the finalizer %s",
			n.owner.Cluster, n.kind.finalizer)
	}
	found, err := n.findNodegroups(ctx)
	if confirm && err == nil {
		for _, name := range found.names {
			n.aws.NodegroupChanged(n.owner.EKSCluster, name)
		}
		found, err = n.findNodegroups(ctx)
	}
	if err != nil {
		return err
	}
	if len(found.own) > 0 {
		var results []error
		for _, nodegroup := range found.own {
			results = append(results, n.deleteNodegroup(ctx, nodegroup))
		}
		return n.firstOf(append(results, waiting(v1beta2.DeletingReason, "EKS is draining and deleting nodegroup %s", found.own[0].Name))...)
	}
	if err := n.removeTemplates(ctx, n.wish(found), confirm); err != nil {
		return err
	}
	return n.removeRole(ctx, confirm)
}

// deleteNodegroup asks again now and then if EKS failed to delete it.
func (n *nodegroupPass) deleteNodegroup(ctx context.Context, nodegroup *member) error {
	const pollsBetweenAttempts = 10
	if nodegroup.Status == eks.Deleting {
		return nil
	}
	if nodegroup.Status == eks.DeleteFailed && !n.lasted(deleteFailedTimer, pollsBetweenAttempts*n.PollInterval) {
		return blocked(v1beta2.DeletionBlockedReason, "EKS could not delete nodegroup %s: %s. Remove the cause; Berth keeps trying", nodegroup.Name, inWords(nodegroup.Issues))
	}
	now, err := n.rereadNodegroup(ctx, nodegroup)
	if err != nil || now.Status == eks.Deleting {
		return cmp.Or(err, errAgain)
	}
	if err := n.wrote(ctx, "Deleted nodegroup "+now.Name, eks.Delete(ctx, n.aws.EKS, now)); err != nil {
		n.aws.NodegroupChanged(now.Cluster, now.Name)
		return err
	}
	n.expect(ctx, now, eks.Deleting)
	return nil
}

// expect records the state that a call has put a nodegroup in, which a read may not show yet.
func (n *nodegroupPass) expect(ctx context.Context, nodegroup *eks.Nodegroup, status eks.Status) {
	next := *nodegroup
	next.Status = status
	n.aws.PutNodegroup(ctx, &next)
}
