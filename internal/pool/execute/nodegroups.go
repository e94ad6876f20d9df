package execute

import (
	"context"
	"fmt"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool/op"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
)

const busy = "ResourceInUseException"

// rereadNodegroup returns nil if the nodegroup is gone, or no longer the pool's.
func (e *Executor) rereadNodegroup(ctx context.Context, nodegroup *eks.Nodegroup) (*eks.Nodegroup, error) {
	e.AWS.NodegroupChanged(nodegroup.Cluster, nodegroup.Name)
	now, err := e.AWS.Nodegroup(ctx, nodegroup.Cluster, nodegroup.Name)
	if err != nil || now == nil || now.ARN != nodegroup.ARN || e.Owner.Claim(now.Tags) == ownership.Foreign {
		return nil, err
	}
	return now, nil
}

// expect records the state that a call has put a nodegroup in, which a read may not show yet.
func (e *Executor) expect(ctx context.Context, nodegroup *eks.Nodegroup, status eks.Status) Result {
	next := *nodegroup
	next.Status = status
	e.AWS.PutNodegroup(ctx, &next)
	return Result{Done: true}
}

func (e *Executor) createNodegroup(ctx context.Context, o op.CreateNodegroup) Result {
	created, err := eks.Create(ctx, e.AWS.EKS, o.Nodegroup)
	if err != nil {
		e.AWS.NodegroupMayHaveChanged(o.Nodegroup.Cluster, o.Nodegroup.Name)
		return explainQuota(unless(busy, err), o.Nodegroup)
	}
	return e.expect(ctx, created, created.Status)
}

func explainQuota(result Result, refused *eks.Nodegroup) Result {
	if failure := result.Obstacle; failure != nil && awserr.Is(failure.Err, "ResourceLimitExceededException") {
		failure.Reason = v1beta2.NodegroupQuotaReason
		failure.Message = fmt.Sprintf("EKS's quota has no room for nodegroup %s. Delete another in cluster %s, or have the quota raised; Berth keeps trying. %s",
			refused.Name, refused.Cluster, failure.Message)
	}
	return result
}

func (e *Executor) configureNodegroup(ctx context.Context, o op.ConfigureNodegroup) Result {
	started, err := eks.Configure(ctx, e.AWS.EKS, o.Nodegroup, o.Config, o.BoundsOnly)
	return e.startedUpdate(ctx, o.Nodegroup, o.Slot, digest.Of(o.Config), started, err)
}

func (e *Executor) upgradeNodegroup(ctx context.Context, o op.UpgradeNodegroup) Result {
	if !o.Ends.Granted() {
		return notAdmitted(o)
	}
	started, err := eks.Upgrade(ctx, e.AWS.EKS, o.Nodegroup, o.Release, o.Force)
	return e.startedUpdate(ctx, o.Nodegroup, op.VersionUpdate, o.Target, started, err)
}

func (e *Executor) startedUpdate(ctx context.Context, nodegroup *eks.Nodegroup, slot op.UpdateSlot, target string, started eks.Update, err error) Result {
	if err == nil {
		*slot.In(e.updates) = v1beta2.NodegroupUpdate{ID: started.ID, Target: target}
		e.AWS.PutUpdate(started)
	}
	if err != nil || !started.Running {
		e.AWS.NodegroupMayHaveChanged(nodegroup.Cluster, nodegroup.Name)
		return unless(busy, err)
	}
	return e.expect(ctx, nodegroup, eks.Updating)
}

func (e *Executor) tagNodegroup(ctx context.Context, o op.TagNodegroup) Result {
	defer e.AWS.NodegroupChanged(o.Nodegroup.Cluster, o.Nodegroup.Name)
	return resultOf(eks.ChangeTags(ctx, e.AWS.EKS, o.Nodegroup, o.Changes.Set, o.Changes.Remove))
}

func (e *Executor) deleteNodegroup(ctx context.Context, o op.DeleteNodegroup) Result {
	if !o.Ends.Granted() {
		return notAdmitted(o)
	}
	for _, group := range o.Drained {
		now, err := e.rereadGroup(ctx, group)
		if err != nil || now != nil && hasGrown(group, now) {
			return orOvertaken(err)
		}
	}
	now, err := e.rereadNodegroup(ctx, o.Nodegroup)
	if now == nil || now.Status == eks.Deleting {
		return orOvertaken(err)
	}
	if err := eks.Delete(ctx, e.AWS.EKS, now); err != nil {
		e.AWS.NodegroupMayHaveChanged(now.Cluster, now.Name)
		return resultOf(err)
	}
	return e.expect(ctx, now, eks.Deleting)
}

func hasGrown(planned, now *autoscaling.Group) bool {
	isNew := func(i autoscaling.Instance) bool { return !i.Leaving && !slices.Contains(planned.Instances, i) }
	return now.Desired > planned.Desired || slices.ContainsFunc(now.Instances, isNew)
}

func (e *Executor) createRole(ctx context.Context, o op.CreateRole) Result {
	defer e.AWS.RoleChanged(o.Role.Name)
	return unless("EntityAlreadyExists", noderole.Create(ctx, e.AWS.IAM, o.Role))
}

func (e *Executor) setRolePolicies(ctx context.Context, o op.SetRolePolicies) Result {
	defer e.AWS.RoleChanged(o.Role)
	return resultOf(noderole.SetPolicies(ctx, e.AWS.IAM, o.Role, o.Have, o.Want))
}

func (e *Executor) deleteRole(ctx context.Context, o op.DeleteRole) Result {
	e.AWS.RoleChanged(o.Role.Name)
	now, err := e.AWS.Role(ctx, o.Role.Name)
	if err != nil || now.ARN == "" || now.Tags[ownership.OwnerTag] != o.Role.Tags[ownership.OwnerTag] || e.Owner.Claim(now.Tags) != e.Owner.Claim(o.Role.Tags) {
		return orOvertaken(err)
	}
	defer e.AWS.RoleChanged(now.Name)
	return resultOf(noderole.Delete(ctx, e.AWS.IAM, now.Name))
}
