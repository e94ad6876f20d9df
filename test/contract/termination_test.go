package contract

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

// frozenWorld has a clock that only Advance moves.
func frozenWorld(t *testing.T, timing awsfake.Timing) *world {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return standIn(t, awsfake.Options{Now: func() time.Time { return start }, Timing: timing})
}

func (w *world) firstInstance() string { return w.region.Instances()[0].ID }

func (w *world) inEC2(id string) ec2types.Instance {
	return ok(w.ec2.DescribeInstances(w.ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})).Reservations[0].Instances[0]
}

func (w *world) wantEnds(when string, want ...awsfake.EndCause) {
	equal(w, "ends "+when, each(w.region.Ends(), func(e awsfake.End) awsfake.EndCause { return e.Cause }), want)
}

func TestWhatEndsAHooksWait(t *testing.T) {
	for name, c := range map[string]struct {
		// act leaves the instance held, and finish releases it.
		act, finish func(w *world, id string)
		want        awsfake.EndCause
	}{
		"every hook completes": {
			func(w *world, id string) {
				w.complete(id, "short", "CONTINUE")
				equal(w, "completing twice", w.complete(id, "short", "CONTINUE"), "ValidationError")
				equal(w, "a late heartbeat", w.heartbeat(id, "short"), "ValidationError")
				equal(w, "an unknown result", w.complete(id, "long", "continue"), "ValidationError")
			},
			func(w *world, id string) { w.complete(id, "long", "CONTINUE") }, awsfake.EndTerminateCall,
		},
		"one hook abandons": {
			func(*world, string) {},
			func(w *world, id string) { w.complete(id, "short", "ABANDON") }, awsfake.EndTerminateCall,
		},
		"the longest times out": {
			func(w *world, _ string) { w.cloud.Advance(2*time.Hour - time.Second) },
			func(w *world, _ string) { w.cloud.Advance(time.Second) }, awsfake.EndHookTimeout,
		},
		"a timeout abandons": {
			func(w *world, _ string) { w.putHook("short", 60, "ABANDON") },
			func(w *world, _ string) { w.cloud.Advance(time.Minute) }, awsfake.EndHookTimeout,
		},
		"heartbeats reach 100 timeouts": {
			func(w *world, id string) {
				w.complete(id, "long", "CONTINUE")
				for range 199 {
					w.cloud.Advance(30 * time.Second)
					w.heartbeat(id, "short")
				}
			},
			func(w *world, _ string) { w.cloud.Advance(30 * time.Second) }, awsfake.EndHookTimeout,
		},
		"heartbeats reach 48 hours": {
			func(w *world, id string) {
				for range 47 {
					w.cloud.Advance(time.Hour)
					w.heartbeat(id, "long")
				}
			},
			func(w *world, _ string) { w.cloud.Advance(time.Hour) }, awsfake.EndHookTimeout,
		},
		"the hook is deleted": {
			func(w *world, id string) { w.complete(id, "short", "CONTINUE") },
			func(w *world, _ string) {
				ok(w.autoscaling.DeleteLifecycleHook(w.ctx, &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: &w.name, LifecycleHookName: new("long")}))
			}, awsfake.EndTerminateCall,
		},
		"the group is deleted by force": {
			func(*world, string) {},
			func(w *world, _ string) { w.deleteGroup(true) }, awsfake.EndGroupDeletion,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := frozenWorld(t, awsfake.Timing{})
			w.createGroup()
			w.putHook("short", 60, "CONTINUE")
			w.putHook("long", 7200, "CONTINUE")
			id := w.firstInstance()
			var observed []awsfake.End
			w.cloud.OnEnd(func(end awsfake.End) { observed = append(observed, end) })
			equal(w, "the call", w.terminate(id, false), "accepted")
			c.act(w, id)
			equal(w, "states while it is held", each(w.states(), text), []string{"Terminating:Wait", "InService", "InService", "InService"})
			equal(w, "EC2's state", w.inEC2(id).State.Name, "running")
			w.wantEnds("while it is held")

			c.finish(w, id)
			equal(w, "EC2's state at the end", w.inEC2(id).State.Name, "terminated")
			end := w.region.Ends()[0]
			equal(w, "the end", []string{end.Instance.ID, text(end.Trigger), text(end.Cause)}, []string{id, "TerminateCall", text(c.want)})
			equal(w, "the observed end", observed[0].Cause, c.want)
		})
	}
}

func text[T ~string](value T) string { return string(value) }

