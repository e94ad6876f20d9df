package view

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

// Image returns an image by id, or the zero Image.
func (v *Visit) Image(ctx context.Context, id string) (lookup.Image, error) {
	client := v.EC2
	return v.account.imagesByID.get(ctx, v, id, "", func(ctx context.Context) (lookup.Image, error) {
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

// instances is incomplete while EC2 does not know one that was asked for.
type instances struct {
	byID       map[string]lookup.Instance
	incomplete bool
}

// Instances describes some instances. What never changes of them is read once for each set of ids under a key.
func (v *Visit) Instances(ctx context.Context, key string, ids []string) (map[string]lookup.Instance, error) {
	client := v.EC2
	read, err := v.account.instances.get(ctx, v, key, digest.Of(ids), func(ctx context.Context) (instances, error) {
		found, err := lookup.Instances(ctx, client, ids)
		return instances{found, len(found) < len(ids)}, err
	})
	return read.byID, err
}

// InstancesNow asks EC2 about some instances.
func (v *Visit) InstancesNow(ctx context.Context, ids []string) (map[string]lookup.Instance, error) {
	return lookup.Instances(ctx, v.EC2, ids)
}

// CredentialsRenew returns when the identity's credentials are next replaced, or zero if they do not expire.
func (v *Visit) CredentialsRenew(ctx context.Context) (time.Time, error) {
	credentials, err := v.Credentials.Retrieve(ctx)
	if !credentials.CanExpire {
		return time.Time{}, err
	}
	return credentials.Expires, err
}
