//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must(f())(t) is f's result, or the end of the test.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func eventually(t *testing.T, what string, condition func() error) {
	t.Helper()
	if err := stack.Wait(t.Context(), 2*time.Minute, condition); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func differ[T any](got, want T) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

func sameSubnets(got []string, want ...awsfake.Subnet) error {
	return differ(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(awsfake.SubnetIDs(want...))))
}

func startStack(t *testing.T, options stack.Options) *stack.Stack {
	s := must(stack.Start(options))(t)
	untilTheEnd(t, s.Stop)
	return s
}

func untilTheEnd(t *testing.T, stop func() error) {
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
}

func startManager(t *testing.T, s *stack.Stack, m stack.Manager) *stack.Process {
	process := must(s.StartManager(t.Context(), m))(t)
	t.Cleanup(func() {
		defer process.Stop()
		if t.Failed() {
			t.Logf("The log of %s ends:\n%s", m.Command[0], process.Tail(15))
		}
	})
	return process
}

// running waits until a namespace has the given number of MachinePools, all with their Nodes.
func running(t *testing.T, s *stack.Stack, namespace string, count int) {
	t.Helper()
	eventually(t, "Running MachinePools", func() error {
		var pools clusterv1.MachinePoolList
		check(t, s.Client.List(t.Context(), &pools, client.InNamespace(namespace)))
		for i := range pools.Items {
			if pool := &pools.Items[i]; !stack.Running(pool) {
				return fmt.Errorf("%s has the status %+v", pool.Name, pool.Status)
			}
		}
		return differ(len(pools.Items), count)
	})
}
