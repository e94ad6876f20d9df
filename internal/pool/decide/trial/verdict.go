package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

const lookAgain = 5 * time.Second

// Verdict is how the moved workloads fare.
type Verdict struct {
	// Moved is the list to store.
	Moved []pool.MovedWorkload
	// Unknown says that the pods cannot be seen.
	Unknown bool
	// Failure stops a rollout. Starting holds up only a node that is on trial.
	Failure, Starting *pool.Obstacle
	// FailingOn names the Nodes that have failed pods of those workloads.
	FailingOn []string
}

type judge struct {
	*step.Step
	nodes   Nodes
	verdict Verdict
}

// Judge looks for workloads that have more unready pods than had failed before they were moved.
func Judge(s *step.Step, moved []pool.MovedWorkload, nodes Nodes) Verdict {
	j := &judge{Step: s, nodes: nodes, verdict: Verdict{Moved: slices.Clone(moved)}}
	j.verdict.Unknown = !s.Request(pool.PodCensus) || !s.Seen.Census.Known()
	if !j.verdict.Unknown {
		j.followStrays()
		for i := range j.verdict.Moved {
			j.review(&j.verdict.Moved[i])
		}
	}
	j.verdict.Failure = j.failure()
	return j.verdict
}

// followStrays takes up the pods that came to a successor by themselves and fail, while none runs there.
func (j *judge) followStrays() {
	unproven := j.nodes.Successors.Where(func(n *node.Node) bool { return len(n.Tenants.Ready) == 0 })
	for _, name := range failingOn(j.Input, unproven) {
		if !follows(j.verdict.Moved, name) {
			elsewhere := where(failedPods(j.Input, name), func(pod pool.UnreadyPod) bool { return !hosts(unproven, pod) })
			j.verdict.Moved = append(j.verdict.Moved, pool.MovedWorkload{Name: name, FailedBefore: len(elsewhere)})
		}
	}
}

func (j *judge) review(workload *pool.MovedWorkload) {
	if ignored(j.Input, workload.Name) {
		forgive(workload)
		return
	}
	if workload.Failure != "" && j.getsAnotherTry(workload) {
		forgive(workload)
	}
	unready, failed := j.Seen.Census.Value.Unready[workload.Name], failedPods(j.Input, workload.Name)
	if starting := j.telling(unready, workload); len(starting) > 0 {
		pod := newest(starting)
		wait := pool.Wait(v1beta2.AwaitingPodsReason, "Waiting for the moved pods to become ready: %s", strings.TrimSpace(place(pod)+" "+pod.State))
		j.verdict.Starting = cmp.Or(j.verdict.Starting, wait)
	}
	if len(failed) > workload.FailedBefore {
		for _, pod := range failed {
			j.verdict.FailingOn = append(j.verdict.FailingOn, pod.Node)
		}
	}
	if telling := j.telling(failed, workload); len(telling) > 0 {
		j.blame(workload, newest(telling))
		return
	}
	// A pod that has merely left the new nodes, or has got its old node back, shows no cure.
	if workload.GivenBackAmong == 0 && Landed([]pool.MovedWorkload{*workload}, j.nodes.New) {
		forgive(workload)
	}
}

func (j *judge) blame(workload *pool.MovedWorkload, pod pool.UnreadyPod) {
	if workload.Failure == "" {
		workload.Failure, workload.Retry = place(pod), j.Want.Commands.Retry
	}
	if pod.Unscheduled() && slices.ContainsFunc(j.nodes.Old, (*node.Node).Draining) {
		workload.GivenBackAmong = max(workload.GivenBackAmong, j.nodes.Sound, 1)
	}
}

func forgive(workload *pool.MovedWorkload) {
	*workload = pool.MovedWorkload{Name: workload.Name, FailedBefore: workload.FailedBefore}
}

// getsAnotherTry says that the user asks for that, that a pod which fitted nowhere has more nodes to choose from, or that the workload is gone.
func (j *judge) getsAnotherTry(workload *pool.MovedWorkload) bool {
	retry := j.Want.Commands.Retry
	asked := retry != "" && retry != workload.Retry
	moreRoom := workload.GivenBackAmong > 0 && j.nodes.Sound > workload.GivenBackAmong
	// The pod of a StatefulSet is made again only once it is gone.
	gone := !j.Seen.Census.Value.Workloads.Has(workload.Name) && j.Await(pool.NewNodeTimer("no pods", workload.Name), startPatience)
	return asked || moreRoom || gone
}

// telling returns those of a workload's pods that speak against the new nodes.
func (j *judge) telling(pods []pool.UnreadyPod, workload *pool.MovedWorkload) []pool.UnreadyPod {
	if len(pods) <= workload.FailedBefore {
		return nil
	}
	// An evacuation is meant to go on, though pods whose volumes are in the zone then fit nowhere.
	evacuating := slices.ContainsFunc(j.nodes.Old, func(n *node.Node) bool { return slices.Contains(j.EvacuatedZones(), n.Zone) })
	return where(pods, func(pod pool.UnreadyPod) bool {
		excused := hosts(j.nodes.Old, pod) || hosts(j.nodes.Going, pod) || evacuating && pod.Unscheduled()
		return !excused
	})
}

func (j *judge) failure() *pool.Obstacle {
	failed := slices.DeleteFunc(slices.Clone(j.verdict.Moved), func(m pool.MovedWorkload) bool { return m.Failure == "" })
	if len(failed) == 0 {
		return nil
	}
	toIgnore := slices.Clone(j.Want.Commands.IgnoredWorkloads)
	for _, workload := range failed {
		toIgnore = append(toIgnore, workload.Name)
	}
	j.RecheckNextPoll()
	return pool.Fault(v1beta2.PodsFailingReason,
		"Pods have failed since the nodes began to be replaced, so Berth keeps the old nodes: %s. Mend the cause and run berth retry or, to go on regardless, annotate the pool with %s=%s",
		failed[0].Failure, v1beta2.IgnoreWorkloadsAnnotation, strings.Join(toIgnore, ","))
}

func newest(pods []pool.UnreadyPod) pool.UnreadyPod {
	return slices.MaxFunc(pods, func(a, b pool.UnreadyPod) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Name, b.Name)) })
}

func place(pod pool.UnreadyPod) string {
	if pod.Unscheduled() {
		return fmt.Sprintf("pod %s fits on no Node, as when its volume is in a zone that has no other", pod.Name)
	}
	return fmt.Sprintf("pod %s is not ready on Node %s", pod.Name, pod.Node)
}

// Await is for the time after a node on trial was emptied. It returns nil once the moved pods have been ready for a poll.
func (v Verdict) Await(s *step.Step, which string) *pool.Obstacle {
	if obstacle := cmp.Or(v.Failure, v.Starting); obstacle != nil {
		s.RecheckIn(lookAgain)
		return obstacle
	}
	// A pod that has no probe is ready for a moment before it crashes, and that of a StatefulSet is made late.
	if v.Unknown || !s.Await(pool.NewTimer("moved pods ready", which), s.Want.Settings.PollInterval) {
		return pool.Wait(v1beta2.AwaitingPodsReason, "Watching that the moved pods stay ready")
	}
	return nil
}