func TestWhatGoesThroughHooks(t *testing.T) {
	for cause, start := range map[awsfake.EndCause]func(*world){
		awsfake.EndScaleIn:     func(w *world) { w.region.Scale(w.name, 2) },
		awsfake.EndHealthCheck: func(w *world) { w.region.FailHealthCheck(w.firstInstance()) },
		awsfake.EndRebalance: func(w *world) {
			w.updateGroup(autoscaling.UpdateAutoScalingGroupInput{VPCZoneIdentifier: subnetList(w.network.Private[1:]...)})
		},
		awsfake.EndRefresh: func(w *world) {
			ok(w.autoscaling.StartInstanceRefresh(w.ctx, &autoscaling.StartInstanceRefreshInput{AutoScalingGroupName: &w.name}))
			equal(w, "the refresh", w.region.Refreshes(w.name)[0].Status, "InProgress")
		},
	} {
		t.Run(text(cause), func(t *testing.T) {
			w := frozenWorld(t, awsfake.Timing{Terminate: time.Minute})
			w.createGroup()
			w.putHook("drain", 600, "CONTINUE")
			id := w.firstInstance()
			start(w)
			equal(w, "held", w.states()[0], "Terminating:Wait")
			w.wantEnds("while it is held")
			w.complete(id, "drain", "CONTINUE")
			equal(w, "released", []string{text(w.states()[0]), text(w.inEC2(id).State.Name)}, []string{"Terminating:Proceed", "shutting-down"})
			w.wantEnds("once released", cause)
		})
	}
}

func TestSpotReclaimDoesNotWait(t *testing.T) {
	w := frozenWorld(t, awsfake.Timing{})
	ok(w.autoscaling.CreateAutoScalingGroup(w.ctx, w.mixedGroupInput(0)))
	w.putHook("drain", 600, "CONTINUE")
	id := w.firstInstance()
	equal(w, "reclaimed", w.region.ReclaimSpot(id), true)
	w.wantEnds("at once", awsfake.EndSpotReclaim)
	equal(w, "states", []string{text(w.states()[0]), text(w.inEC2(id).State.Name)}, []string{"Terminating:Wait", "terminated"})
	w.complete(id, "drain", "CONTINUE")
	equal(w, "instances", each(w.states(), text), []string{"InService", "InService", "InService"})
	w.wantEnds("after the hook", awsfake.EndSpotReclaim)
}

func TestDecrementsEmptyAGroup(t *testing.T) {
	w := frozenWorld(t, awsfake.Timing{})
	w.createGroup()
	equal(w, "an unknown instance", w.terminate("i-0123", true), "ValidationError")
	instances := w.region.Instances()
	both := ok(w.autoscaling.TerminateInstanceInAutoScalingGroup(w.ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		AutoScalingGroupName: &w.name, InstanceIds: []string{instances[0].ID, instances[2].ID}, ShouldDecrementDesiredCapacity: new(true),
	}))
	equal(w, "activities, size and instances", []int{len(both.Activities), int(*w.group().DesiredCapacity), len(w.states())}, []int{2, 1, 1})
	equal(w, "the one that stays", w.firstInstance(), instances[1].ID)
	equal(w, "at the minimum size", w.terminate(instances[1].ID, true), "ValidationError")
	equal(w, "deleting with an instance", w.deleteGroup(false), "ResourceInUse")

	w.putHook("drain", 600, "CONTINUE")
	w.updateGroup(autoscaling.UpdateAutoScalingGroupInput{MinSize: new(int32(0))})
	equal(w, "above the minimum size", w.terminate(instances[1].ID, true), "accepted")
	equal(w, "deleting with a held instance", w.deleteGroup(false), "ScalingActivityInProgress")
	w.complete(instances[1].ID, "drain", "CONTINUE")
	equal(w, "deleting an empty group", w.deleteGroup(false), "accepted")
	equal(w, "groups", len(w.groups()), 0)
}

func TestEndsInANodegroup(t *testing.T) {
	w := frozenWorld(t, awsfake.Timing{DesiredSizeLag: 2 * time.Minute, NodegroupDrain: time.Minute})
	ok(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput()))
	equal(w, "the call", w.terminate(w.firstInstance(), true), "accepted")
	w.wantEnds("while EKS drains")
	w.cloud.Advance(time.Minute)
	w.wantEnds("after its drain", awsfake.EndTerminateCall)
	equal(w, "EKS's size and the group's", []int32{*w.nodegroup().ScalingConfig.DesiredSize, *w.region.Groups()[0].DesiredCapacity}, []int32{2, 1})
	w.cloud.Advance(time.Minute)
	equal(w, "EKS's size later", *w.nodegroup().ScalingConfig.DesiredSize, 1)

	equal(w, "an update", w.updateNodegroup(eks.UpdateNodegroupVersionInput{}), "accepted")
	w.cloud.Advance(time.Hour)
	ok(w.eks.DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: new(eksCluster), NodegroupName: &w.name}))
	w.wantEnds("at last", awsfake.EndTerminateCall, awsfake.EndNodegroupUpdate, awsfake.EndNodegroupDeletion)
}
