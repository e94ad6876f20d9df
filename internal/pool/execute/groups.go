package execute

import (
	"context"

	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// unless takes one of AWS's errors to mean that the plan was made from an older state.
func unless(code string, err error) Result {
	if awserr.Is(err, code) {
		return overtaken
	}
	return resultOf(err)
}

// changedGroup follows a write to a group. Even one that failed may have taken effect.
func (e *Executor) changedGroup(name string, err error) Result {
	e.AWS.GroupsChanged(name)
	return resultOf(err)
}

// rereadGroup returns nil if the group is gone, or its name has passed to another.
func (e *Executor) rereadGroup(ctx context.Context, group *autoscaling.Group) (*autoscaling.Group, error) {
	e.AWS.GroupsChanged(group.Name)
	found, err := e.AWS.Groups(ctx, group.Name)
	if err != nil || len(found) == 0 || found[0].ARN != group.ARN || found[0].Status != "" {
		return nil, err
	}
	return found[0], nil
}

// orOvertaken is for a fresh read that failed, or that no longer supports the action.
func orOvertaken(err error) Result { return Result{Obstacle: pool.AWSFailure(err)} }

func (e *Executor) createGroup(ctx context.Context, o pool.CreateGroup) Result {
	defer e.AWS.GroupsChanged(o.Group.Name)
	err := autoscaling.Create(ctx, e.AWS.AutoScaling, o.Group, o.Hooks)
	if err == nil {
		e.AWS.PutHooks(o.Group.Name, o.Hooks)
	}
	return unless("AlreadyExists", err)
}

func (e *Executor) resizeGroup(ctx context.Context, o pool.ResizeGroup) Result {
	if o.Confirm {
		if now, err := e.rereadGroup(ctx, o.Group); now == nil || now.Size != o.Group.Size || len(now.Instances) != len(o.Group.Instances) {
			return orOvertaken(err)
		}
	}
	_, err := autoscaling.Resize(ctx, e.AWS.AutoScaling, o.Group, o.Size)
	return e.changedGroup(o.Group.Name, err)
}

func (e *Executor) tagGroup(ctx context.Context, o pool.TagGroup) Result {
	err := autoscaling.RemoveTags(ctx, e.AWS.AutoScaling, o.Group.Name, o.Changes.Remove)
	if err == nil {
		err = autoscaling.SetTags(ctx, e.AWS.AutoScaling, o.Group.Name, o.Changes.Set, o.Propagate)
	}
	return e.changedGroup(o.Group.Name, err)
}

func (e *Executor) beginRollout(ctx context.Context, o pool.BeginRollout) Result {
	last, err := autoscaling.LastRefresh(ctx, e.AWS.AutoScaling, o.Group.Name)
	if err != nil {
		return resultOf(err)
	}
	o.Rollout.After = last.ID
	return e.tagGroup(ctx, pool.TagGroup{Group: o.Group, Changes: ownership.TagChanges{Set: map[string]string{pool.RolloutTag: o.Rollout.String()}}})
}

func (e *Executor) startRefresh(ctx context.Context, o pool.StartRefresh) Result {
	started, err := autoscaling.StartRefresh(ctx, e.AWS.AutoScaling, o.Group.Name, o.Preferences)
	if err != nil {
		e.AWS.RefreshChanged(o.Group.Name)
	} else {
		e.AWS.PutRefresh(o.Group.Name, pool.RolloutIn(o.Group.Tags).String(), started)
	}
	return unless("InstanceRefreshInProgress", err)
}

func (e *Executor) deleteGroup(ctx context.Context, o pool.DeleteGroup) Result {
	now, err := e.rereadGroup(ctx, o.Group)
	if now == nil || e.Owner.Claim(now.Tags) == ownership.Foreign || !o.WithInstances && (len(now.Instances) > 0 || now.Desired > 0) {
		return orOvertaken(err)
	}
	return e.changedGroup(now.Name, autoscaling.Delete(ctx, e.AWS.AutoScaling, now.Name))
}
