package main

import (
	"context"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/stack"
)

// watcher follows the pools with one watch, which costs the API server less than polling would.
type watcher struct {
	replicas int

	mu sync.Mutex
	// providerIDs has an entry for each ready pool.
	providerIDs map[string][]string
}

func watchPools(ctx context.Context, s *stack.Stack, fleet scenario) (*watcher, error) {
	pools, err := cache.New(s.Config, cache.Options{Scheme: s.Scheme})
	if err != nil {
		return nil, err
	}
	var kind client.Object = &v1beta2.AWSMachinePool{}
	if fleet.nodegroups {
		kind = &v1beta2.AWSManagedMachinePool{}
	}
	informer, err := pools.GetInformer(ctx, kind)
	if err != nil {
		return nil, err
	}
	w := &watcher{replicas: fleet.replicas(), providerIDs: map[string][]string{}}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: w.see, UpdateFunc: func(_, pool any) { w.see(pool) }}); err != nil {
		return nil, err
	}
	go func() { _ = pools.Start(ctx) }() // It fails only if it was started before.
	pools.WaitForCacheSync(ctx)
	return w, ctx.Err()
}

func (w *watcher) see(object any) {
	switch pool := object.(type) {
	case *v1beta2.AWSMachinePool:
		w.record(pool.Name, pool.Spec.PoolSpec, pool.Status.PoolStatus)
	case *v1beta2.AWSManagedMachinePool:
		w.record(pool.Name, pool.Spec.PoolSpec, pool.Status.PoolStatus)
	}
}

func (w *watcher) record(name string, spec v1beta2.PoolSpec, status v1beta2.PoolStatus) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if status.Ready && len(spec.ProviderIDList) >= w.replicas {
		w.providerIDs[name] = spec.ProviderIDList
	}
}

func (w *watcher) ready() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.providerIDs)
}

func (w *watcher) instancesOf(name string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.providerIDs[name]
}
