package pool

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

const (
	// BaselineTag holds a version's number and a stamp. It vouches for that version
	// and the earlier ones without a stamp, so that adoption needs no new version.
	BaselineTag = "berth.cluster.x-k8s.io/adopted"
	// GenerationTag counts a pool's moves, and so tells a successor from its predecessor.
	GenerationTag = "berth.cluster.x-k8s.io/generation"
)

// Template is one of a pool's launch templates.
type Template struct {
	*launchtemplate.Template
	// Versions is as AWS lists them, oldest first.
	Versions []launchtemplate.Version
}

// Version returns a version, or nil.
func (t *Template) Version(number int64) *launchtemplate.Version {
	if at := slices.IndexFunc(t.Versions, func(v launchtemplate.Version) bool { return v.Number == number }); at >= 0 {
		return &t.Versions[at]
	}
	return nil
}

// Newest returns the last version that was read.
func (t *Template) Newest() *launchtemplate.Version { return &t.Versions[len(t.Versions)-1] }

// StampOf returns a version's own stamp or the one that vouches for it, and else the zero Stamp.
func (t *Template) StampOf(version *launchtemplate.Version) launchtemplate.Stamp {
	if upTo, vouched, _ := strings.Cut(t.Tags[BaselineTag], " "); version.Stamp == (launchtemplate.Stamp{}) && version.Number <= Number(upTo) {
		return launchtemplate.ParseStamp(vouched)
	}
	return version.Stamp
}

// Running returns the version whose settings the pool runs with: the newest
// that has a stamp or, if none has, the newest.
func (t *Template) Running() *launchtemplate.Version {
	for i := range slices.Backward(t.Versions) {
		if t.StampOf(&t.Versions[i]) != (launchtemplate.Stamp{}) {
			return &t.Versions[i]
		}
	}
	return t.Newest()
}

// With returns the template after a version is added.
func (t *Template) With(version launchtemplate.Version, content launchtemplate.Content) *Template {
	content.UserData = nil
	version.Content = &content
	next := &Template{Template: new(*t.Template), Versions: append(slices.Clone(t.Versions), version)}
	next.Latest = version.Number
	return next
}

// Tagged returns the template with other tags.
func (t *Template) Tagged(tags map[string]string) *Template {
	next := &Template{Template: new(*t.Template), Versions: t.Versions}
	next.Tags = tags
	return next
}

// Number returns 0 for text that is no number, such as $Latest.
func Number(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}

// VersionsInUse returns the versions of a template that a group or its instances name.
func VersionsInUse(group *autoscaling.Group, templateID string) []int64 {
	numbers := []int64{Number(group.Template.Version)}
	for _, instance := range group.Instances {
		if instance.Template.ID == templateID {
			numbers = append(numbers, Number(instance.Template.Version))
		}
	}
	return numbers
}
