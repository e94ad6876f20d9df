package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cluster-api-berth/berth/exp/controllers"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/stranded"
	"github.com/cluster-api-berth/berth/internal/workload"
)

// simulatedNodes stands for the workload clusters. An instance in service gets a Ready Node with a pod on it.
type simulatedNodes struct {
	s *simulation
	// byInstance keeps a Node after its instance has ended, for the invariants to see how it ended.
	byInstance map[string]*simulatedNode
	// unlisted holds the pools whose next pass comes before the Nodes are listed.
	unlisted map[view.Pool]bool
	// unreachable fails every call, and blocked has a budget refuse every eviction.
	unreachable, blocked bool
	// balanced says that the cluster has a Service of type LoadBalancer.
	balanced bool
	// shut keeps new instances from joining.
	shut    bool
	volumes []stranded.Volume
	// uncordons counts Berth's.
	uncordons int
	// amendCensus lets a scene add pods that the simulation has no model of.
	amendCensus func(*pool.Census)
}

type simulatedNode struct {
	providerID string
	joined     time.Time
	gone       bool
	// cordoned is when Berth cordoned it, or zero.
	cordoned        time.Time
	cordonedByOther bool
	// taints holds the keys of those with the effect NoSchedule.
	taints []string
	// scaleDownDisabled is the annotation that keeps the cluster autoscaler from removing an idle Node.
	scaleDownDisabled bool
	avoided           bool
	pods, volumes     int
	// guardedPod has a budget refuse the eviction of its pods, and undisturbedPod gives one the annotation do-not-disrupt.
	guardedPod, undisturbedPod bool
	// failingSince is when a pod that was moved here began to fail, or zero.
	failingSince time.Time
	image        string
	// young says that it has not been Ready for minReadySeconds.
	young bool
	// loaded says that one of its pods is part of an autoscaler's load.
	loaded bool
	// guarded says that its group has had Berth's hook, so that nothing may end it undrained.
	guarded, drainedByCore bool
	// dead says that its kubelet has stopped reporting, so that its pods never go.
	dead bool
	// unwatched says that the manager's watch is yet to show it.
	unwatched, podsUnreadable bool
}

// usable says that there is a Node, and that it takes pods.
func (n *simulatedNode) usable() bool { return n.usableOnceUncordoned() && n.cordoned.IsZero() }

// usableOnceUncordoned leaves Berth's own cordon aside.
func (n *simulatedNode) usableOnceUncordoned() bool {
	return n != nil && !n.gone && !n.dead && !n.cordonedByOther && !n.drainedByCore && len(n.taints) == 0 && !n.young && !n.unfit()
}

func (n *simulatedNode) hasTaint(key string) bool { return slices.Contains(n.taints, key) }

// asRead is what Berth reads of the Node.
func (n *simulatedNode) asRead(name string) pool.Node {
	return pool.Node{
		Name: name, Ready: !n.dead, Unreachable: n.dead, Created: n.joined, ReadySince: n.joined, DrainingSince: n.cordoned, Volumes: n.volumes,
		Cordoned: n.cordonedByOther || n.drainedByCore, Taints: names.Union(n.taints), Marks: pool.NodeMarks{Shielded: n.scaleDownDisabled, Avoided: n.avoided},
		NetworkUnavailable: n.image == networklessImage,
	}
}

var errUnreachable = errors.New("the workload cluster does not answer")

func (n *simulatedNodes) Access(target workload.Target) controllers.NodeAccess {
	if !n.unlisted[target.Pool] {
		return n
	}
	delete(n.unlisted, target.Pool)
	n.s.wakeAt(target.Pool, n.s.clock.Now().Add(time.Second))
	return unlistedNodes{n}
}

func (n *simulatedNodes) Forget(view.Pool) {}

// runKubelets does the work of the kubelets, and of the watch that wakes the pools.
func (n *simulatedNodes) runKubelets() {
	alive, changed := map[string]bool{}, false
	for _, instance := range n.s.inAWS().instances {
		alive[instance.ID] = !instance.Off
		image := n.s.behavesLike(instance.ImageID)
		joins := instance.State == astypes.LifecycleStateInService && image != unjoinableImage && !n.shut
		if joins && n.byInstance[instance.ID] == nil {
			n.byInstance[instance.ID] = &simulatedNode{providerID: instance.ProviderID(), joined: n.s.clock.Now(), pods: 1, taints: []string{cniTaint}, image: image}
			n.byInstance[instance.ID].young = true
			changed = true
		}
		node := n.byInstance[instance.ID]
		if node == nil {
			continue
		}
		changed = n.s.runCNI(node) || changed
		changed = n.s.age(node) || changed
		if !node.guarded && !instance.Leaving() {
			node.guarded = n.s.hasDrainHook(instance.Group)
		}
	}
	for _, id := range n.live() {
		if !alive[id] {
			n.byInstance[id].gone, changed = true, true
			n.reschedule(id)
		}
	}
	if changed {
		n.s.wakeAll()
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
			nodes[node.providerID] = node.asRead(id)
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
		node.cordoned, n.s.takenByBerth[name] = now, true
	})
}

func (n *simulatedNodes) Uncordon(_ context.Context, name string) error {
	return n.write("uncordon", name, func(node *simulatedNode) {
		node.cordoned, n.s.takenByBerth[name] = time.Time{}, false
		n.uncordons++
		if node.usable() {
			// The scheduler uses the Node again.
			node.pods = 1
		}
	})
}

func (n *simulatedNodes) Mark(_ context.Context, name string, marks pool.NodeMarks) error {
	return n.write(fmt.Sprintf("mark %+v", marks), name, func(node *simulatedNode) { node.scaleDownDisabled, node.avoided = marks.Shielded, marks.Avoided })
}

func (n *simulatedNodes) Evict(_ context.Context, node pool.Node) (string, error) {
	if n.blocked || n.byInstance[node.Name].guardedPod {
		return "default/web: the budget allows no disruption", nil
	}
	if node.Unreachable {
		return "", nil
	}
	return "", n.write("evict", node.Name, func(evicted *simulatedNode) {
		n.reschedule(node.Name)
		evicted.pods = 0
	})
}

func (n *simulatedNodes) Exists(_ context.Context, providerID string) (bool, error) {
	if n.unreachable {
		return false, errUnreachable
	}
	return slices.ContainsFunc(n.live(), func(id string) bool { return n.byInstance[id].providerID == providerID }), nil
}
