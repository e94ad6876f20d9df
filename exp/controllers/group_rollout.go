package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// rolloutTag holds a rollout on the group, so that no restart loses or repeats a refresh.
const rolloutTag = "berth.cluster.x-k8s.io/rollout"

// rollout is how far a group's instances have come.
type rollout struct {
	// settled is the configuration that all instances last had. It speaks for
	// those whose version or template no longer exists.
	settled string
	// target is the configuration being rolled to, if any. Refreshes newer than the one named in after serve it.
	target, after string
}

func (r rollout) String() string {
	if r.target == "" {
		return "settled=" + r.settled
	}
	return "settled=" + r.settled + " target=" + r.target + " after=" + r.after
}

func parseRollout(text string) rollout {
	values := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		values[key] = value
	}
	return rollout{values["settled"], values["target"], values["after"]}
}

func (t *poolTemplate) wantedConfig() string {
	stamp, _ := t.stampOf(t.wanted)
	return stamp.Config
}

// outdated counts the instances whose configuration is not the wanted one.
func (r rollout) outdated(group *autoscaling.Group, template *poolTemplate) int {
	count, wanted := 0, template.wantedConfig()
	for _, instance := range group.Instances {
		config := r.settled
		if number := versionNumber(instance.Template.Version); instance.Template.ID == template.ID {
			if stamp, exists := template.stampOf(number); exists {
				config = stamp.Config
			} else if number > template.Latest {
				// The instance is newer than what is known of the template.
				config = wanted
			}
		}
		if !instance.Leaving && config != wanted {
			count++
		}
	}
	return count
}

// roll runs one instance refresh for each configuration that instances lack.
func (g *groupPass) roll(ctx context.Context, group *autoscaling.Group, template *poolTemplate) error {
	if group.Template != template.reference() {
		return errNothingToReport
	}
	wanted, state := template.wantedConfig(), parseRollout(group.Tags[rolloutTag])
	if state.settled == "" {
		state.settled = wanted
	}
	outdated := state.outdated(group, template)
	if preferences := g.pool.Spec.RefreshPreferences; outdated > 0 && preferences != nil && preferences.Disable {
		return waiting(v1beta2.RefreshDisabledReason, "%d instances run an older configuration, and refreshPreferences.disable leaves them", outdated)
	}
	if outdated == 0 && state.target == "" {
		return g.settleRollout(ctx, group, wanted)
	}
	if state.target != wanted {
		return g.beginRollout(ctx, group, state, wanted)
	}

	last, err := g.aws.LastRefresh(ctx, group.Name, state.String())
	current := last.State != autoscaling.NoRefresh && last.ID != state.after
	switch {
	case err != nil:
		return err
	case !current && last.State == autoscaling.RefreshRunning:
		return g.cancelRefresh(ctx, group)
	case last.Active():
		return g.refreshing(last, current)
	case outdated == 0:
		return g.settleRollout(ctx, group, wanted)
	case !current:
		return g.startRefresh(ctx, group, state)
	case last.State == autoscaling.RefreshFailed:
		return blocked(v1beta2.RefreshFailedReason, "Instance refresh %s ended as %s: %s. Berth tries again when the template changes, or when you remove the group's tag %s",
			last.ID, last.Status, strings.TrimSuffix(last.Reason, "."), rolloutTag)
	}

	// The refresh succeeded. Most likely the instances were read before it did.
	settled := g.lasted(leftoverTimer, g.settle)
	if group, err = g.reread(ctx, group); err != nil || !settled || state.outdated(group, template) == 0 {
		return cmp.Or(err, errNothingToReport)
	}
	return g.beginRollout(ctx, group, state, wanted)
}

// beginRollout notes which refresh came last. The next pass, which reads the note, acts on it.
func (g *groupPass) beginRollout(ctx context.Context, group *autoscaling.Group, state rollout, wanted string) error {
	last, err := autoscaling.LastRefresh(ctx, g.aws.AutoScaling, group.Name)
	if err != nil {
		return err
	}
	if state.target != "" && state.target != wanted {
		// The instances were left between two configurations.
		state.settled = "mixed"
	}
	state.target, state.after = wanted, last.ID
	if err := g.writeRollout(ctx, group, state); err != nil {
		return err
	}
	g.setCondition(v1beta2.InstanceRefreshStartedCondition, metav1.ConditionTrue, v1beta2.RefreshingReason, "An instance refresh is about to start")
	return nil
}

func (g *groupPass) settleRollout(ctx context.Context, group *autoscaling.Group, wanted string) error {
	return cmp.Or(g.writeRollout(ctx, group, rollout{settled: wanted}), waiting(v1beta2.UpToDateReason, ""))
}

func (g *groupPass) writeRollout(ctx context.Context, group *autoscaling.Group, state rollout) error {
	return g.tagGroup(ctx, group, ownership.DiffTags(group.Tags, map[string]string{rolloutTag: state.String()}, nil), false)
}

func (g *groupPass) startRefresh(ctx context.Context, group *autoscaling.Group, state rollout) error {
	started, err := autoscaling.StartRefresh(ctx, g.aws.AutoScaling, group.Name, g.pool.Spec.RefreshPreferences)
	if g.wrote(ctx, "Started an instance refresh of group "+group.Name, err) != nil {
		g.aws.RefreshChanged(group.Name)
		if awserr.Is(err, "InstanceRefreshInProgress") {
			return errAgain
		}
		return err
	}
	g.aws.PutRefresh(group.Name, state.String(), started)
	return g.refreshing(started, true)
}

func (g *groupPass) cancelRefresh(ctx context.Context, group *autoscaling.Group) error {
	defer g.aws.RefreshChanged(group.Name)
	err := g.wrote(ctx, "Cancelled a stale instance refresh of group "+group.Name, autoscaling.CancelRefresh(ctx, g.aws.AutoScaling, group.Name))
	if err == nil || awserr.Is(err, "ActiveInstanceRefreshNotFound") {
		return errAgain
	}
	return err
}

func (g *groupPass) refreshing(refresh autoscaling.Refresh, current bool) error {
	message := fmt.Sprintf("Instance refresh %s is replacing instances", refresh.ID)
	if !current {
		message = fmt.Sprintf("Waiting for the stale instance refresh %s to stop", refresh.ID)
	}
	g.setCondition(v1beta2.InstanceRefreshStartedCondition, metav1.ConditionTrue, v1beta2.RefreshingReason, message)
	return nil
}
