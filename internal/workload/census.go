package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
)

const (
	// recovery is how long a pod that has restarted must be ready to count as well. One that keeps crashing is ready in between.
	recovery = time.Minute
	// deletionLag is how long a pod may outlast its grace period before it counts as stuck.
	deletionLag = time.Minute
)

// Census sums up the cluster's pods, and those of the named Nodes in detail.
func (a *Access) Census(ctx context.Context, nodes []string) (pool.Census, error) {
	if a.link == nil {
		return pool.Census{}, errNoLink
	}
	watched, err := a.link.pods.use(ctx)
	if err != nil {
		return pool.Census{}, err
	}
	unidentified, _ := a.link.cache.ByIndex(byProviderID, "") // It fails only for an unknown index.
	pods := itemsOf[*cachedPod](watched.pods)
	census := takeCensus(slices.DeleteFunc(slices.Clone(pods), a.link.outlivesItsNode), itemsOf[*policyv1.PodDisruptionBudget](watched.budgets), nodes, time.Now())
	addVolumes(&census, pods, itemsOf[*cachedVolume](watched.volumes))
	census.UnidentifiedNodes = len(unidentified) > 0
	census.Balanced = slices.ContainsFunc(itemsOf[*cachedService](watched.services), func(s *cachedService) bool { return s.opensNodePorts })
	return census, nil
}

// outlivesItsNode is for a pod that Kubernetes has yet to collect. It says nothing of the Nodes that are there.
func (l *link) outlivesItsNode(pod *cachedPod) bool {
	_, exists, _ := l.cache.GetByKey(pod.node) // An informer's store never fails.
	return pod.node != "" && !exists
}

func takeCensus(pods []*cachedPod, budgets []*policyv1.PodDisruptionBudget, nodes []string, now time.Time) pool.Census {
	census := pool.Census{Tenants: map[string]pool.Tenants{}, Workloads: sets.New[string](), Unready: map[string][]pool.UnreadyPod{}}
	onNode := map[string][]*cachedPod{}
	for _, pod := range pods {
		// A DaemonSet's pod that the kubelet has refused shows that the Node cannot run it.
		if pod.finished && !pod.daemon {
			continue
		}
		onNode[pod.node] = append(onNode[pod.node], pod)
		if pod.workload == "" || pod.daemon || pod.DeletionTimestamp != nil {
			continue
		}
		census.Workloads.Insert(pod.workload)
		if !pod.well(now) {
			unready := pool.UnreadyPod{Name: pod.fullName(), Node: pod.node, State: pod.state, Since: pod.since, Restarts: pod.restarts}
			census.Unready[pod.workload] = append(census.Unready[pod.workload], unready)
		}
	}
	index := indexBudgets(budgets)
	for _, node := range nodes {
		census.Tenants[node] = tenantsOf(onNode[node], index, now)
	}
	return census
}

func (p *cachedPod) well(now time.Time) bool {
	return p.ready && !p.finished && (p.restarts == 0 || now.Sub(p.since) >= recovery)
}

func tenantsOf(pods []*cachedPod, budgets budgetIndex, now time.Time) pool.Tenants {
	slices.SortFunc(pods, func(a, b *cachedPod) int { return strings.Compare(a.fullName(), b.fullName()) })
	tenants := pool.Tenants{Daemons: map[string]bool{}}
	for _, pod := range pods {
		if pod.daemon {
			tenants.Daemons[pod.workload] = tenants.Daemons[pod.workload] || pod.well(now)
		}
		if pod.daemon || pod.stays {
			continue
		}
		tenants.Pods++
		tenants.Blocker = cmp.Or(tenants.Blocker, pod.blocker(budgets, now))
		if pod.DeletionTimestamp != nil {
			continue
		}
		tenants.AskToStay = tenants.AskToStay || pod.undisturbed || pod.fragile
		if pod.undisturbed {
			tenants.Undisturbed = cmp.Or(tenants.Undisturbed, pod.fullName())
		}
		if pod.workload != "" && pod.well(now) {
			tenants.Ready = names.Union(tenants.Ready, []string{pod.workload})
		}
	}
	return tenants
}

// blocker says what keeps a pod from leaving, if anything.
func (p *cachedPod) blocker(budgets budgetIndex, now time.Time) string {
	if p.DeletionTimestamp != nil {
		if now.Sub(p.DeletionTimestamp.Time) < deletionLag {
			return ""
		}
		return fmt.Sprintf("pod %s outlasts its grace period, as one with a finalizer does", p.fullName())
	}
	// The API server asks no budget about a pod that has not started.
	if p.pending {
		return ""
	}
	covering := budgets.covering(p)
	switch {
	case len(covering) > 1:
		return fmt.Sprintf("the budgets %s and %s both cover pod %s, and Kubernetes evicts no such pod", covering[0].Name, covering[1].Name, p.fullName())
	case len(covering) == 1 && !covering[0].allows(p):
		return fmt.Sprintf("the budget %s allows no eviction of pod %s", covering[0].Name, p.fullName())
	}
	return ""
}
