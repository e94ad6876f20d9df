package history

import (
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

// departure is a node that is going or gone, and that the last report had in service.
type departure struct {
	// last is how that report listed it, if it did. It always has the instance's id.
	last v1beta2.NodeStatus
	// now is nil once the group no longer lists it.
	now *node.Node
	// byBerth says that Berth made the call, and entry is what it stored then.
	byBerth bool
	entry   *v1beta2.EndedNode
}

func departures(in step.Input, facts Facts) []departure {
	last := in.Want.Last.Nodes
	if last == nil {
		return nil
	}
	leaving := facts.Nodes.Where(func(n *node.Node) bool { return n.Leaving }).ByID()
	listed := map[string]v1beta2.NodeStatus{}
	for _, entry := range last.List {
		listed[entry.InstanceID] = entry
	}
	gone := sets.KeySet(listed).Insert(instanceIDs(in.Want.Spec.ProviderIDList)...).Delete(instanceIDs(facts.Members)...)
	found := map[string]departure{}
	// Nodes that are going come first in the list. If they fill it, one that it lacks may be on record already.
	overflows := len(last.List) == v1beta2.MostListedNodes && last.List[len(last.List)-1].Step != v1beta2.NodeServing
	for id := range gone.Union(sets.KeySet(leaving)) {
		entry, isListed := listed[id]
		if entry.InstanceID = id; !entry.Leaving && (isListed || !overflows) {
			found[id] = departure{last: entry, now: leaving[id]}
		}
	}
	staying := facts.Nodes.Staying().ByID()
	for _, termination := range in.Want.Stored.Rollout.Terminations {
		id := termination.InstanceID
		unconfirmed := slices.ContainsFunc(facts.Rollout.Terminations, func(t pool.Termination) bool { return t.InstanceID == id && !t.Seen })
		shows := gone.Has(id) || leaving[id] != nil || !unconfirmed
		if shows && staying[id] == nil && !listed[id].Leaving {
			found[id] = departure{last: v1beta2.NodeStatus{InstanceID: id}, byBerth: true, entry: termination.Entry}
		}
	}
	var sorted []departure
	for _, id := range slices.Sorted(maps.Keys(found)) {
		sorted = append(sorted, found[id])
	}
	return sorted
}

func instanceIDs(providerIDs []string) []string {
	ids := make([]string, len(providerIDs))
	for i, providerID := range providerIDs {
		ids[i] = path.Base(providerID)
	}
	return ids
}
