//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/need"
	"github.com/cluster-api-berth/berth/test/stack"
)

// rig is a fleet whose Nodes run a Deployment, under the real scheduler and controller manager.
type rig struct {
	fleet
	web stack.Workload

	mu      sync.Mutex
	manager *stack.Process
	// command starts it.
	command []string
	// killAt holds the AWS calls during which the manager is still to be killed. The empty name is any write.
	killAt []string
	toll   toll
	// darkZone is one whose kubelets do not report.
	darkZone string
}

// toll is what one change cost.
type toll struct {
	// podsKilled counts the pods that were on an instance when it stopped.
	nodesEnded, podsKilled, fewestReady, managerKills int
}

func newRig(t *testing.T, web stack.Workload) *rig {
	s := startStack(t, stack.Options{})
	stopControllers, err := s.RunPodControllers()
	if errors.Is(err, stack.ErrNoPodControllers) {
		need.Missing(t, err.Error())
	}
	untilTheEnd(t, must(stopControllers, err)(t))
	r := &rig{web: web, command: s.Berth()}
	r.fleet = newFleet(t, s, stack.Kubelet{
		RunPods: true, PodStart: 500 * time.Millisecond, PodStop: 300 * time.Millisecond,
		Unreachable: func(i *awsfake.Instance) (dark bool) {
			r.locked(func() { dark = i.Zone == r.darkZone })
			return dark
		},
	})
	r.cloud.SetTiming(awsfake.Timing{Launch: time.Second})
	r.cloud.OnEnd(func(end awsfake.End) {
		pods, err := s.EvictablePods(t.Context(), end.Instance.ID)
		if err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
		r.locked(func() { r.toll.nodesEnded, r.toll.podsKilled = r.toll.nodesEnded+1, r.toll.podsKilled+len(pods) })
	})
	// The manager dies with a call in flight, which AWS then carries out.
	r.cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
		r.locked(func() {
			if call.Write && len(r.killAt) > 0 && (r.killAt[0] == "" || r.killAt[0] == call.Action) && r.manager.Exited() == nil {
				r.manager.Kill()
				r.killAt, r.toll.managerKills = r.killAt[1:], r.toll.managerKills+1
			}
		})
		return awsfake.Fault{}
	})
	r.startManager(t)
	return r
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) startManager(t *testing.T) {
	r.locked(func() {
		r.manager = startManager(t, r.Stack, stack.Manager{Command: append(r.command, "--poll-interval=1s"), Env: r.env})
	})
}

// run creates a pool and the Deployment, and from then on notes the fewest pods that are ready.
func (r *rig) run(t *testing.T, pool stack.Pool) {
	must(r.cluster.CreatePool(t.Context(), pool))(t)
	running(t, r.Stack, "team", 1)
	events := must(r.Client.Watch(t.Context(), &corev1.PodList{}, client.MatchingLabels{"app": r.web.Name}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))(t)
	check(t, r.CreateWorkload(t.Context(), r.web))
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		ready := map[string]bool{}
		for event := range events.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				if ready[pod.Name] = true; event.Type == watch.Deleted || !stack.PodReady(pod) {
					delete(ready, pod.Name)
				}
				r.locked(func() { r.toll.fewestReady = min(r.toll.fewestReady, len(ready)) })
			}
		}
		if t.Context().Err() == nil {
			t.Error("the watch of the pods ended early")
		}
	}()
	eventually(t, "the pods", func() error { return r.allPodsReady(t) })
}

func (r *rig) allPodsReady(t *testing.T) error {
	return differ(len(must(r.ReadyPods(t.Context(), r.web))(t)), int(r.web.Replicas))
}

// anyNumber is for a change whose cost depends on when it is called off.
const anyNumber = -1

// change is an edit, and the state in which it must leave the instances.
type change struct {
	name string
	make func()
	// size is the number of instances in the end, and ended that of those which go on the way.
	size, ended int
	// wrong picks the instances that must not be left.
	wrong  func(*awsfake.Instance) bool
	killAt []string
}

// measure makes a change, restarts the manager whenever it was killed, and waits until all is at rest.
func (r *rig) measure(t *testing.T, c change) (cost toll) {
	t.Helper()
	started := time.Now()
	r.locked(func() { r.toll, r.killAt = toll{fewestReady: int(r.web.Replicas)}, c.killAt })
	c.make()
	err := stack.Wait(t.Context(), 6*time.Minute, func() error {
		time.Sleep(200 * time.Millisecond)
		if r.manager.Exited() != nil {
			r.startManager(t)
		}
		return r.atRest(t, c)
	})
	r.locked(func() { cost, r.killAt = r.toll, nil })
	t.Logf("%s: %+v in %s", c.name, cost, time.Since(started).Round(time.Second))
	if err != nil {
		r.berth(t, "status", "workers")
		t.Fatalf("%s: %v", c.name, err)
	}
	if cost.nodesEnded != c.ended && c.ended != anyNumber || cost.managerKills != len(c.killAt) {
		t.Errorf("%s: want %d nodes ended and %d kills of the manager", c.name, c.ended, len(c.killAt))
	}
	return cost
}

// atRest also wants no Node cordoned, and nothing left of a rollout on the group.
func (r *rig) atRest(t *testing.T, c change) error {
	instances := r.cloud.Instances()
	for _, instance := range instances {
		if instance.State != "InService" || c.wrong != nil && c.wrong(instance) {
			return fmt.Errorf("%s is %s in %s, with %s", instance.ID, instance.State, instance.SubnetID, instance.ImageID)
		}
	}
	for _, group := range r.cloud.Default().Groups() {
		if int(*group.DesiredCapacity) != c.size || len(group.SuspendedProcesses) > 0 {
			return fmt.Errorf("the group has the size %d, and %d suspended processes", *group.DesiredCapacity, len(group.SuspendedProcesses))
		}
	}
	var nodes corev1.NodeList
	check(t, r.Client.List(t.Context(), &nodes))
	if at := slices.IndexFunc(nodes.Items, func(node corev1.Node) bool { return node.Spec.Unschedulable }); at >= 0 {
		return fmt.Errorf("%s is cordoned", nodes.Items[at].Name)
	}
	return errors.Join(differ(len(instances), c.size), differ(len(nodes.Items), c.size), r.allPodsReady(t))
}

// spares makes a change, which must kill no pod and keep the budget.
func (r *rig) spares(t *testing.T, c change) {
	t.Helper()
	if cost := r.measure(t, c); cost.podsKilled > 0 || cost.fewestReady < int(r.web.MinAvailable) {
		t.Errorf("%s killed %d pods, and left %d ready where the budget wants %d", c.name, cost.podsKilled, cost.fewestReady, r.web.MinAvailable)
	}
}

// doing returns a function that runs kubectl.
func (r *rig) doing(t *testing.T, args ...string) func() { return func() { r.kubectl(t, args...) } }
