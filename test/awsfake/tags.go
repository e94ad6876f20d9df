package awsfake

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const maxTags = 50

// tagRules are one service's rules for tags.
type tagRules struct {
	// text is what a key or a value may be.
	text    *regexp.Regexp
	refusal func(string, ...any) *Error
}

var (
	ec2TagRules       = tagRules{regexp.MustCompile(`(?s)^.*$`), invalidValue}
	groupTagRules     = tagRules{regexp.MustCompile(`^[\t\n\r\x{20}-\x{FFFD}\x{10000}-\x{10FFFF}]*$`), invalid}
	nodegroupTagRules = tagRules{regexp.MustCompile(`^[\pL\pZ\pN_.:/=+\-@]*$`), invalidParameter}
)

// apply returns old with added laid over it, if the rules allow that.
func (rules tagRules) apply(old, added map[string]string) (map[string]string, *Error) {
	refusal := rules.refusal
	for _, key := range slices.Sorted(maps.Keys(added)) {
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(added[key]) > 256:
			return nil, refusal("The tag %q needs a key of 1 to 128 characters and a value of 256 at most", key)
		case !rules.text.MatchString(key) || !rules.text.MatchString(added[key]):
			return nil, refusal("The key and value of the tag %q must match %s", key, rules.text)
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return nil, refusal("Tag keys starting with 'aws:' are reserved for internal use")
		}
	}
	tags := map[string]string{}
	maps.Copy(tags, old)
	maps.Copy(tags, added)
	if len(tags) > maxTags {
		return nil, refusal("A resource has %d tags at most", maxTags)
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
	return ec2TagRules.apply(old, EC2Tags(added))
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
			instance := r.instance(id)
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
