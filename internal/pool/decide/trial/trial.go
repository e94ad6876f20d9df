// Package trial follows the workloads whose pods Berth has moved, and says whether they became ready again.
package trial

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

const (
	// A pod fails once it has been unready for startPatience, or has restarted mostRestarts times.
	startPatience = 5 * time.Minute
	mostRestarts  = 2
	// mostFollowed bounds the stored list. The workloads that were moved first are dropped first.
	mostFollowed = 200
)

// Nodes sorts a pool's nodes by what their pods say of the new ones.
type Nodes struct {
	// Old nodes are unlike their successors, so a pod that fails there says nothing.
	Old node.List
	// Going holds the others that say nothing: those that are being terminated, or are outdated and ordered to go.
	Going node.List
	// New nodes are as asked, and Successors are those of them that wait to take over.
	New, Successors node.List
	// Sound counts those that take pods, or would if Berth uncordoned them.
	Sound int
}

func hosts(nodes node.List, pod pool.UnreadyPod) bool {
	return slices.ContainsFunc(nodes, func(n *node.Node) bool { return n.Name() == pod.Node })
}

func where(pods []pool.UnreadyPod, match func(pool.UnreadyPod) bool) []pool.UnreadyPod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod pool.UnreadyPod) bool { return !match(pod) })
}

// failedPods leaves out a workload's pods that may only be starting.
func failedPods(in step.Input, workload string) []pool.UnreadyPod {
	return where(in.Seen.Census.Value.Unready[workload], func(pod pool.UnreadyPod) bool {
		return pod.Restarts >= mostRestarts || in.Now.Sub(pod.Since) >= startPatience
	})
}

// failingOn names the workloads that have a failed pod on one of the nodes.
func failingOn(in step.Input, nodes node.List) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.Seen.Census.Value.Unready)), func(workload string) bool {
		return !slices.ContainsFunc(failedPods(in, workload), func(pod pool.UnreadyPod) bool { return hosts(nodes, pod) })
	})
}

func follows(moved []pool.MovedWorkload, name string) bool {
	return slices.ContainsFunc(moved, func(m pool.MovedWorkload) bool { return m.Name == name })
}

func ignored(in step.Input, workload string) bool {
	return slices.Contains(in.Want.Commands.IgnoredWorkloads, workload)
}

// Follow adds the workloads of a node whose drain is about to begin, each with the number of its pods that fail already.
func Follow(in step.Input, moved []pool.MovedWorkload, n *node.Node, successors node.List) []pool.MovedWorkload {
	if n.Draining() {
		return moved
	}
	moved = slices.Clone(moved)
	for _, name := range names.Union(n.Tenants.Ready, failingOn(in, node.List{n})) {
		if !follows(moved, name) {
			before := where(failedPods(in, name), func(pod pool.UnreadyPod) bool { return !hosts(successors, pod) })
			moved = append(moved, pool.MovedWorkload{Name: name, FailedBefore: len(before)})
		}
	}
	return moved[max(len(moved)-mostFollowed, 0):]
}

// AfterEdit returns the workloads to go on following once successors are to be something else. Each gets a new chance.
// One with a pod that fits nowhere is dropped, since only a new successor can cure that.
func AfterEdit(s *step.Step, moved []pool.MovedWorkload) []pool.MovedWorkload {
	var kept []pool.MovedWorkload
	for _, workload := range moved {
		s.Request(pool.PodCensus)
		if !slices.ContainsFunc(s.Seen.Census.Value.Unready[workload.Name], pool.UnreadyPod.Unscheduled) {
			kept = append(kept, pool.MovedWorkload{Name: workload.Name, FailedBefore: workload.FailedBefore})
		}
	}
	return kept
}

// Passed says that a moved workload runs on a new node, or that the remaining nodes have none that could show it.
func Passed(in step.Input, moved []pool.MovedWorkload, newNodes, remaining node.List) bool {
	couldShow := slices.ContainsFunc(remaining, func(n *node.Node) bool {
		return slices.ContainsFunc(n.Tenants.Ready, func(name string) bool { return !ignored(in, name) })
	})
	return !couldShow || Landed(moved, newNodes)
}

// Landed says that one of the nodes has a ready pod of a moved workload.
func Landed(moved []pool.MovedWorkload, nodes node.List) bool {
	return slices.ContainsFunc(nodes, func(n *node.Node) bool {
		return slices.ContainsFunc(n.Tenants.Ready, func(name string) bool { return follows(moved, name) })
	})
}

// Tally is how the workloads on some nodes fare.
type Tally struct {
	// All counts them, and Ready those that have no unready pod there.
	All, Ready int
	// Failing names those whose pods have failed there, and on no other node.
	Failing []string
}

// Count leaves out the workloads that the pool is told to ignore.
func Count(in step.Input, nodes node.List) Tally {
	all, unready, here := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, n := range nodes {
		all.Insert(n.Tenants.Ready...)
		here.Insert(n.Name())
	}
	isHere := func(pod pool.UnreadyPod) bool { return here.Has(pod.Node) }
	for name, pods := range in.Seen.Census.Value.Unready {
		if slices.ContainsFunc(pods, isHere) && !ignored(in, name) {
			unready.Insert(name)
		}
	}
	all = all.Union(unready).Delete(in.Want.Commands.IgnoredWorkloads...)
	tally := Tally{All: all.Len(), Ready: all.Len() - unready.Len()}
	for _, name := range sets.List(unready) {
		if failed := failedPods(in, name); len(failed) > 0 && len(where(failed, isHere)) == len(failed) {
			tally.Failing = append(tally.Failing, name)
		}
	}
	return tally
}
