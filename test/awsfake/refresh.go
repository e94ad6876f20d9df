package awsfake

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// refresh is an instance refresh. The instances that it still has to replace have ReplaceAt set.
type refresh struct {
	types.InstanceRefresh
	// NotBefore is the earliest time at which its present status can end.
	NotBefore time.Time
	Total     int32
}

const (
	refreshPatience = time.Hour
	refreshMemory   = 6 * 7 * 24 * time.Hour
)

// launchesFirst is false if the refresh terminates an instance as it launches the replacement. It does
// so without MaxHealthyPercentage, and when the bounds leave room below the group's size but none above.
func (f *refresh) launchesFirst(size int32) bool {
	p := val(f.Preferences)
	if p.MaxHealthyPercentage == nil {
		return false
	}
	return (size+1)*100 <= size**p.MaxHealthyPercentage || (size-1)*100 < size**p.MinHealthyPercentage
}

func (g *group) activeRefresh() *refresh {
	if len(g.Refreshes) > 0 && g.Refreshes[0].EndTime == nil {
		return g.Refreshes[0]
	}
	return nil
}

func (r *Region) startRefresh(in *autoscaling.StartInstanceRefreshInput) (*autoscaling.StartInstanceRefreshOutput, *Error) {
	g, err := r.liveGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	if g.activeRefresh() != nil {
		return nil, refuse("InstanceRefreshInProgress", "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.")
	}
	in = clone(in)
	if err := checkRefresh(in); err != nil {
		return nil, err
	}
	if in.DesiredConfiguration != nil {
		if err := r.acceptSource(*in.DesiredConfiguration, &g.AutoScalingGroup); err != nil {
			return nil, err
		}
	}
	now, takes := r.cloud.now(), r.cloud.options.Timing.Refresh
	f := &refresh{NotBefore: now.Add(takes), InstanceRefresh: types.InstanceRefresh{
		InstanceRefreshId: new(r.cloud.newUUID()), AutoScalingGroupName: g.AutoScalingGroupName, StartTime: &now,
		Status: types.InstanceRefreshStatusInProgress, Preferences: in.Preferences, DesiredConfiguration: in.DesiredConfiguration,
	}}
	g.Refreshes = slices.Insert(g.Refreshes, 0, f)
	stale := kept(g.Members, (*Instance).counts)
	if wanted, err := r.recipe(g.source(), r.vpcOf(&g.AutoScalingGroup)); err == nil && val(val(in.Preferences).SkipMatching) {
		stale = kept(stale, func(i *Instance) bool {
			return i.TemplateID != *wanted.version.LaunchTemplateId || i.TemplateVersion != *wanted.version.VersionNumber || !slices.Contains(wanted.instanceTypes, i.Type)
		})
	}
	f.Total = int32(len(stale))
	g.replaceOver(stale, now, takes)
	return &autoscaling.StartInstanceRefreshOutput{InstanceRefreshId: f.InstanceRefreshId}, nil
}

func checkRefresh(in *autoscaling.StartInstanceRefreshInput) *Error {
	p := val(in.Preferences)
	least, most := int32(90), int32(100)
	if p.MinHealthyPercentage != nil {
		least = *p.MinHealthyPercentage
	}
	if p.MaxHealthyPercentage != nil {
		most = *p.MaxHealthyPercentage
	}
	switch {
	case in.Strategy != "" && !slices.Contains(in.Strategy.Values(), in.Strategy):
		return invalid("The strategy %s is invalid", in.Strategy)
	case least < 0 || least > 100 || most < 100 || most > 200 || most-least > 100:
		return invalid("MinHealthyPercentage is 0 to 100, MaxHealthyPercentage is 100 to 200, and they differ by 100 at most")
	case p.MaxHealthyPercentage != nil && p.MinHealthyPercentage == nil:
		return invalid("If you specify MaxHealthyPercentage, you must also specify MinHealthyPercentage")
	case val(p.InstanceWarmup) < 0:
		return invalid("InstanceWarmup cannot be negative")
	case val(p.AutoRollback) && in.DesiredConfiguration == nil:
		return invalid("AutoRollback needs a desired configuration")
	}
	return nil
}

