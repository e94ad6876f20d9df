// Package iampolicy holds the least IAM policies for Berth's commands.
package iampolicy

import (
	"slices"
	"strings"
)

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows some actions.
type Statement struct {
	Sid       string
	Effect    string
	Action    []string
	Resource  []string
	Condition map[string]map[string][]string `json:",omitempty"`
}

// Options name the manager's optional features.
type Options struct {
	// CreateNodeRoles goes with the manager's flag of that name.
	CreateNodeRoles bool
	// Buckets are the S3 buckets of the clusters that keep Ignition data in one.
	Buckets []string
}

const everything = "*"

func allow(sid, resource, actions string) Statement {
	return Statement{Sid: sid, Effect: "Allow", Action: strings.Fields(actions), Resource: []string{resource}}
}

func (s Statement) when(operator, key string, values ...string) Statement {
	s.Condition = map[string]map[string][]string{operator: {key: values}}
	return s
}

func policy(statements ...Statement) Policy {
	return Policy{Version: "2012-10-17", Statement: statements}
}

const (
	readNetwork = `ec2:DescribeAvailabilityZones ec2:DescribeInstanceTypeOfferings ec2:DescribeInstanceTypes
		ec2:DescribeRouteTables ec2:DescribeSubnets`
	readRunning = ` autoscaling:DescribeAutoScalingGroups ec2:DescribeInstances ec2:DescribeLaunchTemplates
		ec2:DescribeLaunchTemplateVersions eks:DescribeNodegroup`
)

// Plan is the policy for plan, explain and doctor with --live, and for snapshot.
func Plan() Policy {
	return policy(
		allow("Read", everything, readNetwork+readRunning+` autoscaling:DescribeInstanceRefreshes autoscaling:DescribeLifecycleHooks ec2:DescribeImages
			ec2:DescribeCapacityReservations ec2:DescribeSecurityGroups ec2:DescribeVpcs eks:DescribeUpdate iam:GetRole
			iam:ListAttachedRolePolicies sts:GetCallerIdentity`),
		allow("ReadImageIDs", "arn:*:ssm:*:*:parameter/aws/service/*", "ssm:GetParameter"),
	)
}

// Carve is the policy for carve with --live and --apply.
func Carve() Policy {
	return policy(
		allow("Read", everything, "ec2:DescribeAvailabilityZones ec2:DescribeRouteTables ec2:DescribeSubnets ec2:DescribeVpcs"),
		allow("MakeSubnets", everything, "ec2:AssociateRouteTable ec2:CreateSubnet ec2:ModifySubnetAttribute"),
		allow("TagNewSubnets", "arn:*:ec2:*:*:subnet/*", "ec2:CreateTags").when("StringEquals", "ec2:CreateAction", "CreateSubnet"),
	)
}

// Manager is the policy for the manager, and for each identity that it assumes.
// The statements named Indirect hold what AWS checks when it acts for Berth.
func Manager(options Options) Policy {
	statements := []Statement{
		allow("Read", everything, readNetwork+readRunning+` autoscaling:DescribeInstanceRefreshes autoscaling:DescribeLifecycleHooks
			autoscaling:DescribeScalingActivities arc-zonal-shift:GetManagedResource ec2:DescribeCapacityReservations ec2:DescribeImages eks:DescribeCluster
			ec2:DescribeSecurityGroups eks:DescribeUpdate iam:GetRole iam:ListAttachedRolePolicies sts:GetCallerIdentity`),
		allow("ReadImageIDs", "arn:*:ssm:*:*:parameter/aws/service/*", "ssm:GetParameter"),
		allow("Groups", "arn:*:autoscaling:*:*:autoScalingGroup:*", `autoscaling:CancelInstanceRefresh autoscaling:CompleteLifecycleAction
			autoscaling:CreateAutoScalingGroup autoscaling:RecordLifecycleActionHeartbeat autoscaling:TerminateInstanceInAutoScalingGroup
			autoscaling:CreateOrUpdateTags autoscaling:DeleteAutoScalingGroup autoscaling:DeleteLifecycleHook autoscaling:DeleteTags
			autoscaling:PutLifecycleHook autoscaling:ResumeProcesses autoscaling:StartInstanceRefresh autoscaling:SuspendProcesses
			autoscaling:UpdateAutoScalingGroup`),
		allow("LaunchTemplates", "arn:*:ec2:*:*:launch-template/*", `ec2:CreateLaunchTemplate ec2:CreateLaunchTemplateVersion ec2:CreateTags
			ec2:DeleteLaunchTemplate ec2:DeleteLaunchTemplateVersions ec2:DeleteTags`),
		allow("NewNodegroups", "arn:*:eks:*:*:cluster/*", "eks:CreateNodegroup eks:TagResource"),
		allow("Nodegroups", "arn:*:eks:*:*:nodegroup/*", `eks:DeleteNodegroup eks:TagResource eks:UntagResource eks:UpdateNodegroupConfig
			eks:UpdateNodegroupVersion`),
		allow("Identities", "arn:*:iam::*:role/*", "sts:AssumeRole"),
		allow("IndirectSessionTags", "arn:*:iam::*:role/*", "sts:TagSession"),
		allow("IndirectKeyPairs", everything, "ec2:DescribeKeyPairs"),
		allow("IndirectLaunch", everything, "ec2:RunInstances").when("ArnLike", "ec2:LaunchTemplate", "arn:*:ec2:*:*:launch-template/*"),
		allow("IndirectTagAtLaunch", everything, "ec2:CreateTags").when("StringEquals", "ec2:CreateAction", "RunInstances"),
		allow("IndirectPassRoles", "arn:*:iam::*:role/*", "iam:PassRole").
			when("StringEquals", "iam:PassedToService", "autoscaling.amazonaws.com", "ec2.amazonaws.com", "eks.amazonaws.com"),
		allow("IndirectServiceRoles", "arn:*:iam::*:role/aws-service-role/*", "iam:CreateServiceLinkedRole").
			when("StringEquals", "iam:AWSServiceName", "autoscaling.amazonaws.com", "eks-nodegroup.amazonaws.com", "spot.amazonaws.com"),
	}
	if options.CreateNodeRoles {
		statements = append(statements,
			allow("NodeRoles", "arn:*:iam::*:role/*", "iam:AttachRolePolicy iam:CreateRole iam:DeleteRole iam:DetachRolePolicy"),
			allow("IndirectTagNodeRoles", "arn:*:iam::*:role/*", "iam:TagRole"))
	}
	if len(options.Buckets) > 0 {
		list := allow("ListIgnitionData", "", "s3:ListBucket")
		objects := allow("IgnitionData", "", "s3:DeleteObject s3:GetObject s3:PutObject")
		list.Resource, objects.Resource = nil, nil
		for _, bucket := range slices.Compact(slices.Sorted(slices.Values(options.Buckets))) {
			list.Resource = append(list.Resource, "arn:*:s3:::"+bucket)
			objects.Resource = append(objects.Resource, "arn:*:s3:::"+bucket+"/machine-pool/*")
		}
		statements = append(statements, list, objects)
	}
	return policy(statements...)
}

// Calls returns the sorted actions of a policy that Berth calls itself.
func (p Policy) Calls() []string {
	var actions []string
	for _, statement := range p.Statement {
		if !strings.HasPrefix(statement.Sid, "Indirect") {
			actions = append(actions, statement.Action...)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}
