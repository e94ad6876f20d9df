package awsfake

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// withTags returns old with added laid over it, if AWS's rules for tags allow that.
func withTags(old, added map[string]string, refusal func(string, ...any) *Error) (map[string]string, *Error) {
	for _, key := range slices.Sorted(maps.Keys(added)) {
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(added[key]) > 256:
			return nil, refusal("The tag %q needs a key of 1 to 128 characters and a value of 256 at most", key)
		case strings.HasPrefix(key, "aws:"):
			return nil, refusal("Tag keys starting with 'aws:' are reserved for internal use")
		}
	}
	tags := map[string]string{}
	maps.Copy(tags, old)
	maps.Copy(tags, added)
	if len(tags) > 50 {
		return nil, refusal("A resource has 50 tags at most")
	}
	return tags, nil
}

func ec2Tags(tags map[string]string) []types.Tag {
	return mapped(slices.Sorted(maps.Keys(tags)), func(key string) types.Tag { return types.Tag{Key: &key, Value: new(tags[key])} })
}

// EC2Tags turns EC2's list of tags into a map.
func EC2Tags(tags []types.Tag) map[string]string {
	byKey := map[string]string{}
	for _, tag := range tags {
		byKey[val(tag.Key)] = val(tag.Value)
	}
	return byKey
}

func withEC2Tags(old map[string]string, added []types.Tag) (map[string]string, *Error) {
	if len(EC2Tags(added)) != len(added) {
		return nil, invalidValue("Duplicate tag key specified")
	}
	return withTags(old, EC2Tags(added), invalidValue)
}

func (r *Region) createEC2Tags(in *ec2.CreateTagsInput) (*ec2.CreateTagsOutput, *Error) {
	return &ec2.CreateTagsOutput{}, r.retag(in.Resources, func(tags map[string]string) (map[string]string, *Error) {
		return withEC2Tags(tags, in.Tags)
	})
}

func (r *Region) deleteEC2Tags(in *ec2.DeleteTagsInput) (*ec2.DeleteTagsOutput, *Error) {
	return &ec2.DeleteTagsOutput{}, r.retag(in.Resources, func(tags map[string]string) (map[string]string, *Error) {
		maps.DeleteFunc(tags, func(key, value string) bool {
			// With no tags named, EC2 deletes them all.
			return len(in.Tags) == 0 || slices.ContainsFunc(in.Tags, func(tag types.Tag) bool {
				return val(tag.Key) == key && (tag.Value == nil || *tag.Value == value)
			})
		})
		return tags, nil
	})
}

// retag edits the tags of all the launch templates and instances named, or of none.
func (r *Region) retag(ids []string, edit func(map[string]string) (map[string]string, *Error)) *Error {
	var commits []func()
	for _, id := range ids {
		var tags map[string]string
		var err *Error
		if strings.HasPrefix(id, "i-") {
			instance := find(r.instances(), func(i *Instance) bool { return i.ID == id })
			if instance == nil {
				return refuse("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
			}
			tags, err = edit(maps.Clone(instance.Tags))
			commits = append(commits, func() { instance.Tags = tags })
		} else {
			template, missing := r.template(&id, nil)
			if missing != nil {
				return missing
			}
			tags, err = edit(EC2Tags(template.Tags))
			commits = append(commits, func() { template.Tags = ec2Tags(tags) })
		}
		if err != nil {
			return err
		}
	}
	for _, commit := range commits {
		commit()
	}
	return nil
}
