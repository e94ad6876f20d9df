package iampolicy

// Adopt is the policy for adopt, and for doctor with --live.
func Adopt() Policy {
	return policy(append(Plan().Statement, allow("CheckPermissions", everything, "iam:SimulatePrincipalPolicy"))...)
}

// Release is the policy for release.
func Release() Policy {
	return policy(
		allow("Read", everything, `autoscaling:DescribeAutoScalingGroups autoscaling:DescribeInstanceRefreshes autoscaling:DescribeLifecycleHooks
			ec2:DescribeImages ec2:DescribeInstanceTypes ec2:DescribeLaunchTemplates ec2:DescribeLaunchTemplateVersions ec2:DescribeSecurityGroups
			ec2:DescribeSubnets eks:DescribeNodegroup`),
		allow("ReadImageIDs", "arn:*:ssm:*:*:parameter/aws/service/*", "ssm:GetParameter"),
		allow("RemoveDrainHook", groups, "autoscaling:DeleteLifecycleHook"),
	)
}
