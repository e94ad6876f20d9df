package contract

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func groupLifecycle(w *world) {
	w.createRunningGroup()
	group := w.group()
	equal(w, "subnets", sorted(strings.Split(*group.VPCZoneIdentifier, ",")), sorted(awsfake.SubnetIDs(w.network.Private...)))
	equal(w, "zones", sorted(group.AvailabilityZones), zonesOf(w.network.Private))
	equal(w, "template", []string{*group.LaunchTemplate.LaunchTemplateName, *group.LaunchTemplate.Version}, []string{w.name, "$Latest"})
	equal(w, "states", w.states(), []types.LifecycleState{"InService", "InService", "InService"})
	running := ok(w.ec2.DescribeInstances(w.ctx, &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{
		filter("instance-id", *group.Instances[0].InstanceId), filter("tag:aws:autoscaling:groupName", w.name), filter("instance-state-name", "running"),
	}})).Reservations
	equal(w, "a propagated tag", awsfake.EC2Tags(running[0].Instances[0].Tags)[w.name], "owned")

	ok(w.autoscaling.UpdateAutoScalingGroup(w.ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &w.name, MaxSize: new(int32(2))}))
	await(w, "instances once the bound has moved", func() int { return len(w.group().Instances) }, 2)

	ok(w.autoscaling.SuspendProcesses(w.ctx, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &w.name, ScalingProcesses: []string{"Launch", "AZRebalance"}}))
	ok(w.autoscaling.ResumeProcesses(w.ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &w.name, ScalingProcesses: []string{"Launch"}}))
	equal(w, "suspended", each(w.group().SuspendedProcesses, func(p types.SuspendedProcess) string { return *p.ProcessName }), []string{"AZRebalance"})

	ok(w.autoscaling.DeleteAutoScalingGroup(w.ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &w.name, ForceDelete: new(true)}))
	await(w, "groups left", func() int { return len(w.groups()) }, 0)
}

func groupTags(w *world) {
	w.createGroup()
	tag := func(key string) types.Tag {
		return types.Tag{ResourceId: &w.name, ResourceType: new("auto-scaling-group"), Key: &key, Value: new("v"), PropagateAtLaunch: new(false)}
	}
	ok(w.autoscaling.CreateOrUpdateTags(w.ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []types.Tag{tag("a"), tag("b")}}))
	ok(w.autoscaling.DeleteTags(w.ctx, &autoscaling.DeleteTagsInput{Tags: []types.Tag{tag("b")}}))
	equal(w, "tags", withoutRunTag(awsfake.GroupTags(w.group().Tags)), map[string]string{w.name: "owned", "a": "v"})
	for _, c := range []struct {
		name, value string
		want        int
	}{{"tag-key", w.name, 1}, {"tag:" + w.name, "owned", 1}, {"tag:" + w.name, "shared", 0}} {
		found := ok(w.autoscaling.DescribeAutoScalingGroups(w.ctx, &autoscaling.DescribeAutoScalingGroupsInput{Filters: []types.Filter{{Name: &c.name, Values: []string{c.value}}}}))
		equal(w, c.name+"="+c.value, len(found.AutoScalingGroups), c.want)
	}
}

func mixedInstances(w *world) {
	in := w.groupInput()
	in.LaunchTemplate, in.MixedInstancesPolicy = nil, &types.MixedInstancesPolicy{
		LaunchTemplate: &types.LaunchTemplate{
			LaunchTemplateSpecification: in.LaunchTemplate,
			Overrides:                   []types.LaunchTemplateOverrides{{InstanceType: new("c5.large")}, {InstanceType: new("m5.large")}},
		},
		InstancesDistribution: &types.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: new(int32(25))},
	}
	ok(w.autoscaling.CreateAutoScalingGroup(w.ctx, in))
	policy := w.group().MixedInstancesPolicy
	equal(w, "types", each(policy.LaunchTemplate.Overrides, func(o types.LaunchTemplateOverrides) string { return *o.InstanceType }), []string{"c5.large", "m5.large"})
	equal(w, "on-demand share", *policy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity, 25)
}

func lifecycleHooks(w *world) {
	w.createGroup()
	for _, name := range []string{"drain", "other"} {
		ok(w.autoscaling.PutLifecycleHook(w.ctx, &autoscaling.PutLifecycleHookInput{
			AutoScalingGroupName: &w.name, LifecycleHookName: &name, LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"), HeartbeatTimeout: new(int32(60)),
		}))
	}
	ok(w.autoscaling.DeleteLifecycleHook(w.ctx, &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: &w.name, LifecycleHookName: new("other")}))
	hooks := ok(w.autoscaling.DescribeLifecycleHooks(w.ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &w.name})).LifecycleHooks
	equal(w, "hooks", each(hooks, func(h types.LifecycleHook) string { return *h.LifecycleHookName }), []string{"drain"})
	equal(w, "timeout", *hooks[0].HeartbeatTimeout, 60)
}

func groupRefusals(w *world) {
	valid := w.groupInput()
	for name, edit := range map[string]func(*autoscaling.CreateAutoScalingGroupInput){
		"size above the bound": func(in *autoscaling.CreateAutoScalingGroupInput) { in.DesiredCapacity = new(int32(6)) },
		"unknown subnet":       func(in *autoscaling.CreateAutoScalingGroupInput) { in.VPCZoneIdentifier = new(noSubnet) },
		"colon in the name":    func(in *autoscaling.CreateAutoScalingGroupInput) { in.AutoScalingGroupName = new(w.name + ":b") },
		"reserved tag":         func(in *autoscaling.CreateAutoScalingGroupInput) { in.Tags = []types.Tag{{Key: new("aws:x")}} },
		"unknown version": func(in *autoscaling.CreateAutoScalingGroupInput) {
			in.LaunchTemplate = &types.LaunchTemplateSpecification{LaunchTemplateName: &w.name, Version: new("7")}
		},
	} {
		in := *valid
		edit(&in)
		equal(w, name, code(w.autoscaling.CreateAutoScalingGroup(w.ctx, &in)), "ValidationError")
	}
	ok(w.autoscaling.CreateAutoScalingGroup(w.ctx, valid))
	equal(w, "a name in use", code(w.autoscaling.CreateAutoScalingGroup(w.ctx, valid)), "AlreadyExists")
	await(w, "instances in service", func() int { return len(w.inService()) }, 3)
	await(w, "deleting instances", func() string { return w.deleteGroup(false) }, "ResourceInUse")
}

func zoneChange(w *world) {
	w.createRunningGroup()
	zones := func() []string { return slices.Compact(w.zonesInService()) }
	equal(w, "zones at first", zones(), zonesOf(w.network.Private))
	w.moveTo(w.network.Private[1:]...)
	await(w, "zones without the first", zones, zonesOf(w.network.Private[1:]))
	w.moveTo(w.network.Private...)
	await(w, "all zones again", zones, zonesOf(w.network.Private))
}
