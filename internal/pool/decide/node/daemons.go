package node

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
)

// daemonPatience is how long a new Node may lack a DaemonSet's pod. After that, the DaemonSet is taken not to be meant for it.
const daemonPatience = time.Minute

// predecessors returns, by a successor's instance id, the node whose work it takes over.
// Where that is gone, or was only on trial, the longest-serving node stands in.
func predecessors(want *pool.Desired, nodes List) map[string]*Node {
	ready := nodes.Staying().Where((*Node).Ready)
	if len(ready) == 0 {
		return nil
	}
	eldest := slices.MinFunc(ready, func(a, b *Node) int { return a.Kubernetes.Created.Compare(b.Kubernetes.Created) })
	found, byID := map[string]*Node{}, ready.ByID()
	for _, r := range want.Stored.Rollout.Replacements {
		switch {
		case byID[r.Successor] == nil:
		case want.Stored.Restores(r):
			found[r.Successor] = eldest
		default:
			found[r.Successor] = cmp.Or(byID[r.Old], eldest)
		}
	}
	return found
}

// lackingDaemon names a DaemonSet that is ready on a successor's predecessor, and not on the successor.
func (s standard) lackingDaemon(n *Node) string {
	predecessor := s.predecessors[n.ID]
	if predecessor == nil {
		return ""
	}
	stillDue := daemonPatience - s.Now.Sub(n.Kubernetes.ReadySince)
	for _, name := range slices.Sorted(maps.Keys(predecessor.Tenants.Daemons)) {
		ready, present := n.Tenants.Daemons[name]
		expected := predecessor.Tenants.Daemons[name] && !slices.Contains(s.Want.Commands.IgnoredWorkloads, name)
		if expected && !ready && (present || stillDue > 0) {
			s.RecheckIn(s.Want.Settings.ReadLag)
			return name
		}
	}
	return ""
}
