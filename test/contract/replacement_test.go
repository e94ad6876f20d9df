package contract

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) startRefresh(preferences *types.RefreshPreferences) {
	ok(w.autoscaling.StartInstanceRefresh(w.ctx, &autoscaling.StartInstanceRefreshInput{AutoScalingGroupName: &w.name, Preferences: preferences}))
}

func TestWhenARefreshLaunchesFirst(t *testing.T) {
	percent := func(n int32) *int32 { return &n }
	for name, c := range map[string]struct {
		least, most *int32
		serving     int
	}{
		"no preferences":   {nil, nil, 2},
		"maximum omitted":  {percent(100), nil, 2},
		"maximum of 100":   {percent(100), percent(100), 3},
		"no room at all":   {percent(90), percent(110), 3},
		"room below alone": {percent(50), percent(100), 2},
		"room above":       {percent(50), percent(150), 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := frozenWorld(t, awsfake.Timing{})
			w.createGroup()
			w.region.FailLaunches("no capacity")
			w.startRefresh(&types.RefreshPreferences{MinHealthyPercentage: c.least, MaxHealthyPercentage: c.most})
			equal(w, "instances while none can launch", len(w.states()), c.serving)
			w.region.FailLaunches("")
			equal(w, "the refresh", w.region.Refreshes(w.name)[0].Status, "Successful")
			w.wantEnds("once they can", awsfake.EndRefresh, awsfake.EndRefresh, awsfake.EndRefresh)
		})
	}
}

func TestACancelledRefreshIsForgotten(t *testing.T) {
	w := frozenWorld(t, awsfake.Timing{Refresh: time.Hour})
	statuses := func() []string {
		out := ok(w.autoscaling.DescribeInstanceRefreshes(w.ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: &w.name}))
		return each(out.InstanceRefreshes, func(r types.InstanceRefresh) string { return text(r.Status) })
	}
	w.createGroup()
	w.startRefresh(nil)
	equal(w, "cancelling twice", []bool{w.region.CancelRefresh(w.name), w.region.CancelRefresh(w.name)}, []bool{true, false})
	w.cloud.Advance(41 * 24 * time.Hour)
	equal(w, "after 41 days", statuses(), []string{"Cancelled"})
	w.cloud.Advance(24 * time.Hour)
	equal(w, "after six weeks", statuses(), nil)
	w.wantEnds("of the refresh")
}

func (w *world) mixedPolicy(onDemandPercent int32) *types.MixedInstancesPolicy {
	return &types.MixedInstancesPolicy{
		LaunchTemplate:        &types.LaunchTemplate{LaunchTemplateSpecification: &types.LaunchTemplateSpecification{LaunchTemplateName: &w.name}},
		InstancesDistribution: &types.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: &onDemandPercent},
	}
}

func (w *world) mixedGroupInput(onDemandPercent int32) *autoscaling.CreateAutoScalingGroupInput {
	in := w.groupInput()
	in.LaunchTemplate, in.MixedInstancesPolicy = nil, w.mixedPolicy(onDemandPercent)
	return in
}

func TestAChangeOfTheSpotShareReplacesInstances(t *testing.T) {
	w := frozenWorld(t, awsfake.Timing{})
	spot := func() (count int) {
		for _, i := range w.region.Instances() {
			if w.inEC2(i.ID).InstanceLifecycle == "spot" {
				count++
			}
		}
		return count
	}
	share := func(percent int32) {
		w.updateGroup(autoscaling.UpdateAutoScalingGroupInput{MixedInstancesPolicy: w.mixedPolicy(percent)})
	}
	w.createGroup()
	share(100)
	w.wantEnds("with no Spot")
	w.region.FailLaunches("no capacity")
	share(50)
	w.wantEnds("while none can launch")
	w.region.FailLaunches("")
	equal(w, "Spot instances at half of three", spot(), 1)
	share(0)
	equal(w, "Spot instances at all", spot(), 3)
	share(50)
	equal(w, "Spot instances at half again", spot(), 1)
	equal(w, "ends", len(w.region.Ends()), 1+2+2)
	equal(w, "their cause", w.region.Ends()[4].Cause, awsfake.EndSpotShare)
	w.region.Scale(w.name, 1)
	equal(w, "Spot instances after a scale-in", spot(), 0)
}
