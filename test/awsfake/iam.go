package awsfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
)

// Role is an IAM role.
type Role struct {
	types.Role
	// Policies holds the ARNs of the attached policies.
	Policies []string
	Trust    Trust
}

// Trust says who may assume a role. The zero value lets anyone.
type Trust struct {
	// Account, if set, is the only account whose callers may.
	Account    string
	ExternalID string
}

var (
	roleName    = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)
	rolePath    = regexp.MustCompile(`^/([!-~]+/)?$`)
	sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
)

// AddRole adds a role, or replaces the one of that name, and returns its ARN.
func (a *Account) AddRole(name string, trust Trust) string {
	defer a.cloud.lock()()
	role := a.addRole(name, "/")
	role.Trust = trust
	return *role.Arn
}

// Role returns a role, or nil.
func (a *Account) Role(name string) *Role {
	defer a.cloud.lock()()
	return clone(a.roles[name])
}

func (a *Account) addRole(name, path string) *Role {
	a.roles[name] = &Role{Role: types.Role{
		RoleName: &name, Path: &path, RoleId: new(a.cloud.newID("AROA")), CreateDate: new(a.cloud.now()), MaxSessionDuration: new(int32(3600)),
		Arn: new(fmt.Sprintf("arn:aws:iam::%s:role%s%s", a.ID, path, name)),
	}}
	return a.roles[name]
}

func (a *Account) roleByARN(roleARN string) *Role {
	if role := a.roles[path.Base(roleARN)]; role != nil && *role.Arn == roleARN {
		return role
	}
	return nil
}

func (r *Region) role(name *string) (*Role, *Error) {
	if role := r.Account.roles[val(name)]; role != nil {
		return role, nil
	}
	return nil, refuseWith(http.StatusNotFound, "NoSuchEntity", "The role with name %s cannot be found.", val(name))
}

func (r *Region) getRole(in *iam.GetRoleInput) (*iam.GetRoleOutput, *Error) {
	role, err := r.role(in.RoleName)
	if err != nil {
		return nil, err
	}
	return &iam.GetRoleOutput{Role: &role.Role}, nil
}

func (r *Region) createRole(in *iam.CreateRoleInput) (*iam.CreateRoleOutput, *Error) {
	name, path := val(in.RoleName), val(cmp.Or(in.Path, new("/")))
	switch {
	case !roleName.MatchString(name) || !rolePath.MatchString(path) || len(in.Tags) > 50:
		return nil, invalid("The role's name %q, its path %q or its tags are invalid", name, path)
	case !json.Valid([]byte(val(in.AssumeRolePolicyDocument))):
		return nil, refuse("MalformedPolicyDocument", "This policy contains invalid Json")
	case r.Account.roles[name] != nil:
		return nil, refuseWith(http.StatusConflict, "EntityAlreadyExists", "Role with name %s already exists.", name)
	}
	role := r.Account.addRole(name, path)
	role.AssumeRolePolicyDocument, role.Description, role.Tags = new(url.PathEscape(*in.AssumeRolePolicyDocument)), in.Description, in.Tags
	if in.PermissionsBoundary != nil {
		role.PermissionsBoundary = &types.AttachedPermissionsBoundary{PermissionsBoundaryArn: in.PermissionsBoundary}
	}
	return &iam.CreateRoleOutput{Role: &role.Role}, nil
}

func (r *Region) deleteRole(in *iam.DeleteRoleInput) (*iam.DeleteRoleOutput, *Error) {
	role, err := r.role(in.RoleName)
	if err != nil {
		return nil, err
	}
	if len(role.Policies) > 0 {
		return nil, refuseWith(http.StatusConflict, "DeleteConflict", "Cannot delete entity, must detach all policies first.")
	}
	delete(r.Account.roles, *in.RoleName)
	return &iam.DeleteRoleOutput{}, nil
}

func (r *Region) listAttachedRolePolicies(in *iam.ListAttachedRolePoliciesInput) (*iam.ListAttachedRolePoliciesOutput, *Error) {
	role, err := r.role(in.RoleName)
	if err != nil {
		return nil, err
	}
	arns, marker, err := page(r.cloud, role.Policies, strings.Clone, paging{1, 1000, 100, "ValidationError"}, in.MaxItems, in.Marker)
	policies := mapped(arns, func(policy string) types.AttachedPolicy {
		return types.AttachedPolicy{PolicyArn: &policy, PolicyName: new(path.Base(policy))}
	})
	return &iam.ListAttachedRolePoliciesOutput{AttachedPolicies: policies, Marker: marker, IsTruncated: marker != nil}, err
}

func (r *Region) attachRolePolicy(in *iam.AttachRolePolicyInput) (*iam.AttachRolePolicyOutput, *Error) {
	role, err := r.role(in.RoleName)
	if err != nil {
		return nil, err
	}
	if !arn.IsARN(val(in.PolicyArn)) {
		return nil, refuse("InvalidInput", "ARN %s is not valid.", val(in.PolicyArn))
	}
	role.Policies = append(without(role.Policies, *in.PolicyArn), *in.PolicyArn)
	return &iam.AttachRolePolicyOutput{}, nil
}

func (r *Region) detachRolePolicy(in *iam.DetachRolePolicyInput) (*iam.DetachRolePolicyOutput, *Error) {
	role, err := r.role(in.RoleName)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(role.Policies, val(in.PolicyArn)) {
		return nil, refuseWith(http.StatusNotFound, "NoSuchEntity", "Policy %s was not found.", val(in.PolicyArn))
	}
	role.Policies = without(role.Policies, *in.PolicyArn)
	return &iam.DetachRolePolicyOutput{}, nil
}

func (s session) getCallerIdentity(*sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, *Error) {
	return &sts.GetCallerIdentityOutput{Account: &s.caller.account, Arn: &s.caller.arn, UserId: new(path.Base(s.caller.arn))}, nil
}

func (s session) assumeRole(in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, *Error) {
	parsed, err := arn.Parse(val(in.RoleArn))
	seconds := val(cmp.Or(in.DurationSeconds, new(int32(3600))))
	switch {
	case err != nil || !sessionName.MatchString(val(in.RoleSessionName)) || seconds < 900 || seconds > 43200:
		return nil, invalid("The role's ARN, the session's name or its duration is invalid")
	case s.caller.sessionToken != "" && seconds > 3600:
		return nil, invalid("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	role := s.cloud.account(parsed.AccountID).roleByARN(*in.RoleArn)
	if role == nil || cmp.Or(role.Trust.Account, s.caller.account) != s.caller.account || cmp.Or(role.Trust.ExternalID, val(in.ExternalId)) != val(in.ExternalId) {
		return nil, refuseWith(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:AssumeRole on resource: %s", s.caller.arn, *in.RoleArn)
	}
	key := s.cloud.newID("ASIA")
	assumed := caller{
		account: parsed.AccountID, sessionToken: "token-" + key,
		arn: fmt.Sprintf("arn:aws:sts::%s:assumed-role/%s/%s", parsed.AccountID, *role.RoleName, *in.RoleSessionName),
	}
	s.cloud.callers[key] = assumed
	return &sts.AssumeRoleOutput{
		AssumedRoleUser: &ststypes.AssumedRoleUser{Arn: &assumed.arn, AssumedRoleId: role.RoleId},
		Credentials: &ststypes.Credentials{
			AccessKeyId: &key, SecretAccessKey: new(SecretKey), SessionToken: &assumed.sessionToken,
			// The SDK's cache compares this with the real clock.
			Expiration: new(time.Now().Add(time.Duration(seconds) * time.Second)),
		},
	}, nil
}
