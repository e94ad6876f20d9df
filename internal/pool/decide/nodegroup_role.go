package decide

import (
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
)

// role makes the node role where that is allowed. Of any other role it only checks what the pool asks.
func (d *decision) role() *pool.Obstacle {
	if !d.want.ChecksRole(&d.seen.Resources) {
		return nil
	}
	spec, role, attached := d.want.Nodegroup, d.seen.Role.Value, d.seen.Policies.Value
	if obstacle := d.firstOf(pool.AWSFailure(d.seen.Role.Err), pool.AWSFailure(d.seen.Policies.Err)); obstacle != nil {
		return obstacle
	}
	managed := d.want.ManagesRole(role)
	switch {
	case managed && len(spec.RoleAdditionalPolicies) > 0 && !d.want.Settings.AllowAdditionalRolePolicies:
		return pool.Refuse(v1beta2.InvalidSpecReason, "roleAdditionalPolicies needs the manager's flag --allow-additional-role-policies")
	case role.ARN == "" && managed:
		d.do(pool.Action{Operation: pool.CreateRole{Role: noderole.Role{
			Name: role.Name, Path: spec.RolePath, Boundary: spec.RolePermissionsBoundary, Tags: d.want.Owner.NodegroupTags(d.want.Tags),
			InChina: strings.HasPrefix(d.want.Cluster.Spec.Region, "cn-"),
		}}, Summary: "Create role " + role.Name, Condition: v1beta2.IAMNodegroupRolesReadyCondition})
		return pool.Wait(v1beta2.CreatingReason, "Berth is creating role %s", role.Name)
	case role.ARN == "":
		return pool.Refuse(v1beta2.RoleNotFoundReason, "There is no IAM role %s. Create it, name another in roleName, or run the manager with --create-node-roles", role.Name)
	case spec.RolePath != "" && spec.RolePath != role.Path || spec.RolePermissionsBoundary != "" && spec.RolePermissionsBoundary != role.Boundary:
		return pool.Refuse(v1beta2.InvalidSpecReason,
			"Role %s exists with another path or permissions boundary than rolePath and rolePermissionsBoundary give. Berth sets them only when it creates a role", role.Name)
	case !managed:
		d.noteSharedRole(role)
		if missing := without(spec.RoleAdditionalPolicies, attached); len(missing) > 0 {
			return pool.Refuse(v1beta2.InvalidSpecReason, "Role %s is not Berth's to change, and lacks %s of roleAdditionalPolicies", role.Name, strings.Join(missing, ", "))
		}
		return nil
	}

	wanted, err := role.NodePolicies()
	if err != nil {
		return pool.AWSFailure(err)
	}
	if wanted = setOf(wanted, spec.RoleAdditionalPolicies); d.want.Owner.Claim(role.Tags) == ownership.Adoptable {
		// CAPA's tags name only the cluster, so other pools may need what is attached.
		wanted = setOf(wanted, attached)
	}
	if !slices.Equal(wanted, attached) {
		d.do(pool.Action{
			Operation: pool.SetRolePolicies{Role: role.Name, Have: attached, Want: wanted}, Summary: "Change the policies of role " + role.Name,
			Cause:     pool.Cause{Field: "roleAdditionalPolicies", Old: strings.Join(without(attached, wanted), ", "), New: strings.Join(without(wanted, attached), ", ")},
			Condition: v1beta2.IAMNodegroupRolesReadyCondition,
		})
	}
	return nil
}

// noteSharedRole records that Berth made the role for another pool here, so that the last pool to use it may delete it.
func (d *decision) noteSharedRole(role noderole.Role) {
	madeFor := role.Tags[ownership.OwnerTag]
	if madeFor == "" || madeFor == d.applied.RoleMadeFor || !d.want.Settings.CreateNodeRoles || !d.include(pool.RoleUsers) {
		return
	}
	if slices.ContainsFunc(d.seen.RoleUsers.Value, func(user pool.RoleUser) bool { return user.ID == madeFor || user.RoleMadeFor == madeFor }) {
		d.applied.RoleMadeFor = madeFor
	}
}

// deleteRole leaves the role to another pool that names it. Of pools that are deleted together, the first by name waits for the rest.
func (d *decision) deleteRole() *pool.Obstacle {
	role := d.seen.Role.Value
	if d.seen.Role.Err != nil || role.ARN == "" {
		return pool.AWSFailure(d.seen.Role.Err)
	}
	madeFor, self := role.Tags[ownership.OwnerTag], d.want.Owner.ID()
	if d.want.Owner.Claim(role.Tags) == ownership.Foreign && (madeFor == "" || madeFor != d.applied.RoleMadeFor) {
		return nil
	}
	users := d.seen.RoleUsers
	if !d.include(pool.RoleUsers) || !users.Known() {
		d.recheckIn(d.want.Settings.PollInterval)
		return pool.Wait(v1beta2.DeletingReason, "Berth is looking for other pools that use role %s", role.Name)
	}
	takesOver := func(user pool.RoleUser) bool {
		return !user.Deleting || user.ID < self && (madeFor == "" || user.ID == madeFor || user.RoleMadeFor == madeFor)
	}
	switch {
	case slices.ContainsFunc(users.Value, takesOver):
		return nil
	case len(users.Value) > 0:
		d.recheckIn(d.want.Settings.PollInterval)
		return pool.Wait(v1beta2.DeletingReason, "Role %s is deleted once %s is gone too", role.Name, users.Value[0].ID)
	}
	d.do(pool.Action{Operation: pool.DeleteRole{Role: role}, Summary: "Delete role " + role.Name})
	return pool.Wait(v1beta2.DeletingReason, "Berth is deleting role %s", role.Name)
}
