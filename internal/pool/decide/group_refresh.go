package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// noTarget marks a rollout whose refresh Berth is stopping, so that its end is not taken for a failure.
const noTarget = "none"

func (d *decision) refreshDisabled() bool {
	return d.want.Group != nil && d.want.Group.RefreshPreferences != nil && d.want.Group.RefreshPreferences.Disable
}

// markOutdated marks the instances whose configuration is not the wanted one. Berth replaces them itself
// under Drain, and after an edit was undone: a refresh would also replace those that are right again.
func (d *decision) markOutdated(f *fleet, group *autoscaling.Group, t *template) {
	if t == nil {
		f.unsure = true
		return
	}
	state, wanted := pool.RolloutIn(group.Tags), t.Version(t.wanted)
	var stale []*node
	oldestRight, newestWrong, otherData := t.Latest+1, int64(0), 0
	for _, n := range f.staying() {
		number := pool.Number(n.Template.Version)
		version := t.Version(number)
		if n.Template.ID != t.ID {
			version, number = nil, 0
		}
		// An instance may be newer than what is known of the template.
		current := number > t.Latest || cmp.Or(state.Settled, t.config()) == t.config()
		if version != nil {
			current = t.isCurrent(version)
		}
		if t.external {
			current = n.Template == t.reference()
		}
		if !current {
			if n.cause, _ = causeBetween(version, wanted); t.external {
				n.cause = externalCause(n.Template, t.reference())
			}
			stale, newestWrong = append(stale, n), max(newestWrong, number)
			continue
		}
		oldestRight = min(oldestRight, number)
		if version != nil && version.Content != nil && wanted.Content != nil && version.Content.Script != "" && wanted.Content.Script != "" && version.Content.Script != wanted.Content.Script {
			otherData++
		}
	}
	undone := oldestRight < newestWrong && state.Target != t.config()
	ours := (d.want.Drains() || undone) && !d.refreshDisabled() && d.failedRefresh(state, t.config()) == nil
	for _, n := range stale {
		n.mark(outdated, n.cause, ours)
		n.excused = d.refreshDisabled()
	}
	if otherData > 0 {
		d.hold(heldRollout, v1beta2.BootstrapDataChangedReason, time.Time{},
			"%d nodes were launched with other bootstrap data, join tokens aside. New nodes get the present data; to replace the others, use berth restart", otherData)
	}
}

// failedRefresh returns the obstacle if the refresh towards a configuration has ended short of it.
func (d *decision) failedRefresh(state pool.Rollout, wanted string) *pool.Obstacle {
	last := d.seen.Refresh.Value
	const wayOut = "Berth tries again when the template changes, or when you remove the group's tag " + pool.RolloutTag
	switch {
	case state.Target != wanted || d.seen.Refresh.Err != nil:
	case last.State == autoscaling.RefreshFailed && last.ID != state.After:
		return pool.Fault(v1beta2.RefreshFailedReason, "Instance refresh %s ended as %s: %s. %s", last.ID, last.Status, strings.TrimSuffix(last.Reason, "."), wayOut)
	case last.State == autoscaling.NoRefresh && strings.HasPrefix(d.applied.Refresh, state.String()+" "):
		return pool.Fault(v1beta2.RefreshFailedReason, "Instance refresh %s did not finish, and AWS no longer lists it. %s", strings.TrimPrefix(d.applied.Refresh, state.String()+" "), wayOut)
	}
	return nil
}

