package decide

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
)

const (
	// keptPrefix starts the Config of a copy of someone else's version, whose settings Berth did not digest.
	keptPrefix = "kept-"
	// newestKept covers instances that are being launched, and are in no list yet.
	newestKept = 3
	// pruneBatch makes one call serve several rotations of a join token.
	pruneBatch = 5
)

// template is a pool's launch template as it is once the plan's actions are done.
type template struct {
	*pool.Template
	// wanted is the version that instances are to run.
	wanted int64
	pinned bool
	// pending says that those actions are still to be done, so that nothing else may rely on them.
	pending bool
	// kept says that the pool's settings were refused, and the template stays with the running ones.
	kept bool
	// external says that it was made elsewhere, and is not the pool's to change.
	external bool
}

// config names the configuration that instances are to have.
func (t *template) config() string {
	config, _ := t.ownConfig(t.Version(t.wanted))
	return config
}

// ownConfig also says whether that is a digest of the settings.
func (t *template) ownConfig(version *launchtemplate.Version) (config string, digested bool) {
	if t.external {
		return fmt.Sprint(t.ID, ":", version.Number), true
	}
	if config = t.StampOf(version).Config; config == "" {
		config = keptPrefix + strconv.FormatInt(version.Number, 10)
	}
	return config, !strings.HasPrefix(config, keptPrefix)
}

// isCurrent says that instances of a version need no replacing.
func (t *template) isCurrent(version *launchtemplate.Version) bool {
	wanted := t.Version(t.wanted)
	config, digested := t.ownConfig(version)
	wantedConfig, wantedDigested := t.ownConfig(wanted)
	return config == wantedConfig || t.kept && !wantedDigested || !digested && wanted.Content != nil && version.Matches(wanted.Content)
}

// reference is how a group names the template.
func (t *template) reference() autoscaling.TemplateRef {
	if t.pinned {
		return autoscaling.TemplateRef{ID: t.ID, Version: strconv.FormatInt(t.wanted, 10)}
	}
	return autoscaling.TemplateRef{ID: t.ID, Version: autoscaling.Latest}
}

// causeBetween returns the first difference between two versions, and the names of all.
func causeBetween(old, next *launchtemplate.Version) (pool.Cause, string) {
	if old == nil || old.Content == nil || next.Content == nil {
		return pool.Cause{Field: "awsLaunchTemplate"}, "its settings"
	}
	differences := next.Content.Differences(old.Content)
	if len(differences) > 0 {
		fields := make([]string, len(differences))
		for i, difference := range differences {
			fields[i] = difference.Field
		}
		return pool.Cause(differences[0]), strings.Join(fields, ", ")
	}
	changes := ownership.DiffTags(old.Content.Tags, next.Content.Tags, slices.Collect(maps.Keys(old.Content.Tags)))
	switch {
	case !old.Matches(next.Content) || old.Stamp.Config != "" && old.Stamp.Config != next.Stamp.Config:
		return pool.Cause{Field: "awsLaunchTemplate"}, "its settings"
	case old.Stamp.Data == next.Stamp.Data && !changes.Empty():
		return tagCause(old.Content.Tags, changes), "tags"
	}
	// Only digests are shown, since the data holds credentials.
	return pool.Cause{Field: "bootstrapData", Old: old.Stamp.Data, New: next.Stamp.Data}, "bootstrap data"
}

// tagSummary counts the changes, since a cause names only the first.
func tagSummary(resource string, changes ownership.TagChanges) string {
	if changed := len(changes.Set) + len(changes.Remove); changed > 1 {
		return fmt.Sprintf("Change %d tags of %s", changed, resource)
	}
	return "Tag " + resource
}

func tagCause(have map[string]string, changes ownership.TagChanges) pool.Cause {
	key := slices.Min(slices.AppendSeq(slices.Clone(changes.Remove), maps.Keys(changes.Set)))
	return pool.Cause{Field: "tags[" + key + "]", Old: have[key], New: changes.Set[key]}
}

// tidyTemplates deletes old versions, and any second template that a creation whose answer was lost left.
func (d *decision) tidyTemplates(t *template, prune pool.PruneTemplate, inUse []int64) {
	if t.external {
		return
	}
	for i, version := range t.Versions {
		if i < len(t.Versions)-newestKept && version.Number != t.Default && version.Number != t.wanted && !slices.Contains(inUse, version.Number) {
			prune.Versions = append(prune.Versions, version.Number)
		}
	}
	if prune.Template, prune.Bucket = t.Template, d.bucket(); len(prune.Versions) >= pruneBatch {
		d.do(pool.Action{
			Operation: prune, Summary: fmt.Sprintf("Delete %d old versions of launch template %s", len(prune.Versions), t.Name),
			Condition: v1beta2.LaunchTemplateReadyCondition, Routine: true,
		})
	}
	d.deleteTemplates(d.seen.Templates.Value[1:])
}

func (d *decision) deleteTemplates(templates []*pool.Template) {
	for _, each := range templates {
		d.do(pool.Action{Operation: pool.DeleteTemplate{Template: each, Bucket: d.bucket()}, Summary: "Delete launch template " + each.Name})
	}
}
