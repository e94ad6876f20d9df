package controllers

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/cluster-api-berth/berth/internal/cloud/view"
)

// queues lets the view and the watches on inputs ask for a reconcile of either kind.
type queues struct{ byKind sync.Map }

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func (q *queues) source(kind string) source.Source {
	return source.Func(func(_ context.Context, started queue) error {
		q.byKind.Store(kind, started)
		return nil
	})
}

func (q *queues) wake(pool view.Pool) {
	stored, _ := q.byKind.Load(pool.Kind)
	if started, ok := stored.(queue); ok {
		started.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: pool.Namespace, Name: pool.Name}})
	}
}

// stoppableQueue sends each worker home with an item of its own. Before controller-runtime
// v0.25, a priority queue that is shut down while it hands out an item deadlocks its workers.
type stoppableQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	stopping atomic.Bool
}

func newQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
	return &stoppableQueue{PriorityQueue: priorityqueue.New(name, func(options *priorityqueue.Opts[reconcile.Request]) { options.RateLimiter = limiter })}
}

func (q *stoppableQueue) ShutDown() {
	q.stopping.Store(true)
	for worker := range workers {
		q.Add(reconcile.Request{NamespacedName: types.NamespacedName{Name: strconv.Itoa(worker)}})
	}
}

func (q *stoppableQueue) GetWithPriority() (request reconcile.Request, priority int, stop bool) {
	request, priority, _ = q.PriorityQueue.GetWithPriority()
	return request, priority, q.stopping.Load()
}
