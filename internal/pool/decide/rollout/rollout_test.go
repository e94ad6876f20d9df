package rollout

import (
	"errors"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

// outcome holds ids, separated by spaces. ends is for the case that every drain is done.
type outcome struct {
	size                 int32
	paired, drains, ends string
	obstacle             v1beta2.ConditionReason
}

func outcomeOf(steps Steps) outcome {
	var paired, drains, ends []string
	for _, r := range steps.Record.Replacements {
		paired = append(paired, r.Old)
	}
	for _, admitted := range steps.Drain {
		drains = append(drains, admitted.Node().ID)
	}
	_, terminations := steps.Terminate(sets.New(drains...))
	for _, termination := range terminations {
		ends = append(ends, termination.Node.Node().ID)
	}
	got := outcome{size: steps.Size, paired: strings.Join(paired, " "), drains: strings.Join(drains, " "), ends: strings.Join(ends, " ")}
	if steps.Obstacle != nil {
		got.obstacle = steps.Obstacle.Reason
	}
	return got
}

func TestNext(t *testing.T) {
	crashing := pool.UnreadyPod{Name: "default/web-1", Node: "new1", Since: noon, Restarts: 3}
	for name, c := range map[string]struct {
		given func(*given)
		want  outcome
	}{
		"one node goes first":             {func(g *given) { g.limits.MaxSurge = 3 }, outcome{size: 4, paired: "old1"}},
		"the first is one with pods":      {func(g *given) { g.node("old1").Tenants = pool.Tenants{} }, outcome{size: 4, paired: "old2"}},
		"a blocked node is not the first": {func(g *given) { g.node("old1").Tenants.Blocker = "a budget" }, outcome{size: 4, paired: "old2"}},
		"without a surge the old node goes first": {func(g *given) {
			g.limits = pool.Limits{MaxUnavailable: 2}
		}, outcome{size: 3, paired: "old1", drains: "old1", ends: "old1"}},
		"a successor that is not usable frees no node": {func(g *given) {
			g.withSuccessor().Problem.Kind = node.Unfit
		}, outcome{size: 4, paired: "old1"}},
		"nor does one while an up-to-date node is down": {func(g *given) {
			g.withSuccessor()
			g.remove("old3")
			g.add("new0").Problem.Kind = node.NotReady
		}, outcome{size: 4, paired: "old1"}},
		"an old node that is down gets the successor": {func(g *given) {
			g.withSuccessor()
			g.node("old3").Problem.Kind = node.NotReady
		}, outcome{size: 4, paired: "old3", drains: "old3", ends: "old3"}},
		"a usable successor lets the old node drain": {func(g *given) { g.withSuccessor() }, outcome{size: 4, paired: "old1", drains: "old1"}},
		"the first node stays while its pods start": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(pool.UnreadyPod{Name: "default/web-1", Node: "new1", Since: noon})
		}, outcome{size: 4, paired: "old1", drains: "old1", obstacle: v1beta2.AwaitingPodsReason}},
		"it ends once they are ready": {(*given).withFirstNodeEmptied, outcome{size: 4, paired: "old1", drains: "old1", ends: "old1"}},
		"pods that fail stop everything": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(crashing)
			g.record.Proven, g.limits.MaxSurge = true, 3
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.PodsFailingReason}},
		"so does one that fits nowhere": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(pool.UnreadyPod{Name: "default/web-1", Since: noon.Add(-6 * time.Minute)})
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.PodsFailingReason}},
		"but not in an evacuation": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(pool.UnreadyPod{Name: "default/web-1", Since: noon.Add(-6 * time.Minute)})
			g.Want.Cluster.Evacuated = []string{"a"}
		}, outcome{size: 4, paired: "old1", drains: "old1", ends: "old1"}},
		"a pod that failed before does not": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(crashing)
			g.record.Moved[0].FailedBefore = 1
		}, outcome{size: 4, paired: "old1", drains: "old1", ends: "old1"}},
		"nor does one that is ignored": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(crashing)
			g.Want.Commands.IgnoredWorkloads = []string{"default/web"}
		}, outcome{size: 4, paired: "old1", drains: "old1", ends: "old1"}},
		"after the first, the others go together": {func(g *given) {
			g.withFirstNodeEmptied()
			g.remove("old1")
			g.group.Desired, g.record.GroupSize, g.record.Proven, g.limits.MaxSurge = 3, 3, true, 3
		}, outcome{size: 5, paired: "old2 old3"}},
		"a replacement that was finished before an edit does not vouch for that": {func(g *given) {
			g.withSuccessor()
			g.remove("old1")
			g.node("old2").Tenants, g.node("old3").Tenants = pool.Tenants{}, pool.Tenants{}
			g.group.Desired, g.record.GroupSize, g.record.Target, g.limits.MaxSurge = 3, 3, "earlier", 3
		}, outcome{size: 4, paired: "old2"}},
		"a replacement outlasts a successor whose Machine is deleted": {func(g *given) {
			g.withSuccessor().ID = "old4"
			g.node("old4").Machine, g.ordered = &pool.Machine{Core: pool.CoreMachine{Deleting: true}}, "old4"
			g.remove("old1")
			g.group.Desired, g.record.GroupSize, g.record.Replacements[0].Successor = 3, 3, "old4"
		}, outcome{size: 3, paired: "old1", drains: "old4", ends: "old4"}},
		"a missing read does not lose a successor that has yet to be paired": {func(g *given) {
			g.withSuccessor()
			g.remove("old1")
			g.group.Desired, g.record.GroupSize, g.record.Replacements[0].Successor = 3, 3, ""
			g.incomplete = true
		}, outcome{size: 3, paired: "old1"}},
		"a drained node is kept while another is missing": {func(g *given) {
			g.withFirstNodeEmptied()
			g.remove("old3")
		}, outcome{size: 4, paired: "old1"}},
		"a stuck node gives way": {func(g *given) {
			g.withSuccessor()
			stuck := g.node("old1")
			stuck.Kubernetes.DrainingSince, stuck.Tenants.Blocker = noon.Add(-time.Hour), "a budget"
		}, outcome{size: 4, paired: "old2"}},
		"a pod that has merely left the new node is no cure": {func(g *given) {
			g.withFirstNodeEmptied()
			g.record.Moved[0].Failure = "it crashed"
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.PodsFailingReason}},
		"pods that fail on a successor stop it, whoever sent them": {func(g *given) {
			g.withSuccessor()
			g.unready(crashing)
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.PodsFailingReason}},
		"a scale-in while pods fail takes the new nodes": {func(g *given) {
			g.withFirstNodeEmptied()
			g.unready(crashing)
			g.add("new2")
			g.group.Desired, g.record.GroupSize = 5, 5
			g.node("old1").Kubernetes.DrainingSince = time.Time{}
		}, outcome{size: 5, paired: "old1", drains: "new2", ends: "new2", obstacle: v1beta2.PodsFailingReason}},
		"the node with volumes in the successor's zone goes first": {func(g *given) {
			g.withSuccessor().New = true
			g.record.Replacements[0].Successor = ""
			for id, zone := range map[string]string{"old1": "b", "old2": "c", "old3": "a"} {
				g.pin(id, zone)
			}
		}, outcome{size: 4, paired: "old3", drains: "old3"}},
		"a pause keeps the successor, and drains nothing": {func(g *given) {
			g.withFirstNodeEmptied()
			g.Want.Spec.Disruption.Paused = true
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.RolloutPausedReason}},
		"Nodes that cannot be seen change nothing": {func(g *given) {
			g.withFirstNodeEmptied()
			g.Seen.Nodes.Err = errors.New("no answer")
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.ClusterUnreachableReason}},
		"a successor that is out of date stops it": {func(g *given) {
			g.withSuccessor().ID = "old4"
			g.record.Replacements[0].Successor, g.record.TargetSince = "old4", noon.Add(-time.Hour)
		}, outcome{size: 4, paired: "old1", obstacle: v1beta2.SuccessorsOutdatedReason}},
		"a scale-in takes a cordoned node, and makes no successor of a usable one": {func(g *given) {
			g.withOpenRecord()
			g.record.Replacements = []pool.Replacement{{Old: "old1", Surge: true}}
			g.remove("old2")
			g.remove("old3")
			g.add("new1")
			g.add("new2").Problem.Kind = node.Cordoned
			g.Want.MachinePool.Replicas = 2
		}, outcome{size: 3, drains: "new2", ends: "new2"}},
		"a scale-in ends no drained node once the one that was to stay is lost": {func(g *given) {
			g.Want.MachinePool.Replicas, g.Want.Spec.Disruption.Paused = 1, true
			g.node("old1").Kubernetes.DrainingSince, g.node("old2").Kubernetes.DrainingSince = noon, noon
			g.node("old3").Problem.Kind, g.node("old3").Protected = node.Cordoned, true
		}, outcome{size: 3, obstacle: v1beta2.RolloutPausedReason}},
		"a back-off launches nothing": {func(g *given) {
			*g.record = pool.Rollout{Group: "workers", PoolSize: 3, GroupSize: 3, Target: "new", Setbacks: 1, RetryAt: noon.Add(time.Minute)}
		}, outcome{size: 3, obstacle: v1beta2.SuccessorRemovedReason}},
		"a scale-in spares the node that asks to stay": {func(g *given) {
			g.Want.MachinePool.Replicas, g.Want.Spec.Disruption.Paused = 1, true
			g.node("old1").Kubernetes.AsksToStay = true
		}, outcome{size: 3, drains: "old2 old3", ends: "old2 old3", obstacle: v1beta2.RolloutPausedReason}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGiven()
			c.given(g)
			_, result := g.next()
			g.hasLasted(result)
			steps, _ := g.next()
			if got := outcomeOf(steps); got != c.want {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
		})
	}
}

