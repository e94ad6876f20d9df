package awsfake

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// GroupTags turns a group's list of tags into a map.
func GroupTags(tags []types.TagDescription) map[string]string {
	byKey := map[string]string{}
	for _, tag := range tags {
		byKey[*tag.Key] = *tag.Value
	}
	return byKey
}

func (g *group) putTags(tags []types.Tag) *Error {
	added := map[string]string{}
	for _, tag := range tags {
		added[val(tag.Key)] = val(tag.Value)
	}
	if _, err := groupTagRules.apply(GroupTags(g.Tags), added); err != nil {
		return err
	}
	for _, tag := range tags {
		g.removeTag(*tag.Key)
		g.Tags = append(g.Tags, types.TagDescription{
			Key: tag.Key, Value: new(val(tag.Value)), PropagateAtLaunch: new(val(tag.PropagateAtLaunch)),
			ResourceId: g.AutoScalingGroupName, ResourceType: new("auto-scaling-group"),
		})
	}
	slices.SortFunc(g.Tags, func(a, b types.TagDescription) int { return cmp.Compare(*a.Key, *b.Key) })
	return nil
}

func (g *group) removeTag(key string) {
	g.Tags = kept(g.Tags, func(tag types.TagDescription) bool { return *tag.Key != key })
}

func (r *Region) taggedGroup(tags []types.Tag) (*group, *Error) {
	if len(tags) == 0 || len(tags) > 25 {
		return nil, invalid("A call takes 1 to 25 tags")
	}
	for _, tag := range tags {
		if val(tag.ResourceType) != "auto-scaling-group" || val(tag.ResourceId) != val(tags[0].ResourceId) {
			return nil, invalid("Tags need the ResourceType auto-scaling-group, and one ResourceId")
		}
	}
	return r.group(tags[0].ResourceId)
}

func (r *Region) createOrUpdateGroupTags(in *autoscaling.CreateOrUpdateTagsInput) (*autoscaling.CreateOrUpdateTagsOutput, *Error) {
	g, err := r.taggedGroup(in.Tags)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(in.Tags, func(tag types.Tag) bool { return tag.PropagateAtLaunch == nil }) {
		return nil, invalid("Incomplete tags information: PropagateAtLaunch is missing")
	}
	return &autoscaling.CreateOrUpdateTagsOutput{}, g.putTags(in.Tags)
}

func (r *Region) deleteGroupTags(in *autoscaling.DeleteTagsInput) (*autoscaling.DeleteTagsOutput, *Error) {
	g, err := r.taggedGroup(in.Tags)
	if err != nil {
		return nil, err
	}
	for _, tag := range in.Tags {
		g.removeTag(val(tag.Key))
	}
	return &autoscaling.DeleteTagsOutput{}, nil
}

var allProcesses = []string{
	"AZRebalance", "AddToLoadBalancer", "AlarmNotification", "HealthCheck", "InstanceRefresh",
	"Launch", "ReplaceUnhealthy", "ScheduledActions", "Terminate",
}

func (g *group) suspended(process string) bool {
	return slices.ContainsFunc(g.SuspendedProcesses, func(p types.SuspendedProcess) bool { return *p.ProcessName == process })
}

func (r *Region) suspendProcesses(in *autoscaling.SuspendProcessesInput) (*autoscaling.SuspendProcessesOutput, *Error) {
	return &autoscaling.SuspendProcessesOutput{}, r.setSuspended(in.AutoScalingGroupName, in.ScalingProcesses, true)
}

func (r *Region) resumeProcesses(in *autoscaling.ResumeProcessesInput) (*autoscaling.ResumeProcessesOutput, *Error) {
	return &autoscaling.ResumeProcessesOutput{}, r.setSuspended(in.AutoScalingGroupName, in.ScalingProcesses, false)
}

// setSuspended takes an empty list to mean every process, as Auto Scaling does.
func (r *Region) setSuspended(name *string, processes []string, suspend bool) *Error {
	g, err := r.liveGroup(name)
	if err != nil {
		return err
	}
	for _, process := range processes {
		if !slices.Contains(allProcesses, process) {
			return invalid("Invalid scaling process: %s", process)
		}
	}
	var suspended []types.SuspendedProcess
	for _, process := range allProcesses {
		chosen := len(processes) == 0 || slices.Contains(processes, process)
		if (chosen && suspend) || (!chosen && g.suspended(process)) {
			suspended = append(suspended, types.SuspendedProcess{ProcessName: &process, SuspensionReason: new("User suspended")})
		}
	}
	g.SuspendedProcesses, g.Due = suspended, r.cloud.now()
	return nil
}

