package controllers

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
)

// capaNodeRole is the role that CAPA's clusterawsadm creates.
const capaNodeRole = "eks-nodegroup.cluster-api-provider-aws.sigs.k8s.io"

func (n *nodegroupPass) defaultRoleName() string {
	if n.CreateNodeRoles {
		return n.owner.RoleName()
	}
	return capaNodeRole
}

// keepRole reads IAM for a running nodegroup only if there is something to keep.
func (n *nodegroupPass) keepRole(ctx context.Context, current *member) error {
	spec := &n.pool.Spec
	if spec.RoleName != path.Base(current.RoleARN) || !n.CreateNodeRoles && len(spec.RoleAdditionalPolicies) == 0 && spec.RolePath+spec.RolePermissionsBoundary == "" {
		return nil
	}
	_, err := n.ensureRole(ctx)
	return err
}

// ensureRole makes the role where that is allowed. Of any other role it only checks what the pool asks.
func (n *nodegroupPass) ensureRole(ctx context.Context) (noderole.Role, error) {
	spec := &n.pool.Spec
	role, err := n.aws.Role(ctx, spec.RoleName)
	if err != nil {
		return role, err
	}
	claim := n.owner.Claim(role.Tags)
	managed := n.CreateNodeRoles && (role.ARN == "" || claim != ownership.Foreign)
	switch {
	case managed && len(spec.RoleAdditionalPolicies) > 0 && !n.AllowAdditionalRolePolicies:
		return role, blocked(v1beta2.InvalidSpecReason, "roleAdditionalPolicies needs the manager's flag --allow-additional-role-policies")
	case role.ARN == "" && managed:
		return role, n.createRole(ctx)
	case role.ARN == "":
		return role, blocked(v1beta2.RoleNotFoundReason, "There is no IAM role %s. Create it, name another in roleName, or run the manager with --create-node-roles", role.Name)
	case spec.RolePath != "" && spec.RolePath != role.Path || spec.RolePermissionsBoundary != "" && spec.RolePermissionsBoundary != role.Boundary:
		return role, blocked(v1beta2.InvalidSpecReason, "Role %s exists with another path or permissions boundary than rolePath and rolePermissionsBoundary give. Berth sets them only when it creates a role", role.Name)
	case !managed && len(spec.RoleAdditionalPolicies) == 0:
		return role, nil
	}

	attached, err := n.aws.RolePolicies(ctx, role.Name)
	if err != nil {
		return role, err
	}
	if !managed {
		if missing := without(spec.RoleAdditionalPolicies, attached); len(missing) > 0 {
			err = blocked(v1beta2.InvalidSpecReason, "Role %s is not Berth's to change, and lacks %s of roleAdditionalPolicies", role.Name, strings.Join(missing, ", "))
		}
		return role, err
	}
	wanted, err := role.NodePolicies()
	wanted = append(wanted, spec.RoleAdditionalPolicies...)
	if claim == ownership.Adoptable {
		// CAPA's tags name only the cluster, so other pools may need what is attached.
		wanted = append(wanted, attached...)
	}
	if wanted = slices.Compact(slices.Sorted(slices.Values(wanted))); err != nil || slices.Equal(wanted, attached) {
		return role, err
	}
	defer n.aws.RoleChanged(role.Name)
	return role, n.wrote(ctx, "Changed the policies of role "+role.Name, noderole.SetPolicies(ctx, n.aws.IAM, role.Name, attached, wanted))
}

func (n *nodegroupPass) createRole(ctx context.Context) error {
	if err := n.claim(ctx); err != nil {
		return err
	}
	spec := &n.pool.Spec
	defer n.aws.RoleChanged(spec.RoleName)
	err := noderole.Create(ctx, n.aws.IAM, noderole.Role{
		Name: spec.RoleName, Path: spec.RolePath, Boundary: spec.RolePermissionsBoundary, Tags: n.owner.NodegroupTags(n.additionalTags()),
	})
	if awserr.Is(err, "EntityAlreadyExists") {
		return errAgain
	}
	return cmp.Or(n.wrote(ctx, "Created role "+spec.RoleName, err), errAgain)
}

// removeRole leaves a role that another pool names.
func (n *nodegroupPass) removeRole(ctx context.Context, confirm bool) error {
	name := n.pool.Spec.RoleName
	if !n.CreateNodeRoles || name == "" {
		return nil
	}
	if confirm {
		n.aws.RoleChanged(name)
	}
	role, err := n.aws.Role(ctx, name)
	if err != nil || role.ARN == "" || n.owner.Claim(role.Tags) == ownership.Foreign {
		return err
	}
	var pools v1beta2.AWSManagedMachinePoolList
	if err := n.client.List(ctx, &pools); err != nil {
		return fromAPI(err)
	}
	if slices.ContainsFunc(pools.Items, func(other v1beta2.AWSManagedMachinePool) bool {
		return other.UID != n.pool.UID && other.Spec.RoleName == name
	}) {
		return nil
	}
	defer n.aws.RoleChanged(name)
	return cmp.Or(n.wrote(ctx, "Deleted role "+name, noderole.Delete(ctx, n.aws.IAM, name)), errAgain)
}