// refresh runs one instance refresh for each configuration that instances lack, unless Berth replaces them itself.
func (d *decision) refresh(f *fleet, group *autoscaling.Group, t *template) {
	const condition = v1beta2.InstanceRefreshStartedCondition
	wanted, state, last := t.config(), pool.RolloutIn(group.Tags), d.seen.Refresh.Value
	if d.seen.Refresh.Err != nil {
		d.report(condition, pool.AWSFailure(d.seen.Refresh.Err))
		f.unsure = true
		return
	}
	state.Settled = cmp.Or(state.Settled, wanted)
	stale := filter(f.staying(), func(n *node) bool { return n.flaw == outdated })
	serving := state.Target != "" && last.State != autoscaling.NoRefresh && last.ID != state.After
	if serving && state.Target == wanted {
		d.applied.Refresh = state.String() + " " + last.ID
	} else if !strings.HasPrefix(d.applied.Refresh, state.String()+" ") {
		d.applied.Refresh = ""
	}
	byBerth := d.want.Drains() || slices.ContainsFunc(stale, func(n *node) bool { return n.ours })
	stopped := d.refreshDisabled() || byBerth || d.want.Disruption().Paused
	failed := d.failedRefresh(state, wanted)

	switch {
	case last.Active() && state.Target != "" && !serving:
		if last.State == autoscaling.RefreshRunning {
			d.do(pool.Action{Operation: pool.CancelRefresh{Group: group.Name}, Summary: "Cancel the instance refresh of group " + group.Name, Condition: condition})
		}
		d.affirm(condition, v1beta2.RefreshingReason, fmt.Sprintf("Waiting for the stale instance refresh %s to stop", last.ID))
	case last.Active() && state.Target == wanted && (!stopped || last.State == autoscaling.RefreshStopping):
		d.affirm(condition, v1beta2.RefreshingReason, fmt.Sprintf("Instance refresh %s is replacing instances", last.ID))
	case failed != nil && len(stale) > 0 && !d.refreshDisabled():
		d.report(condition, failed)
	case state.Target != "" && state.Target != noTarget && (stopped || state.Target != wanted && len(stale) == 0) && !d.justRefreshed(state, wanted, stale):
		d.beginRollout(group, state, noTarget)
	case len(stale) == 0:
		d.writeRollout(group, pool.Rollout{Settled: wanted})
		d.report(condition, pool.Wait(v1beta2.UpToDateReason, ""))
	case stopped:
		d.writeRollout(group, pool.Rollout{Settled: state.Settled})
		if d.refreshDisabled() {
			d.report(condition, pool.Wait(v1beta2.RefreshDisabledReason, "%d instances run an older configuration, and refreshPreferences.disable leaves them", len(stale)))
		} else if byBerth {
			d.report(condition, pool.Wait(v1beta2.RollingOutReason, "Berth replaces the instances itself, with no instance refresh"))
		} else {
			f.obstacle = d.closed(heldRollout, routine)
			d.report(condition, f.obstacle)
		}
	case state.Target != wanted:
		d.beginRollout(group, state, wanted)
	case !serving:
		d.startRefresh(f, group, stale)
	default:
		// The refresh succeeded. Most likely the instances were read before it did.
		if fresh, settled := d.include(pool.FreshGroups), d.lasted("leftovers of a refresh", d.want.Settings.ReadLag); fresh && settled {
			d.beginRollout(group, state, wanted)
		}
	}
}

// justRefreshed says that a refresh has brought every instance to the wanted configuration.
func (d *decision) justRefreshed(state pool.Rollout, wanted string, stale []*node) bool {
	last := d.seen.Refresh.Value
	return state.Target == wanted && len(stale) == 0 && last.ID != state.After && last.State == autoscaling.RefreshSucceeded
}

// beginRollout notes which refresh came last. The next plan, which reads the note, acts on it.
func (d *decision) beginRollout(group *autoscaling.Group, state pool.Rollout, target string) {
	if state.Target != "" && state.Target != target && slices.ContainsFunc(group.Instances, func(i autoscaling.Instance) bool { return i.Template.ID != group.Template.ID }) {
		// The instances of a lost template were left between two configurations.
		state.Settled = "mixed"
	}
	state.Target = target
	d.do(pool.Action{
		Operation: pool.BeginRollout{Group: group, Rollout: state}, Summary: "Note a rollout on group " + group.Name,
		Condition: v1beta2.InstanceRefreshStartedCondition, Routine: true,
	})
	message := "An instance refresh is about to start"
	if target == noTarget {
		message = "Berth is about to stop the instance refresh"
	}
	d.affirm(v1beta2.InstanceRefreshStartedCondition, v1beta2.RefreshingReason, message)
}

func (d *decision) writeRollout(group *autoscaling.Group, state pool.Rollout) {
	if changes := ownership.DiffTags(group.Tags, map[string]string{pool.RolloutTag: state.String()}, nil); !changes.Empty() {
		d.do(pool.Action{
			Operation: pool.TagGroup{Group: group, Changes: changes}, Summary: "Note the rollout's state on group " + group.Name,
			Condition: v1beta2.InstanceRefreshStartedCondition, Routine: true,
		})
	}
}

func (d *decision) startRefresh(f *fleet, group *autoscaling.Group, stale []*node) {
	if f.obstacle = d.closed(heldRollout, routine); f.obstacle != nil {
		d.report(v1beta2.InstanceRefreshStartedCondition, f.obstacle)
		return
	}
	d.do(pool.Action{
		Operation: pool.StartRefresh{Group: group, Preferences: d.want.Group.RefreshPreferences}, Cause: stale[0].cause, Replaces: len(f.staying()),
		Summary: fmt.Sprintf("Start an instance refresh of group %s, which does not drain nodes", group.Name), Condition: v1beta2.InstanceRefreshStartedCondition,
	})
	d.affirm(v1beta2.InstanceRefreshStartedCondition, v1beta2.RefreshingReason, "An instance refresh is starting")
}
