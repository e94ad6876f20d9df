// Package noderole reads, makes and deletes the IAM roles of nodegroups.
package noderole

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
)

//go:generate mockgen -source noderole.go -destination mock_test.go -package noderole_test

// IAM is the part of the IAM client that this package calls.
type IAM interface {
	GetRole(context.Context, *iam.GetRoleInput, ...func(*iam.Options)) (*iam.GetRoleOutput, error)
	CreateRole(context.Context, *iam.CreateRoleInput, ...func(*iam.Options)) (*iam.CreateRoleOutput, error)
	DeleteRole(context.Context, *iam.DeleteRoleInput, ...func(*iam.Options)) (*iam.DeleteRoleOutput, error)
	ListAttachedRolePolicies(context.Context, *iam.ListAttachedRolePoliciesInput, ...func(*iam.Options)) (*iam.ListAttachedRolePoliciesOutput, error)
	AttachRolePolicy(context.Context, *iam.AttachRolePolicyInput, ...func(*iam.Options)) (*iam.AttachRolePolicyOutput, error)
	DetachRolePolicy(context.Context, *iam.DetachRolePolicyInput, ...func(*iam.Options)) (*iam.DetachRolePolicyOutput, error)
}

const trustService = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"%s"},"Action":"sts:AssumeRole"}]}`

// Role is an IAM role. One without an ARN does not exist.
type Role struct {
	Name, ARN, Path, Boundary string
	Tags                      map[string]string
	// InChina makes Create trust EC2 under the name that it has in China's regions.
	InChina bool
}

// Read returns a role.
func Read(ctx context.Context, client IAM, name string) (Role, error) {
	output, err := client.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if isNotFound(err) {
		return Role{Name: name}, nil
	}
	if err != nil {
		return Role{}, err
	}
	role := Role{Name: name, ARN: aws.ToString(output.Role.Arn), Path: aws.ToString(output.Role.Path), Tags: map[string]string{}}
	if boundary := output.Role.PermissionsBoundary; boundary != nil {
		role.Boundary = aws.ToString(boundary.PermissionsBoundaryArn)
	}
	for _, tag := range output.Role.Tags {
		role.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return role, nil
}

// Create makes a role that EC2 may assume.
func Create(ctx context.Context, client IAM, role Role) error {
	principal := "ec2.amazonaws.com"
	if role.InChina {
		principal += ".cn"
	}
	input := &iam.CreateRoleInput{RoleName: &role.Name, AssumeRolePolicyDocument: aws.String(fmt.Sprintf(trustService, principal))}
	if role.Path != "" {
		input.Path = &role.Path
	}
	if role.Boundary != "" {
		input.PermissionsBoundary = &role.Boundary
	}
	for _, key := range slices.Sorted(maps.Keys(role.Tags)) {
		input.Tags = append(input.Tags, types.Tag{Key: &key, Value: aws.String(role.Tags[key])})
	}
	_, err := client.CreateRole(ctx, input)
	return err
}

// NodePolicies returns the ARNs of the policies that every node needs, in the role's partition.
func (r Role) NodePolicies() ([]string, error) {
	parsed, err := arn.Parse(r.ARN)
	if err != nil {
		return nil, err
	}
	prefix := "arn:" + parsed.Partition + ":iam::aws:policy/"
	return []string{prefix + "AmazonEC2ContainerRegistryReadOnly", prefix + "AmazonEKSWorkerNodePolicy", prefix + "AmazonEKS_CNI_Policy"}, nil
}

// Policies returns the sorted ARNs of a role's attached policies.
func Policies(ctx context.Context, client IAM, role string) ([]string, error) {
	var policies []string
	for pages := iam.NewListAttachedRolePoliciesPaginator(client, &iam.ListAttachedRolePoliciesInput{RoleName: &role}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, policy := range page.AttachedPolicies {
			policies = append(policies, aws.ToString(policy.PolicyArn))
		}
	}
	slices.Sort(policies)
	return policies, nil
}

// SetPolicies brings a role's attached policies from have to want.
func SetPolicies(ctx context.Context, client IAM, role string, have, want []string) error {
	for _, policy := range want {
		if slices.Contains(have, policy) {
			continue
		}
		if _, err := client.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &policy}); err != nil {
			return err
		}
	}
	for _, policy := range have {
		if slices.Contains(want, policy) {
			continue
		}
		if _, err := client.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &policy}); err != nil && !isNotFound(err) {
			return err
		}
	}
	return nil
}

// Delete detaches a role's policies and deletes it. One that is gone already is no error.
func Delete(ctx context.Context, client IAM, role string) error {
	policies, err := Policies(ctx, client, role)
	if err == nil {
		err = SetPolicies(ctx, client, role, policies, nil)
	}
	if err == nil {
		_, err = client.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &role})
	}
	if isNotFound(err) {
		return nil
	}
	return err
}

func isNotFound(err error) bool { return awserr.Is(err, "NoSuchEntity") }
