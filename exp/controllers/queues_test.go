package controllers

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestBusyWorkersStop(t *testing.T) {
	for round := range 100 {
		q := newQueue("", nil).(priorityqueue.PriorityQueue[reconcile.Request])
		var running sync.WaitGroup
		stop := sync.OnceFunc(q.ShutDown)
		for range workers {
			running.Go(func() {
				for request, _, stopped := q.GetWithPriority(); !stopped; request, _, stopped = q.GetWithPriority() {
					if request.Name == strconv.Itoa(round) {
						stop()
					}
					q.Done(request)
				}
			})
		}
		for i := range 2 * workers {
			q.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: "team", Name: strconv.Itoa(i)}})
		}
		ended := make(chan struct{})
		go func() {
			running.Wait()
			close(ended)
		}()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Fatalf("the workers hang in round %d", round)
		}
	}
}
