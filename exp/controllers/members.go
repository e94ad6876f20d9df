package controllers

import (
	"context"
	"path"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

// listMembers writes providerIDList. Cluster API deletes the Node of an id that
// leaves the list, so one leaves only when EC2 agrees that it is no member.
func (p *pass) listMembers(ctx context.Context, groups []*autoscaling.Group) error {
	if len(groups) == 0 {
		return nil
	}
	var members, groupNames []string
	for _, group := range groups {
		groupNames = append(groupNames, group.Name)
		for _, instance := range group.Instances {
			members = append(members, instance.ProviderID())
		}
	}
	slices.Sort(members)
	missing := slices.DeleteFunc(slices.Clone(p.spec.ProviderIDList), func(id string) bool {
		_, listed := slices.BinarySearch(members, id)
		return listed
	})
	remaining, err := p.stillMembers(ctx, missing, groupNames)
	members = slices.Compact(slices.Sorted(slices.Values(append(members, remaining...))))
	// CAPA's order is as good as any, and worth no write.
	if !slices.Equal(members, slices.Sorted(slices.Values(p.spec.ProviderIDList))) {
		p.spec.ProviderIDList = members
	}
	p.status.Replicas = int32(len(members))
	return err
}

// stillMembers returns all of providerIDs if it fails.
func (p *pass) stillMembers(ctx context.Context, providerIDs, groupNames []string) ([]string, error) {
	ids := make([]string, len(providerIDs))
	for i, providerID := range providerIDs {
		ids[i] = path.Base(providerID)
	}
	instances, err := lookup.Instances(ctx, p.aws.EC2, ids)
	if err != nil {
		return providerIDs, err
	}
	var remaining []string
	for i, providerID := range providerIDs {
		switch instance, known := instances[ids[i]]; {
		// EC2 knows neither an instance that is long gone nor one that is very new.
		case !known && !p.lasted(timer("unknown "+ids[i]), p.settle):
			remaining = append(remaining, providerID)
		case known && !instance.Terminated && slices.Contains(groupNames, instance.Group):
			remaining = append(remaining, providerID)
			p.aws.GroupsChanged(instance.Group)
			p.again = true
		}
	}
	return remaining, nil
}

// provisioned is never taken back: Cluster API would stop following the instances.
func (p *pass) provisioned() {
	p.status.Ready, p.status.Initialization = true, v1beta2.Initialization{Provisioned: true}
}

// copyReplicas tells the MachinePool the size that an autoscaler chose.
func (p *pass) copyReplicas(ctx context.Context, size int32) error {
	if replicas := p.machinePool.Spec.Replicas; replicas != nil && *replicas == size {
		return nil
	}
	next := p.machinePool.DeepCopy()
	next.Spec.Replicas = &size
	// The lock keeps a size from landing after the user has taken it back from the autoscaler.
	return fromAPI(p.client.Patch(ctx, next, client.MergeFromWithOptions(p.machinePool, client.MergeFromWithOptimisticLock{})))
}
