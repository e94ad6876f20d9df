package execute

import (
	"context"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/services/instances"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

func nodeResult(err error) Result { return kubernetesResult(v1beta2.ClusterUnreachableReason, err) }

func kubernetesResult(reason v1beta2.ConditionReason, err error) Result {
	if err != nil {
		return Result{Obstacle: &pool.Obstacle{Kind: pool.Failed, Reason: reason, Message: err.Error(), Err: err}}
	}
	return Result{Done: true}
}

func waiting(group, instanceID string) instances.Waiting {
	return instances.Waiting{Group: group, Hook: pool.DrainHook, InstanceID: instanceID}
}

func (e *Executor) evictPods(ctx context.Context, o pool.EvictPods) Result {
	refusals, err := e.Nodes.Evict(ctx, o.Node)
	result := nodeResult(err)
	if refusals != "" {
		if result.Obstacle = pool.Wait(v1beta2.DrainBlockedReason, "The drain of Node %s waits for %s", o.Node.Name, refusals); o.Overdue {
			result.Obstacle.Kind = pool.Faulty
		}
	}
	return result
}

// confirmUnjoined is Done only if the cluster itself has no Node for the instance.
func (e *Executor) confirmUnjoined(ctx context.Context, instance autoscaling.Instance) Result {
	joined, err := e.Nodes.Exists(ctx, instance.ProviderID())
	if joined {
		return overtaken
	}
	return nodeResult(err)
}

func (e *Executor) terminateInstance(ctx context.Context, o pool.TerminateInstance) Result {
	group := e.confirmed[o.Group.Name]
	if group == nil {
		now, err := e.rereadGroup(ctx, o.Group)
		if now == nil {
			return orOvertaken(err)
		}
		group = new(*now)
		e.confirmed[group.Name] = group
	}
	if o.Shrink && group.Desired != o.Size || !slices.ContainsFunc(group.Instances, func(i autoscaling.Instance) bool { return i.ID == o.Instance.ID && !i.Leaving }) {
		return overtaken
	}
	if o.Unjoined {
		if result := e.confirmUnjoined(ctx, o.Instance); !result.Done {
			return result
		}
	}
	result := e.changedGroup(group.Name, instances.Terminate(ctx, e.AWS.AutoScaling, o.Instance.ID, o.Shrink))
	if result.MaybeDone = true; result.Done && o.Shrink {
		group.Desired--
	}
	return result
}

func (e *Executor) completeHook(ctx context.Context, o pool.CompleteHook) Result {
	if o.Unjoined {
		if result := e.confirmUnjoined(ctx, o.Instance); !result.Done {
			return result
		}
	}
	return e.changedGroup(o.Group, waiting(o.Group, o.Instance.ID).Complete(ctx, e.AWS.AutoScaling))
}
