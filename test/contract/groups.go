package contract

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) createRunningGroup() {
	w.createGroup()
	await(w, "instances in service", func() int { return len(w.inService()) }, 3)
}

func (w *world) ofInstancesInService(read func(types.Instance) string) (values []string) {
	for _, instance := range w.group().Instances {
		if instance.LifecycleState == types.LifecycleStateInService {
			values = append(values, read(instance))
		}
	}
	return sorted(values)
}

func (w *world) inService() []string {
	return w.ofInstancesInService(func(i types.Instance) string { return *i.InstanceId })
}

func (w *world) zonesInService() []string {
	return w.ofInstancesInService(func(i types.Instance) string { return *i.AvailabilityZone })
}

func zonesOf(subnets []awsfake.Subnet) []string {
	return sorted(each(subnets, func(s awsfake.Subnet) string { return s.Zone }))
}

func (w *world) moveTo(subnets ...awsfake.Subnet) {
	w.updateGroup(autoscaling.UpdateAutoScalingGroupInput{VPCZoneIdentifier: subnetList(subnets...)})
}

func (w *world) states() []types.LifecycleState {
	return each(w.group().Instances, func(i types.Instance) types.LifecycleState { return i.LifecycleState })
}

func (w *world) putHook(name string, timeout int32, defaultResult string) {
	ok(w.autoscaling.PutLifecycleHook(w.ctx, &autoscaling.PutLifecycleHookInput{
		AutoScalingGroupName: &w.name, LifecycleHookName: &name, LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"),
		HeartbeatTimeout: &timeout, DefaultResult: &defaultResult,
	}))
}

func (w *world) terminate(id string, decrement bool) string {
	return code(w.autoscaling.TerminateInstanceInAutoScalingGroup(w.ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &id, ShouldDecrementDesiredCapacity: &decrement,
	}))
}

func (w *world) complete(id, hook, result string) string {
	return code(w.autoscaling.CompleteLifecycleAction(w.ctx, &autoscaling.CompleteLifecycleActionInput{
		AutoScalingGroupName: &w.name, InstanceId: &id, LifecycleHookName: &hook, LifecycleActionResult: &result,
	}))
}

func (w *world) heartbeat(id, hook string) string {
	return code(w.autoscaling.RecordLifecycleActionHeartbeat(w.ctx, &autoscaling.RecordLifecycleActionHeartbeatInput{
		AutoScalingGroupName: &w.name, InstanceId: &id, LifecycleHookName: &hook,
	}))
}

func (w *world) deleteGroup(force bool) string {
	return code(w.autoscaling.DeleteAutoScalingGroup(w.ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &w.name, ForceDelete: &force}))
}

func (w *world) updateGroup(in autoscaling.UpdateAutoScalingGroupInput) {
	in.AutoScalingGroupName = &w.name
	ok(w.autoscaling.UpdateAutoScalingGroup(w.ctx, &in))
}
