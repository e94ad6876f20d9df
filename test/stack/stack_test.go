package stack_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// The test plays the provider's part by hand, so that a fault in the stack is not taken for one in Berth.
func TestClusterAPITakesAPoolToRunning(t *testing.T) {
	t.Parallel()
	ctrl.SetLogger(logr.Discard())
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := stack.Start(stack.Options{})
	must(err)
	defer func() { must(s.Stop()) }()
	cluster, err := s.CreateCluster(ctx, stack.ClusterOptions{Region: s.NewCloud(awsfake.Options{}).Default(), EKS: true})
	must(err)
	_, err = cluster.CreatePool(ctx, stack.Pool{Infrastructure: stack.NewManagedPool("managed")})
	must(err)
	stopClusterAPI, err := s.RunClusterAPI(ctx, cluster.Namespace)
	must(err)
	defer func() { must(stopClusterAPI()) }()
	instance := &awsfake.Instance{ID: "i-1", Zone: "us-east-1a", State: "InService"}
	stopKubelet := s.RunKubelet(ctx, func() []*awsfake.Instance { return []*awsfake.Instance{instance} })
	defer func() { must(stopKubelet()) }()

	pool := stack.NewPool("workers")
	pool.Spec.ProviderIDList = []string{instance.ProviderID()}
	machinePool, err := cluster.CreatePool(ctx, stack.Pool{Infrastructure: pool, Replicas: 1, Unowned: true})
	must(err)
	before := pool.DeepCopy()
	pool.Status.Ready, pool.Status.Replicas = true, 1
	must(s.Client.Status().Patch(ctx, pool, client.MergeFrom(before)))

	must(stack.Wait(ctx, time.Minute, func() error {
		must(s.Client.Get(ctx, client.ObjectKeyFromObject(machinePool), machinePool))
		if !stack.Running(machinePool) {
			return fmt.Errorf("the MachinePool has the status %+v", machinePool.Status)
		}
		return nil
	}))
	must(s.Client.Get(ctx, client.ObjectKeyFromObject(pool), pool))
	if owners := pool.OwnerReferences; len(owners) != 1 || owners[0].UID != machinePool.UID {
		t.Errorf("the pool has the owners %v", owners)
	}
}
