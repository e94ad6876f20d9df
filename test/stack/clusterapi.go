package stack

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinepool"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Cluster API panics if a process uses the name of a cache twice.
var clusterAPIRuns atomic.Int64

// RunClusterAPI runs Cluster API's own MachinePool reconciler for one namespace, or all for "", until stop is called.
func (s *Stack) RunClusterAPI(ctx context.Context, namespace string) (stop func() error, err error) {
	name := fmt.Sprint("cluster-api-", clusterAPIRuns.Add(1))
	manager, err := ctrl.NewManager(s.Config, ctrl.Options{
		Scheme:     s.Scheme,
		Cache:      setup.ManagerCacheOptions(s.Scheme, name, namespace, 10*time.Minute),
		Client:     setup.ManagerClientOptions(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, err
	}
	if err := index.AddDefaultIndexes(ctx, manager); err != nil {
		return nil, err
	}
	clusters, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: s.Client,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(name, 200, 200),
	}, controller.Options{})
	if err != nil {
		return nil, err
	}
	reconciler := &machinepool.Reconciler{Client: manager.GetClient(), APIReader: manager.GetAPIReader(), ClusterCache: clusters}
	if err := reconciler.SetupWithManager(ctx, manager, controller.Options{MaxConcurrentReconciles: 4}); err != nil {
		return nil, err
	}
	return background(ctx, manager.Start), nil
}

// Running reports whether Cluster API has found a ready Node for each of a MachinePool's replicas.
func Running(pool *clusterv1.MachinePool) bool {
	return pool.Status.GetTypedPhase() == clusterv1.MachinePoolPhaseRunning && len(pool.Status.NodeRefs) == int(*pool.Spec.Replicas)
}

func background(ctx context.Context, run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-done
	})
}
