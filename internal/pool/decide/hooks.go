package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// drainHook continues on a timeout, so that other hooks still run if Berth is down.
var drainHook = autoscaling.Hook{
	Name: pool.DrainHook, Transition: "autoscaling:EC2_INSTANCE_TERMINATING", DefaultResult: "CONTINUE", HeartbeatSeconds: int32(pool.DrainHookTimeout / time.Second),
}

// wantedHooks returns the pool's hooks that are not dormant, and Berth's own.
func (d *decision) wantedHooks() (wanted []autoscaling.Hook, dormant []string) {
	for _, hook := range autoscaling.HooksFor(d.want.Spec.LifecycleHooks) {
		if slices.Contains(d.applied.DormantHooks, digest.Of(hook)) && !d.want.Commands.Approved {
			dormant = append(dormant, hook.Name)
		} else if hook.Name != pool.DrainHook {
			wanted = append(wanted, hook)
		}
	}
	if d.want.Drains() {
		wanted = append(wanted, drainHook)
	}
	return wanted, dormant
}

// hookNames includes the dormant ones, which stay on a group that has them.
func (d *decision) hookNames() []string {
	wanted, names := d.wantedHooks()
	for _, hook := range wanted {
		names = append(names, hook.Name)
	}
	return names
}

// hooks sets the groups' lifecycle hooks, and reports on them.
func (d *decision) hooks(groups []*autoscaling.Group) {
	wanted, dormant := d.wantedHooks()
	var obstacle *pool.Obstacle
	if slices.ContainsFunc(d.want.Spec.LifecycleHooks, func(hook v1beta2.LifecycleHook) bool { return hook.Name == pool.DrainHook }) {
		obstacle = pool.Refuse(v1beta2.InvalidSpecReason, "The hook name %s is Berth's own; give the one in lifecycleHooks another", pool.DrainHook)
	} else if len(d.plan.Notes.Hooks) == 0 {
		d.plan.Conditions[v1beta2.LifecycleHookReadyCondition] = nil
		return
	}
	removable := without(d.plan.Notes.Hooks, dormant)
	for _, group := range groups {
		have := d.seen.Hooks[group.Name]
		if obstacle = d.firstOf(obstacle, pool.AWSFailure(have.Err)); have.Err != nil || group.Status != "" {
			continue
		}
		var before, after []string
		for _, hook := range have.Value {
			if slices.Contains(removable, hook.Name) && !slices.Contains(wanted, hook) {
				before = append(before, hook.Name)
			}
		}
		for _, hook := range wanted {
			if !slices.Contains(have.Value, hook) {
				after = append(after, hook.Name)
			}
		}
		if len(before)+len(after) > 0 {
			d.do(pool.Action{
				Operation: pool.SetHooks{Group: group.Name, Have: have.Value, Want: wanted, Managed: removable}, Summary: "Change the lifecycle hooks of group " + group.Name,
				Cause: pool.Cause{Field: "lifecycleHooks", Old: strings.Join(before, ", "), New: strings.Join(after, ", ")}, Condition: v1beta2.LifecycleHookReadyCondition,
			})
		}
	}
	if len(dormant) > 0 {
		d.affirm(v1beta2.LifecycleHookReadyCondition, v1beta2.ReadyReason,
			fmt.Sprintf("CAPA does not apply a nodegroup's lifecycleHooks, so Berth leaves %s as they were. To apply one, edit it", strings.Join(dormant, ", ")))
	}
	d.report(v1beta2.LifecycleHookReadyCondition, obstacle)
}
