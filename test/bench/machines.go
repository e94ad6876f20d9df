package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/stack"
)

type machineTimes struct {
	// untilAll counts from the controller's start, and list is one request for every AWSPoolMachine.
	untilAll, list time.Duration
}

// measureMachines ends by giving each AWSPoolMachine its Machine, so that the controller's memory holds both.
func (b *bench) measureMachines(ctx context.Context, started time.Time) (times machineTimes, err error) {
	err = stack.Wait(ctx, patience, func() error {
		time.Sleep(500 * time.Millisecond)
		var first v1beta2.AWSPoolMachineList
		if err := b.stack.Client.List(ctx, &first, client.Limit(1)); err != nil {
			return err
		}
		if count := len(first.Items) + int(ptr.Deref(first.RemainingItemCount, 0)); count < b.fleet.pools*b.fleet.machines {
			return fmt.Errorf("%d AWSPoolMachines exist", count)
		}
		return nil
	})
	if err != nil {
		return times, err
	}
	times.untilAll = time.Since(started)
	var all v1beta2.AWSPoolMachineList
	if err := b.stack.Client.List(ctx, &all); err != nil {
		return times, err
	}
	times.list = time.Since(started) - times.untilAll

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range all.Items {
		group.Go(func() error { return b.stack.Client.Create(groupCtx, machineFor(&all.Items[i])) })
	}
	return times, group.Wait()
}

func machineFor(infrastructure *v1beta2.AWSPoolMachine) *clusterv1.Machine {
	return &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: infrastructure.Namespace, Name: infrastructure.Name, Labels: infrastructure.Labels, Finalizers: []string{clusterv1.MachineFinalizer},
		},
		Spec: clusterv1.MachineSpec{
			ClusterName: infrastructure.Labels[clusterv1.ClusterNameLabel], ProviderID: infrastructure.Spec.ProviderID,
			Bootstrap:         clusterv1.Bootstrap{DataSecretName: new("")},
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: v1beta2.GroupVersion.Group, Kind: v1beta2.AWSPoolMachineKind, Name: infrastructure.Name},
		},
	}
}
