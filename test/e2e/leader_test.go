//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

func TestASecondManagerFinishesWhatAKilledLeaderBegan(t *testing.T) {
	t.Parallel()
	const pools, leaderKey, standbyKey = 12, "AKIALEADER", "AKIASTANDBY"
	ctx := t.Context()
	s := startStack(t, stack.Options{AWSClusterOnly: true})
	cloud := s.NewCloud(awsfake.Options{})
	region := cloud.Default()
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	untilTheEnd(t, must(s.RunClusterAPI(ctx, ""))(t))
	untilTheEnd(t, s.RunKubelet(ctx, cloud.Instances))
	cluster := must(s.CreateCluster(ctx, stack.ClusterOptions{Region: region}))(t)
	start := func(key string) *stack.Process {
		region.Account.AddAccessKey(key)
		return startManager(t, s, stack.Manager{
			Command: s.Berth("--poll-interval=1s", "--leader-elect", "--leader-elect-namespace=default"),
			Env:     append(awsfake.Environ(server.URL), "AWS_ACCESS_KEY_ID="+key),
		})
	}
	createPool := func(i int) {
		must(cluster.CreatePool(ctx, stack.Pool{Infrastructure: stack.NewPool(fmt.Sprintf("pool-%d", i)), Replicas: 2}))(t)
	}
	leader := start(leaderKey)
	createPool(0)
	running(t, s, cluster.Namespace, 1)
	start(standbyKey)

	// The leader dies with a creation in flight, which AWS then carries out.
	var creations atomic.Int32
	cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
		if call.Action == "CreateAutoScalingGroup" && creations.Add(1) == pools/2 {
			leader.Kill()
		}
		return awsfake.Fault{}
	})
	for i := 1; i < pools; i++ {
		createPool(i)
	}
	running(t, s, cluster.Namespace, pools)

	check(t, errors.Join(differ(len(region.Groups()), pools), differ(len(region.Templates()), pools), differ(len(region.Instances()), 2*pools)))
	calls := cloud.Calls()
	var callers []string
	for _, call := range calls {
		callers = append(callers, call.AccessKey)
	}
	if err := differ(slices.Compact(callers), []string{leaderKey, standbyKey}); err != nil {
		t.Errorf("the managers did not take one turn each: %v", err)
	}
	check(t, differ(calls.Writes().Count(), map[string]int{"CreateLaunchTemplate": pools, "CreateAutoScalingGroup": pools}))
}