// replaceOver spreads the replacement of instances evenly over a time.
func (g *group) replaceOver(instances []*Instance, start time.Time, takes time.Duration) {
	for n, i := range instances {
		i.ReplaceAt = start.Add(takes * time.Duration(n+1) / time.Duration(len(instances)+1))
	}
	g.Due = start
}

func (g *group) stopReplacing() {
	for _, i := range g.Members {
		i.ReplaceAt = time.Time{}
	}
}

func (g *group) stepRefresh(t time.Time) {
	f := g.activeRefresh()
	if f == nil {
		return
	}
	left := int32(len(kept(g.Members, func(i *Instance) bool { return !i.ReplaceAt.IsZero() })))
	if f.Status == types.InstanceRefreshStatusInProgress {
		f.InstancesToUpdate, f.PercentageComplete = &left, new(100-100*left/max(f.Total, 1))
	}
	switch deadline := f.NotBefore.Add(refreshPatience); {
	case t.Before(f.NotBefore):
		g.wakeAt(f.NotBefore, t)
	case f.Status == types.InstanceRefreshStatusCancelling:
		g.endRefresh(types.InstanceRefreshStatusCancelled, "Cancelled due to user request.", t)
	case slices.ContainsFunc(g.Members, func(i *Instance) bool { return i.Held() && i.Trigger == EndRefresh }):
		// The end of the wait wakes the group.
	case left == 0 && (f.Total == 0 || g.full()):
		source := g.source()
		g.LaunchTemplate, g.MixedInstancesPolicy = source.LaunchTemplate, source.MixedInstancesPolicy
		g.endRefresh(types.InstanceRefreshStatusSuccessful, "", t)
	case t.Before(deadline):
		g.wakeAt(deadline, t)
	default:
		g.endRefresh(types.InstanceRefreshStatusFailed, "The instance refresh timed out waiting for instances to be replaced.", t)
	}
}

func (g *group) endRefresh(status types.InstanceRefreshStatus, reason string, t time.Time) {
	f := g.activeRefresh()
	f.Status, f.EndTime = status, &t
	if reason != "" {
		f.StatusReason = &reason
	}
	g.stopReplacing()
}

func (r *Region) cancelRefresh(in *autoscaling.CancelInstanceRefreshInput) (*autoscaling.CancelInstanceRefreshOutput, *Error) {
	g, err := r.group(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	f := g.activeRefresh()
	if f == nil || f.Status == types.InstanceRefreshStatusCancelling {
		return nil, refuse("ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found for Auto Scaling group %s", *g.AutoScalingGroupName)
	}
	g.stopReplacing()
	g.Due = r.cloud.now()
	f.Status, f.NotBefore = types.InstanceRefreshStatusCancelling, g.Due.Add(r.cloud.options.Timing.CancelRefresh)
	return &autoscaling.CancelInstanceRefreshOutput{InstanceRefreshId: f.InstanceRefreshId}, nil
}

func (r *Region) describeRefreshes(in *autoscaling.DescribeInstanceRefreshesInput) (*autoscaling.DescribeInstanceRefreshesOutput, *Error) {
	g, err := r.group(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	refreshes := kept(r.recentRefreshes(g), func(f types.InstanceRefresh) bool {
		return len(in.InstanceRefreshIds) == 0 || slices.Contains(in.InstanceRefreshIds, *f.InstanceRefreshId)
	})
	key := func(f types.InstanceRefresh) string { return newestFirst(*f.InstanceRefreshId) }
	refreshes, token, err := page(r.cloud, refreshes, key, autoScalingPaging(50), in.MaxRecords, in.NextToken)
	return &autoscaling.DescribeInstanceRefreshesOutput{InstanceRefreshes: refreshes, NextToken: token}, err
}

// recentRefreshes leaves out what Auto Scaling has forgotten.
func (r *Region) recentRefreshes(g *group) []types.InstanceRefresh {
	recent := kept(g.Refreshes, func(f *refresh) bool { return f.EndTime == nil || r.cloud.now().Sub(*f.StartTime) < refreshMemory })
	return mapped(recent, func(f *refresh) types.InstanceRefresh { return f.InstanceRefresh })
}
