// Package eks reads and changes EKS managed nodegroups.
//
// It does what it is told: whether a nodegroup may be changed is for the caller to decide.
package eks

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/service/eks"
)

//go:generate mockgen -source client.go -destination mock_test.go -package eks_test

// Client is the part of the EKS client that this package calls.
type Client interface {
	DescribeNodegroup(context.Context, *sdk.DescribeNodegroupInput, ...func(*sdk.Options)) (*sdk.DescribeNodegroupOutput, error)
	CreateNodegroup(context.Context, *sdk.CreateNodegroupInput, ...func(*sdk.Options)) (*sdk.CreateNodegroupOutput, error)
	DeleteNodegroup(context.Context, *sdk.DeleteNodegroupInput, ...func(*sdk.Options)) (*sdk.DeleteNodegroupOutput, error)
	UpdateNodegroupConfig(context.Context, *sdk.UpdateNodegroupConfigInput, ...func(*sdk.Options)) (*sdk.UpdateNodegroupConfigOutput, error)
	UpdateNodegroupVersion(context.Context, *sdk.UpdateNodegroupVersionInput, ...func(*sdk.Options)) (*sdk.UpdateNodegroupVersionOutput, error)
	DescribeUpdate(context.Context, *sdk.DescribeUpdateInput, ...func(*sdk.Options)) (*sdk.DescribeUpdateOutput, error)
	TagResource(context.Context, *sdk.TagResourceInput, ...func(*sdk.Options)) (*sdk.TagResourceOutput, error)
	UntagResource(context.Context, *sdk.UntagResourceInput, ...func(*sdk.Options)) (*sdk.UntagResourceOutput, error)
}
