package transfer

import (
	"context"
	"slices"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

// drainHook is Berth's own lifecycle hook. Nobody would answer it under CAPA.
const drainHook = pool.DrainHook

// reviewRollout refuses while Berth is replacing or draining nodes. CAPA would end the surge undrained, and uncordon nothing.
func (v *review) reviewRollout(skip bool) {
	if work := v.workUnderWay(); work != "" {
		v.reportWork(work, skip)
	}
}

func (v *review) reportWork(work string, skip bool) {
	if skip {
		v.warn("%s. CAPA may end nodes undrained; run `kubectl uncordon` on those that stay", work)
		return
	}
	v.refuse("wait with `berth status "+v.Key()+" --wait`, or undo the edit. If Berth's manager is gone for good, add --skip-check="+CheckRollout,
		"%s, and CAPA would not finish that", work)
}

func (v *review) workUnderWay() string {
	status, applied := stateOf(v.Object).status, pool.NotesIn(v.Object.GetAnnotations()).Applied
	if status.Nodes != nil {
		for _, node := range status.Nodes.List {
			if node.Step == infrav1.NodeDraining || node.Step == infrav1.NodeDetaching {
				return "Berth is draining instance " + node.InstanceID
			}
		}
	}
	if applied.Surge.Nodes > 0 || applied.Moving || slices.ContainsFunc(status.Conditions, func(c infrav1.Condition) bool {
		return c.Type == infrav1.NodesReadyCondition && c.Reason == infrav1.RollingOutReason
	}) {
		return "Berth is in the middle of replacing its nodes"
	}
	return ""
}

func (v *review) reviewDrainHook(group *autoscaling.Group, hooks []autoscaling.Hook) {
	switch {
	case !slices.ContainsFunc(hooks, func(hook autoscaling.Hook) bool { return hook.Name == drainHook }):
	case slices.ContainsFunc(group.Instances, func(instance autoscaling.Instance) bool { return instance.Waiting }):
		v.refuse("wait until it is gone", "a node is being drained, and would be terminated at once without the hook %s", drainHook)
	default:
		v.hooked = append(v.hooked, group.Name)
		v.warn("CAPA drains no node. Releasing removes the lifecycle hook %s", drainHook)
	}
}

// reviewNodegroupHooks looks at the groups that EKS made for a nodegroup.
func (v *review) reviewNodegroupHooks(ctx context.Context, nodegroup *eks.Nodegroup) error {
	if len(nodegroup.GroupNames) == 0 {
		return nil
	}
	groups, err := autoscaling.Read(ctx, v.aws.AutoScaling, nodegroup.GroupNames)
	if err != nil {
		return err
	}
	for i := range groups {
		hooks, err := autoscaling.ReadHooks(ctx, v.aws.AutoScaling, groups[i].Name)
		if err != nil {
			return err
		}
		v.reviewDrainHook(&groups[i], hooks)
	}
	return nil
}
