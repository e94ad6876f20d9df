package controllers_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

const benchmarkPoll = time.Second

func (w *world) addMany(prefix string, count int) (pools []*v1beta2.AWSMachinePool) {
	for i := range count {
		pools = append(pools, stack.NewPool(fmt.Sprint(prefix, "-", i)))
		w.add(pools[i], 1)
	}
	for _, pool := range pools {
		w.awaitReady(pool)
	}
	return pools
}

// BenchmarkSoak creates and deletes 100 pools in each round. Run it with -benchtime 10x: goroutines and heap must not grow.
func BenchmarkSoak(b *testing.B) {
	w := setUp(b, setting{})
	w.options.PollInterval, w.options.DrainByDefault = benchmarkPoll, true
	w.start()
	for round := 1; b.Loop(); round++ {
		pools := w.addMany(fmt.Sprint("round-", round), 100)
		for _, pool := range pools {
			w.must(w.Client.Delete(w.Context(), pool))
		}
		for _, pool := range pools {
			w.remove(pool)
			w.must(w.Client.Delete(w.Context(), w.machinePoolOf(pool)))
		}
		w.forgetCalls()
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		fmt.Printf("round %d: %d goroutines, %.1f MiB of heap\n", round, runtime.NumGoroutine(), float64(memory.HeapAlloc)/(1<<20))
	}
}

// BenchmarkThrottled counts the writes of 50 pools that want to grow, in a minute in which AWS throttles them all.
func BenchmarkThrottled(b *testing.B) {
	w := setUp(b, setting{})
	w.options.PollInterval, w.options.AWS.Retryer = benchmarkPoll, nil
	w.start()
	pools := w.addMany("workers", 50)
	w.refuse(awsfake.Throttle, "UpdateAutoScalingGroup")
	for _, pool := range pools {
		w.patch(w.machinePoolOf(pool), `{"spec": {"replicas": 2}}`)
	}
	for b.Loop() {
		w.cloud.TakeCalls()
		time.Sleep(time.Minute)
		b.ReportMetric(float64(len(w.cloud.Calls().Writes())), "writes/minute")
	}
}