var hookName = regexp.MustCompile(`^[A-Za-z0-9\-_/]{1,255}$`)

func (g *group) hookIndex(name *string) int {
	return slices.IndexFunc(g.Hooks, func(h types.LifecycleHook) bool { return *h.LifecycleHookName == val(name) })
}

// putHook keeps what an existing hook has and the request leaves out.
func (g *group) putHook(in types.LifecycleHook) *Error {
	hook := types.LifecycleHook{
		AutoScalingGroupName: g.AutoScalingGroupName, LifecycleHookName: in.LifecycleHookName,
		DefaultResult: new("ABANDON"), HeartbeatTimeout: new(int32(3600)),
	}
	i := g.hookIndex(in.LifecycleHookName)
	if i >= 0 {
		hook = g.Hooks[i]
	}
	update(&hook.LifecycleTransition, in.LifecycleTransition)
	update(&hook.DefaultResult, in.DefaultResult)
	update(&hook.HeartbeatTimeout, in.HeartbeatTimeout)
	update(&hook.NotificationMetadata, in.NotificationMetadata)
	update(&hook.NotificationTargetARN, in.NotificationTargetARN)
	update(&hook.RoleARN, in.RoleARN)
	if in.NotificationTargetARN != nil && *in.NotificationTargetARN == "" {
		hook.NotificationTargetARN, hook.RoleARN = nil, nil
	}
	hook.GlobalTimeout = new(min(100**hook.HeartbeatTimeout, 172800))
	switch {
	case !hookName.MatchString(val(hook.LifecycleHookName)):
		return invalid("A lifecycle hook's name has 1 to 255 letters, digits, -, _ and /")
	case !slices.Contains([]string{"autoscaling:EC2_INSTANCE_LAUNCHING", terminatingTransition}, val(hook.LifecycleTransition)):
		return invalid("'LifecycleTransition' is missing or invalid")
	case *hook.DefaultResult != "ABANDON" && *hook.DefaultResult != "CONTINUE":
		return invalid("'DefaultResult' must be CONTINUE or ABANDON")
	case *hook.HeartbeatTimeout < 30 || *hook.HeartbeatTimeout > 7200:
		return invalid("'HeartbeatTimeout' must be between 30 and 7200")
	case (hook.NotificationTargetARN == nil) != (hook.RoleARN == nil):
		return invalid("'RoleARN' and 'NotificationTargetARN' go together")
	case (in.NotificationMetadata != nil && *in.NotificationMetadata == "") || (in.RoleARN != nil && *in.RoleARN == ""):
		return invalid("'NotificationMetadata' and 'RoleARN' must have a length of at least 1")
	case i >= 0:
		g.Hooks[i] = hook
	case len(g.Hooks) == 50:
		return refuse("LimitExceeded", "A group has 50 lifecycle hooks at most")
	default:
		g.Hooks = append(g.Hooks, hook)
	}
	return nil
}

func (r *Region) putLifecycleHook(in *autoscaling.PutLifecycleHookInput) (*autoscaling.PutLifecycleHookOutput, *Error) {
	g, err := r.liveGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	return &autoscaling.PutLifecycleHookOutput{}, g.putHook(converted[types.LifecycleHook](in))
}

func (r *Region) deleteLifecycleHook(in *autoscaling.DeleteLifecycleHookInput) (*autoscaling.DeleteLifecycleHookOutput, *Error) {
	g, err := r.group(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	i := g.hookIndex(in.LifecycleHookName)
	if i < 0 {
		return nil, invalid("No Lifecycle Hook found with name %s for group %s", val(in.LifecycleHookName), *g.AutoScalingGroupName)
	}
	g.Hooks, g.Due = slices.Delete(g.Hooks, i, i+1), r.cloud.now()
	for _, held := range kept(g.Members, (*Instance).Held) {
		r.release(held, *in.LifecycleHookName, proceed, g.Due)
	}
	return &autoscaling.DeleteLifecycleHookOutput{}, nil
}

func (r *Region) describeLifecycleHooks(in *autoscaling.DescribeLifecycleHooksInput) (*autoscaling.DescribeLifecycleHooksOutput, *Error) {
	g, err := r.group(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	return &autoscaling.DescribeLifecycleHooksOutput{LifecycleHooks: kept(g.Hooks, func(h types.LifecycleHook) bool {
		return len(in.LifecycleHookNames) == 0 || slices.Contains(in.LifecycleHookNames, *h.LifecycleHookName)
	})}, nil
}
