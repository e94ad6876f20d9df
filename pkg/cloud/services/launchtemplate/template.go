package launchtemplate

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
)

// batch is EC2's largest page of templates or versions, and the most values that one call takes.
const batch = 200

// Template is a launch template.
type Template struct {
	ID, Name        string
	Latest, Default int64
	Tags            map[string]string
}

// List reads the templates that have any of the tag keys.
func List(ctx context.Context, client EC2, tagKeys []string) ([]Template, error) {
	return describe(ctx, client, "tag-key", tagKeys)
}

// Read reads templates by name, and leaves out those that do not exist.
func Read(ctx context.Context, client EC2, names []string) ([]Template, error) {
	var templates []Template
	for some := range slices.Chunk(names, batch) {
		// One unknown name in LaunchTemplateNames would fail the call. In a filter it does not.
		found, err := describe(ctx, client, "launch-template-name", some)
		if err != nil {
			return nil, err
		}
		templates = append(templates, found...)
	}
	return templates, nil
}

func describe(ctx context.Context, client EC2, filter string, values []string) ([]Template, error) {
	input := &ec2.DescribeLaunchTemplatesInput{Filters: []types.Filter{{Name: &filter, Values: values}}, MaxResults: aws.Int32(batch)}
	var templates []Template
	for pages := ec2.NewDescribeLaunchTemplatesPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, template := range page.LaunchTemplates {
			templates = append(templates, Template{
				ID: aws.ToString(template.LaunchTemplateId), Name: aws.ToString(template.LaunchTemplateName),
				Latest: aws.ToInt64(template.LatestVersionNumber), Default: aws.ToInt64(template.DefaultVersionNumber),
				Tags: tagMap(template.Tags),
			})
		}
	}
	return templates, nil
}

// Create makes a template whose first version holds content, and tags it with content.Tags.
func Create(ctx context.Context, client EC2, name string, content *Content) (Template, error) {
	output, err := client.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &name,
		LaunchTemplateData: content.data(),
		VersionDescription: content.description(content.Stamp()),
		TagSpecifications:  []types.TagSpecification{{ResourceType: types.ResourceTypeLaunchTemplate, Tags: tagList(content.Tags)}},
	})
	if err != nil {
		return Template{}, err
	}
	return Template{ID: aws.ToString(output.LaunchTemplate.LaunchTemplateId), Name: name, Latest: 1, Default: 1, Tags: content.Tags}, nil
}

// Delete deletes a template. One that is gone already is no error.
func Delete(ctx context.Context, client EC2, id string) error {
	_, err := client.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &id})
	if IsNotFound(err) {
		return nil
	}
	return err
}

// IsNotFound says whether a call failed because its template does not exist.
func IsNotFound(err error) bool {
	return awserr.Is(err, "InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException")
}

// ChangeTags sets and removes tags of the template itself.
func ChangeTags(ctx context.Context, client EC2, id string, set map[string]string, remove []string) error {
	if len(remove) > 0 {
		input := &ec2.DeleteTagsInput{Resources: []string{id}}
		for _, key := range remove {
			input.Tags = append(input.Tags, types.Tag{Key: &key})
		}
		if _, err := client.DeleteTags(ctx, input); err != nil {
			return err
		}
	}
	if len(set) == 0 {
		return nil
	}
	_, err := client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: tagList(set)})
	return err
}

func tagList(tags map[string]string) []types.Tag {
	list := make([]types.Tag, 0, len(tags))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: aws.String(tags[key])})
	}
	return list
}

func tagMap(list []types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}
