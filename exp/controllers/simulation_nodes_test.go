package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/stranded"
	"github.com/cluster-api-berth/berth/internal/workload"
)

// simulatedNodes stands for the workload clusters. An instance in service gets a Ready Node with a pod on it.
type simulatedNodes struct {
	s *simulation
	// byInstance keeps a Node after its instance has ended, for the invariants to see how it ended.
	byInstance map[string]*simulatedNode
	// unreachable fails every call, and blocked has a budget refuse every eviction.
	unreachable, blocked bool
	// shut keeps new instances from joining.
	shut    bool
	volumes []stranded.Volume
}

type simulatedNode struct {
	providerID string
	gone       bool
	cordoned   time.Time
	pods       int
	// guarded says that its group has had Berth's hook, so that nothing may end it undrained.
	guarded, drainedByCore bool
	// dead says that its kubelet has stopped reporting, so that its pods never go.
	dead bool
	// unwatched says that the manager's watch is yet to show it.
	unwatched, podsUnreadable bool
}

var errUnreachable = errors.New("the workload cluster does not answer")

func (n *simulatedNodes) access(workload.Target) nodeAccess { return n }
func (n *simulatedNodes) Forget(view.Pool)                  {}

// sync does the work of the kubelets, and of the watch that wakes the pools.
func (n *simulatedNodes) sync() {
	alive, changed := map[string]bool{}, false
	for _, instance := range n.s.cloud.Instances() {
		alive[instance.ID] = !instance.Off
		if instance.State == astypes.LifecycleStateInService && n.byInstance[instance.ID] == nil && !n.shut {
			n.byInstance[instance.ID], changed = &simulatedNode{providerID: instance.ProviderID(), pods: 1}, true
		}
		if node := n.byInstance[instance.ID]; node != nil && !node.guarded && !instance.Leaving() {
			node.guarded = slices.ContainsFunc(n.s.region.Hooks(instance.Group), func(hook astypes.LifecycleHook) bool { return *hook.LifecycleHookName == pool.DrainHook })
		}
	}
	for id, node := range n.byInstance {
		if !node.gone && !alive[id] {
			node.gone, changed = true, true
		}
	}
	if changed {
		n.s.wakeAll()
	}
	for _, each := range n.s.pools {
		n.s.runClusterAPI(each)
		if n.s.checksCauses {
			n.s.noteCauses(each)
		}
	}
}

func (n *simulatedNodes) live() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.byInstance)), func(id string) bool { return n.byInstance[id].gone })
}

func (n *simulatedNodes) Nodes(providerIDs, _ []string) pool.Read[map[string]pool.Node] {
	if n.unreachable && len(providerIDs) > 0 {
		return pool.Read[map[string]pool.Node]{Err: errUnreachable}
	}
	nodes := map[string]pool.Node{}
	for id, node := range n.byInstance {
		if !node.gone && !node.unwatched && slices.Contains(providerIDs, node.providerID) {
			nodes[node.providerID] = pool.Node{Name: id, Ready: !node.dead, Unreachable: node.dead, DrainingSince: node.cordoned}
		}
	}
	return pool.Read[map[string]pool.Node]{Value: nodes}
}

func (n *simulatedNodes) Pods(_ context.Context, node pool.Node) (pool.Pods, error) {
	if n.byInstance[node.Name].podsUnreadable || n.s.random.Float64() < n.s.faultRate {
		return pool.Pods{}, errUnreachable
	}
	return pool.Pods{Remaining: slices.Repeat([]string{"default/web"}, n.byInstance[node.Name].pods)}, nil
}

func (n *simulatedNodes) GuardedNodes(context.Context) ([]string, error) { return nil, nil }

func (n *simulatedNodes) StrandedVolumes(context.Context, []string, []string) ([]stranded.Volume, error) {
	return n.volumes, nil
}

func (n *simulatedNodes) write(what, name string, change func(*simulatedNode)) error {
	if n.s.dead || n.s.random.Float64() < n.s.faultRate {
		return errUnreachable
	}
	n.s.writes++
	n.s.checkMayWrite()
	n.s.tell("  %s %s", what, name)
	change(n.byInstance[name])
	return nil
}

func (n *simulatedNodes) Cordon(_ context.Context, name string, now time.Time) error {
	return n.write("cordon", name, func(node *simulatedNode) {
		if n.s.checksCauses {
			n.s.checkCordon(name)
		}
		node.cordoned = now
	})
}

func (n *simulatedNodes) Uncordon(_ context.Context, name string) error {
	// The scheduler uses the Node again.
	return n.write("uncordon", name, func(node *simulatedNode) { node.cordoned, node.pods = time.Time{}, 1 })
}

func (n *simulatedNodes) Evict(_ context.Context, node pool.Node) (string, error) {
	if n.blocked {
		return "default/web: the budget allows no disruption", nil
	}
	if node.Unreachable {
		return "", nil
	}
	return "", n.write("evict", node.Name, func(node *simulatedNode) { node.pods = 0 })
}

func (n *simulatedNodes) Exists(_ context.Context, providerID string) (bool, error) {
	if n.unreachable {
		return false, errUnreachable
	}
	return slices.ContainsFunc(n.live(), func(id string) bool { return n.byInstance[id].providerID == providerID }), nil
}