func TestSurgeForANodeOfTheNewNodegroupIsNoScaleOutForTheOldOne(t *testing.T) {
	g := newGiven()
	g.remove("old2")
	g.remove("old3")
	g.add("new1").Group, g.add("new2").Group = "outgoing", "outgoing"
	g.group = Group{Name: "workers", Max: 10, Desired: 1}.Beside(Outgoing{Name: "outgoing", Max: 10, Desired: 2, WayBack: true})
	if steps, _ := g.next(); steps.Size != 4 || steps.OutgoingSize != 2 {
		t.Errorf("the size is %d, of which the old nodegroup has %d; want 4 and 2", steps.Size, steps.OutgoingSize)
	}
}

// Such a failure would never be cured, since it keeps every new node from being launched.
func TestPodThatFailsOnANodeOfAnEarlierEditIsNotHeldAgainstTheLaterOne(t *testing.T) {
	for name, happens := range map[string]func(*given){
		"nothing":                      func(*given) {},
		"a read is lacking":            func(g *given) { g.incomplete = true },
		"the node is being terminated": func(g *given) { g.node("old1").Leaving = true },
		"the node is ordered to go":    func(g *given) { g.ordered = "old1" },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGiven()
			*g.record = pool.Rollout{Group: "workers", PoolSize: 3, GroupSize: 3, Target: "earlier", Moved: []pool.MovedWorkload{{Name: "default/web", Failure: "it crashed"}}}
			g.unready(pool.UnreadyPod{Name: "default/web-1", Node: "old1", Since: noon, Restarts: 3})
			happens(g)
			if steps, _ := g.next(); steps.Record.PodsFailed || steps.Record.Moved[0].Failure != "" {
				t.Errorf("got %+v, want no failure on record", steps.Record)
			}
		})
	}
}
