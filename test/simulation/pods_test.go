package simulation

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// workloadOf names the Deployment that runs on a pool's nodes.
func workloadOf(p *simulatedPool) string { return p.String() + "-web" }

// reschedule moves a Node's pods as the scheduler would: to the newest usable Node of the pool that it is not asked to avoid.
func (n *simulatedNodes) reschedule(from string) {
	source := n.byInstance[from]
	source.failingSince = time.Time{}
	if source.pods == 0 {
		return
	}
	for _, p := range n.s.pools {
		if !p.tally.seen[from] {
			continue
		}
		var best *simulatedNode
		for _, instance := range n.s.usableOf(p) {
			if node := n.byInstance[instance.ID]; best == nil || best.avoided || !node.avoided {
				best = node
			}
		}
		if best != nil && best.image == podsFailImage && best.failingSince.IsZero() {
			best.failingSince = n.s.clock.Now()
		}
	}
}

func (n *simulatedNodes) Census(_ context.Context, nodes []string) (pool.Census, error) {
	if n.s.random.Float64() < n.s.faultRate/4 {
		return pool.Census{}, errUnreachable
	}
	census := pool.Census{Tenants: map[string]pool.Tenants{}, Unready: map[string][]pool.UnreadyPod{}, Balanced: n.balanced}
	workload := workloadOf(n.s.reconciling)
	census.Workloads = sets.New(workload)
	for _, name := range slices.Sorted(slices.Values(nodes)) {
		node := n.byInstance[name]
		tenants := pool.Tenants{Pods: node.pods, Daemons: map[string]bool{"kube-system/cni": !node.hasTaint(cniTaint) && !node.dead}}
		switch {
		case !node.failingSince.IsZero():
			restarts := int(n.s.clock.Since(node.failingSince) / (20 * time.Second))
			pod := pool.UnreadyPod{Name: workload + "-" + name, Node: name, State: "CrashLoopBackOff", Since: node.failingSince, Restarts: restarts}
			census.Unready[workload] = append(census.Unready[workload], pod)
		case node.pods > 0 && !node.dead && node.image != podsFailImage:
			tenants.Ready = []string{workload}
		}
		if node.pods > 0 && (n.blocked || node.guardedPod) {
			tenants.Blocker = "the budget web allows no eviction of pod default/web"
		}
		if node.pods > 0 && node.undisturbedPod {
			tenants.Undisturbed, tenants.AskToStay = "default/training", true
		}
		tenants.Volumes = n.s.reconciling.volumesOn(name)
		census.Tenants[name] = tenants
	}
	census.Unplaced = n.s.reconciling.volumesOn("")
	if n.amendCensus != nil {
		n.amendCensus(&census)
	}
	return census, nil
}

// pinPod puts one Node's pod behind a budget that allows nothing, or annotates it with do-not-disrupt.
func (s *simulation) pinPod(p *simulatedPool) {
	usable := s.usableOf(p)
	if len(usable) == 0 {
		return
	}
	id := pick(s, usable...).ID
	node := s.nodes.byInstance[id]
	node.guardedPod = s.oneIn(2)
	node.undisturbedPod = !node.guardedPod
	s.tell("%s: the pod on %s is behind a budget: %t, must not be disrupted: %t", p, id, node.guardedPod, node.undisturbedPod)
}

func (s *simulation) unpinPods() {
	for _, node := range s.nodes.byInstance {
		node.guardedPod, node.undisturbedPod = false, false
	}
}

// isRoutineReplacement says that Berth is replacing an instance, and that nothing presses.
func (s *simulation) isRoutineReplacement(p *simulatedPool, id string) bool {
	object := current(s.store, p.object)
	replacements := pool.StoredIn(object.GetAnnotations()).Rollout.Replacements
	ordered := s.doomed[id] || s.unhealthy[id] || !object.GetDeletionTimestamp().IsZero()
	if ordered || !slices.ContainsFunc(replacements, func(r pool.Replacement) bool { return r.Old == id }) {
		return false
	}
	evacuated := current(s.store, p.cluster).Annotations[v1beta2.ExcludeZonesAnnotation]
	return slices.ContainsFunc(s.stayingOf(p), func(i *awsfake.Instance) bool { return i.ID == id && i.Zone != evacuated && !isRetiring(i) })
}
