package view

import (
	"context"
	"fmt"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
)

func nodegroupKey(cluster, name string) string { return cluster + "/" + name }

// Nodegroup returns a nodegroup, or nil. EKS cannot list them in bulk, so one at
// rest is read again when its Auto Scaling group comes, goes or is resized.
func (v *Visit) Nodegroup(ctx context.Context, cluster, name string) (*eks.Nodegroup, error) {
	epoch, err := v.nodegroupEpoch(ctx, cluster, name)
	if err != nil {
		return nil, err
	}
	client := v.EKS
	return v.account.nodegroups.get(ctx, v, nodegroupKey(cluster, name), epoch, func(ctx context.Context) (*eks.Nodegroup, error) {
		return eks.Read(ctx, client, cluster, name)
	})
}

// PutNodegroup records a nodegroup as a write left it.
func (v *Visit) PutNodegroup(ctx context.Context, nodegroup *eks.Nodegroup) {
	// Without its epoch, the nodegroup is merely read again sooner.
	epoch, _ := v.nodegroupEpoch(ctx, nodegroup.Cluster, nodegroup.Name)
	v.account.nodegroups.put(v, nodegroupKey(nodegroup.Cluster, nodegroup.Name), epoch, nodegroup)
}

// ExpectNoNodegroup spares the read of a name that was never read, and that no Auto Scaling group belongs to.
func (v *Visit) ExpectNoNodegroup(ctx context.Context, cluster, name string) {
	key := nodegroupKey(cluster, name)
	if epoch, err := v.nodegroupEpoch(ctx, cluster, name); err == nil && epoch == "" && !v.account.nodegroups.has(key) {
		v.account.nodegroups.put(v, key, "", nil)
	}
}

// NodegroupMayHaveChanged follows a write that failed. The nodegroup is read again, until reads can no longer lag behind that.
func (v *Visit) NodegroupMayHaveChanged(cluster, name string) {
	v.account.nodegroups.unsettle(nodegroupKey(cluster, name))
}

// NodegroupChanged has a nodegroup read again.
func (v *Visit) NodegroupChanged(cluster, name string) {
	v.account.nodegroups.outdate(nodegroupKey(cluster, name))
}

func (v *Visit) nodegroupEpoch(ctx context.Context, cluster, name string) (string, error) {
	groups, err := v.account.groups.find(ctx, v, nodegroupKey(cluster, name))
	var states []string
	for _, group := range groups {
		states = append(states, fmt.Sprint(group.Name, group.Status, group.Size, group.Template, group.Desired > int32(len(group.Instances))))
	}
	return setKey(states), err
}

// Update returns one of a nodegroup's updates.
func (v *Visit) Update(ctx context.Context, nodegroup *eks.Nodegroup, id string) (eks.Update, error) {
	client := v.EKS
	return v.account.updates.get(ctx, v, id, "", func(ctx context.Context) (eks.Update, error) {
		return eks.ReadUpdate(ctx, client, nodegroup, id)
	})
}

// PutUpdate records an update that was started.
func (v *Visit) PutUpdate(update eks.Update) { v.account.updates.put(v, update.ID, "", update) }

// Role returns an IAM role.
func (v *Visit) Role(ctx context.Context, name string) (noderole.Role, error) {
	client := v.IAM
	return v.account.roles.get(ctx, v, name, "", func(ctx context.Context) (noderole.Role, error) {
		return noderole.Read(ctx, client, name)
	})
}

// RolePolicies returns the sorted ARNs of a role's attached policies.
func (v *Visit) RolePolicies(ctx context.Context, name string) ([]string, error) {
	client := v.IAM
	return v.account.policies.get(ctx, v, name, "", func(ctx context.Context) ([]string, error) {
		return noderole.Policies(ctx, client, name)
	})
}

// RoleChanged has a role and its policies read again.
func (v *Visit) RoleChanged(name string) {
	v.account.roles.unsettle(name)
	v.account.policies.unsettle(name)
}
