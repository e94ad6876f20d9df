package view

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

// Image returns an image by id, or the zero Image.
func (v *Visit) Image(ctx context.Context, id string) (lookup.Image, error) {
	client := v.EC2
	return v.account.images.get(ctx, v, "id "+id, "", func(ctx context.Context) (lookup.Image, error) {
		return lookup.ImageByID(ctx, client, id)
	})
}

// NewestImage returns the newest image that a query matches, or the zero Image.
func (v *Visit) NewestImage(ctx context.Context, query lookup.ImageQuery) (lookup.Image, error) {
	client := v.EC2
	return v.account.images.get(ctx, v, "query "+digest.Of(query), "", func(ctx context.Context) (lookup.Image, error) {
		return lookup.NewestImage(ctx, client, query)
	})
}

// ImageInParameter returns the image, by id alone, that an SSM parameter names, or the zero Image.
func (v *Visit) ImageInParameter(ctx context.Context, name string) (lookup.Image, error) {
	client := v.SSM
	return v.account.images.get(ctx, v, "parameter "+name, "", func(ctx context.Context) (lookup.Image, error) {
		id, err := lookup.ImageIDInParameter(ctx, client, name)
		return lookup.Image{ID: id}, err
	})
}

// SecurityGroupIDs returns the ids of a VPC's groups that match all filters.
func (v *Visit) SecurityGroupIDs(ctx context.Context, vpcID string, filters []v1beta2.Filter) ([]string, error) {
	client := v.EC2
	return v.account.securityGroups.get(ctx, v, vpcID+digest.Of(filters), "", func(ctx context.Context) ([]string, error) {
		return lookup.SecurityGroupIDs(ctx, client, vpcID, filters)
	})
}

// AccountID returns the number of the account that the identity leads to.
func (v *Visit) AccountID(ctx context.Context) (string, error) {
	client := v.STS
	return v.account.accountID.get(ctx, v, "", "", func(ctx context.Context) (string, error) {
		caller, err := client.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", err
		}
		return aws.ToString(caller.Account), nil
	})
}
