// Package execute carries out a plan's actions. It alone writes to AWS, Nodes and Machines. Before it
// deletes anything it reads it again, and after each write it tells the view.
package execute

import (
	"context"
	"fmt"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// Nodes changes the Nodes of a workload cluster.
type Nodes interface {
	Cordon(ctx context.Context, node string, now time.Time) error
	Uncordon(ctx context.Context, node string) error
	// Evict returns why some pods were not evicted, if any.
	Evict(ctx context.Context, node pool.Node) (refusals string, err error)
	// Exists asks the cluster itself, not a cache.
	Exists(ctx context.Context, providerID string) (bool, error)
}

// Machines changes the pool's Machines.
type Machines interface {
	Sync(ctx context.Context, changes pool.SyncMachines) error
}

// Executor acts for one pool, on one plan.
type Executor struct {
	AWS      *view.Visit
	Nodes    Nodes
	Machines Machines
	Owner    ownership.Pool
	Now      time.Time

	// confirmed holds the groups that were read again to end instances, less the decrements since.
	confirmed map[string]*autoscaling.Group
	updates   *v1beta2.NodegroupUpdates
}

// Result is what came of one action.
type Result struct {
	Action *pool.Action
	// Done is false with no Obstacle if a fresh read has overtaken the action, or an earlier one failed.
	Done     bool
	Obstacle *pool.Obstacle
	// MaybeDone says that a call which failed must not be repeated at once, since it may have taken effect.
	MaybeDone bool
	// Deferred says that it was left for later, since AWS is throttling the account.
	Deferred bool
	// Visible says that the view shows the effect without a read.
	Visible bool
}

var overtaken = Result{}

func resultOf(err error) Result { return Result{Done: err == nil, Obstacle: pool.AWSFailure(err)} }

// Run executes the actions in order, and records the updates that it starts in the plan's report.
func (e *Executor) Run(ctx context.Context, plan *pool.Plan) []Result {
	e.confirmed, e.updates = map[string]*autoscaling.Group{}, &plan.Report.Updates
	var results []Result
	for i := range plan.Actions {
		action, result := &plan.Actions[i], overtaken
		if e.canWait(plan.Actions[i:]) {
			result.Deferred = true
		} else if !action.NeedsPrevious || results[i-1].Done {
			result = e.execute(ctx, action.Operation)
		}
		result.Action = action
		if results = append(results, result); result.Done {
			logger := log.FromContext(ctx)
			if _, repeats := action.Operation.(pool.EvictPods); repeats {
				logger = logger.V(1)
			}
			logger.Info(action.Summary, "field", action.Cause.Field, "replaces", action.Replaces)
		} else if action.Essential {
			break
		}
	}
	return results
}

// canWait says that the first of some actions is only about tags or clean-up, and its service is throttling.
// What calls there are then go to join tokens and sizes.
func (e *Executor) canWait(actions []pool.Action) bool {
	if actions[0].Essential || len(actions) > 1 && actions[1].NeedsPrevious {
		return false
	}
	switch actions[0].Operation.(type) {
	case pool.TagTemplate, pool.PruneTemplate, pool.DeleteTemplate:
		return e.AWS.Throttled(ec2.ServiceID)
	case pool.TagGroup:
		return !actions[0].Routine && e.AWS.Throttled(sdk.ServiceID)
	case pool.TagNodegroup:
		return !actions[0].Routine && e.AWS.Throttled(eks.ServiceID)
	}
	return false
}

func (e *Executor) execute(ctx context.Context, operation pool.Operation) Result {
	switch o := operation.(type) {
	case pool.CreateTemplate:
		return e.createTemplate(ctx, o)
	case pool.AddTemplateVersion:
		return e.addTemplateVersion(ctx, o)
	case pool.TagTemplate:
		return e.tagTemplate(ctx, o)
	case pool.PruneTemplate:
		return e.pruneTemplate(ctx, o)
	case pool.DeleteTemplate:
		return e.deleteTemplate(ctx, o)
	case pool.StoreBootstrapData:
		defer e.AWS.ObjectsChanged(o.Folder)
		return resultOf(o.Folder.Put(ctx, e.AWS.S3, o.Hash, o.Data))

	case pool.CreateGroup:
		return e.createGroup(ctx, o)
	case pool.ResizeGroup:
		return e.resizeGroup(ctx, o)
	case pool.ConfigureGroup:
		_, err := autoscaling.Configure(ctx, e.AWS.AutoScaling, o.Group, o.Config)
		return e.changedGroup(o.Group.Name, err)
	case pool.TagGroup:
		return e.tagGroup(ctx, o)
	case pool.SuspendProcesses:
		_, err := autoscaling.SetSuspended(ctx, e.AWS.AutoScaling, o.Group, o.Processes)
		return e.changedGroup(o.Group.Name, err)
	case pool.SetHooks:
		defer e.AWS.HooksChanged(o.Group)
		_, err := autoscaling.SetHooks(ctx, e.AWS.AutoScaling, o.Group, o.Have, o.Want, o.Managed)
		return resultOf(err)
	case pool.BeginRollout:
		return e.beginRollout(ctx, o)
	case pool.StartRefresh:
		return e.startRefresh(ctx, o)
	case pool.CancelRefresh:
		defer e.AWS.RefreshChanged(o.Group)
		return unless("ActiveInstanceRefreshNotFound", autoscaling.CancelRefresh(ctx, e.AWS.AutoScaling, o.Group))
	case pool.DeleteGroup:
		return e.deleteGroup(ctx, o)

	case pool.CordonNode:
		return nodeResult(e.Nodes.Cordon(ctx, o.Node, e.Now))
	case pool.UncordonNode:
		return nodeResult(e.Nodes.Uncordon(ctx, o.Node))
	case pool.EvictPods:
		return e.evictPods(ctx, o)
	case pool.TerminateInstance:
		return e.terminateInstance(ctx, o)
	case pool.CompleteHook:
		return e.completeHook(ctx, o)
	case pool.ExtendHook:
		return resultOf(waiting(o.Group, o.InstanceID).Heartbeat(ctx, e.AWS.AutoScaling))
	case pool.SyncMachines:
		return kubernetesResult(v1beta2.KubernetesErrorReason, e.Machines.Sync(ctx, o))

	case pool.CreateNodegroup:
		return e.createNodegroup(ctx, o)
	case pool.ConfigureNodegroup:
		return e.configureNodegroup(ctx, o)
	case pool.UpgradeNodegroup:
		return e.upgradeNodegroup(ctx, o)
	case pool.TagNodegroup:
		return e.tagNodegroup(ctx, o)
	case pool.DeleteNodegroup:
		return e.deleteNodegroup(ctx, o)
	case pool.CreateRole:
		return e.createRole(ctx, o)
	case pool.SetRolePolicies:
		return e.setRolePolicies(ctx, o)
	case pool.DeleteRole:
		return e.deleteRole(ctx, o)
	}
	panic(fmt.Sprintf("%T has no case in the executor", operation))
}
