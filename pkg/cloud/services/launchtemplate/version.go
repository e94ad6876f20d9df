package launchtemplate

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
)

// Version is a version of a template.
type Version struct {
	Number int64
	Stamp  Stamp
	// BootstrapSecret is the namespace/name that a version without a Stamp records, if any.
	BootstrapSecret string
	// unstamped is set for a version without a Stamp.
	unstamped *keyFields
}

// keyFields are those by which a version that CAPA made is compared with a pool.
type keyFields struct {
	image, instanceType, key, profile, tokens string
	securityGroups                            []string
	spot                                      bool
	userDataHash, bootstrapHash               string
}

// ReadVersions returns a template's versions, oldest first.
func ReadVersions(ctx context.Context, client EC2, id string) ([]Version, error) {
	input := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, MaxResults: aws.Int32(batch)}
	var versions []Version
	for pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, described := range page.LaunchTemplateVersions {
			version := Version{Number: aws.ToInt64(described.VersionNumber), Stamp: ParseStamp(aws.ToString(described.VersionDescription))}
			if version.Stamp == (Stamp{}) && described.LaunchTemplateData != nil {
				version.summarize(described.LaunchTemplateData)
			}
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Compare(a.Number, b.Number) })
	return versions, nil
}

func (v *Version) summarize(data *types.ResponseLaunchTemplateData) {
	fields := &keyFields{
		image: aws.ToString(data.ImageId), instanceType: string(data.InstanceType), key: aws.ToString(data.KeyName),
		securityGroups: slices.Compact(slices.Sorted(slices.Values(data.SecurityGroupIds))),
		spot:           data.InstanceMarketOptions != nil && data.InstanceMarketOptions.MarketType == types.MarketTypeSpot,
		userDataHash:   digest.Bytes([]byte(aws.ToString(data.UserData))),
	}
	if profile := data.IamInstanceProfile; profile != nil {
		fields.profile = cmp.Or(aws.ToString(profile.Name), aws.ToString(profile.Arn))
	}
	if data.MetadataOptions != nil {
		fields.tokens = string(data.MetadataOptions.HttpTokens)
	}
	for _, specification := range data.TagSpecifications {
		if specification.ResourceType == types.ResourceTypeInstance {
			tags := tagMap(specification.Tags)
			v.BootstrapSecret, fields.bootstrapHash = tags[ownership.BootstrapSecretTag], tags[ownership.BootstrapHashTag]
		}
	}
	v.unstamped = fields
}

// Vouch returns the Stamp that a version without one earns by agreeing with
// content in its key fields, or the zero Stamp if it does not agree.
func (v Version) Vouch(content *Content) Stamp {
	have, want := v.unstamped, &content.Settings
	if have == nil || have.image != content.ImageID || have.instanceType != want.InstanceType ||
		have.key != want.SSHKeyName || have.profile != want.IAMInstanceProfile ||
		!slices.Equal(have.securityGroups, content.SecurityGroupIDs) ||
		have.spot != (content.marketType() == v1beta2.MarketTypeSpot) ||
		want.InstanceMetadataOptions != nil && have.tokens != string(want.InstanceMetadataOptions.HTTPTokens) ||
		v.BootstrapSecret != "" && v.BootstrapSecret != content.BootstrapSecret {
		return Stamp{}
	}
	stamp := content.Stamp()
	sameUserData := have.userDataHash == digest.Bytes(base64.StdEncoding.AppendEncode(nil, content.UserData))
	// A pointer to a bucket may be spelt in many ways, so there the data's own hash decides.
	if !sameUserData && (content.Delivery == "" || have.bootstrapHash != content.BootstrapHash) {
		stamp.Data = "other"
	}
	return stamp
}

// AddVersion makes content the template's latest version.
func AddVersion(ctx context.Context, client EC2, id string, content *Content) (Version, error) {
	stamp := content.Stamp()
	output, err := client.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &id, LaunchTemplateData: content.data(), VersionDescription: aws.String(stamp.String()),
	})
	if err != nil {
		return Version{}, err
	}
	return Version{Number: aws.ToInt64(output.LaunchTemplateVersion.VersionNumber), Stamp: stamp}, nil
}

// DeleteVersions deletes versions. One that is gone already is no error.
func DeleteVersions(ctx context.Context, client EC2, id string, numbers []int64) error {
	for some := range slices.Chunk(numbers, batch) {
		input := &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateId: &id}
		for _, number := range some {
			input.Versions = append(input.Versions, strconv.FormatInt(number, 10))
		}
		output, err := client.DeleteLaunchTemplateVersions(ctx, input)
		if err != nil {
			return err
		}
		for _, kept := range output.UnsuccessfullyDeletedLaunchTemplateVersions {
			if cause := kept.ResponseError; cause != nil && cause.Code != types.LaunchTemplateErrorCodeLaunchTemplateVersionDoesNotExist {
				return fmt.Errorf("deleting version %d of %s: %s: %s", aws.ToInt64(kept.VersionNumber), id, cause.Code, aws.ToString(cause.Message))
			}
		}
	}
	return nil
}
