package controllers

import (
	"context"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// ensureHooks reports on the groups' lifecycle hooks. A pool that never had one costs no read.
func (p *pass) ensureHooks(ctx context.Context, groups []*autoscaling.Group) error {
	managed, wanted := p.hookLedger(), autoscaling.HooksFor(p.spec.LifecycleHooks)
	if len(managed) == 0 {
		p.dropCondition(v1beta2.LifecycleHookReadyCondition)
		return nil
	}
	var err error
	for _, group := range groups {
		if err == nil {
			err = p.setHooks(ctx, group.Name, wanted, managed)
		}
	}
	p.report(v1beta2.LifecycleHookReadyCondition, err)
	return err
}

func (p *pass) setHooks(ctx context.Context, group string, wanted []autoscaling.Hook, managed []string) error {
	have, err := p.aws.Hooks(ctx, group)
	if err != nil {
		return err
	}
	called, err := autoscaling.SetHooks(ctx, p.aws.AutoScaling, group, have, wanted, managed)
	if !called {
		return nil
	}
	p.aws.HooksChanged(group)
	return p.wrote(ctx, "Changed the lifecycle hooks of group "+group, err)
}
