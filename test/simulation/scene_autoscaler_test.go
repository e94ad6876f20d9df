package simulation

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// mostRetries is the launches that six hours allow one successor, if each gets 15 minutes and a back-off of 5 on average.
const mostRetries = 18

// launchFailures are the ways in which a successor comes to nothing. Each can be turned on and off.
var launchFailures = map[string]func(s *scene, on bool){
	"never joins":     func(s *scene, on bool) { s.nodes.shut = on },
	"keeps its taint": func(s *scene, on bool) { s.cni.broken = on },
	"has no capacity": func(s *scene, on bool) { s.region.FailLaunches(map[bool]string{true: "no capacity"}[on]) },
}

func TestAutoscalerThatRemovesFailedSuccessorsCostsNoOldNode(t *testing.T) {
	for name, fail := range launchFailures {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEach(t, autoscaledSetups, 10, func(s *scene) {
				fail(s, true)
				s.startRollout()
				s.pass(6 * time.Hour)
				s.wantAlwaysUsable(10)
				wantEqual(s, "old nodes", s.oldNodes(), 10)
				wantAtMost(s, "launches", s.pool.tally.launches, mostRetries)
				wantEqual(s, "Ready", conditionOf(s.status().Conditions, v1beta2.ReadyCondition).Status, metav1.ConditionFalse)

				fail(s, false)
				s.wantRolledOut(10)
				s.wantAlwaysUsable(10)
			})
		})
	}
}

func TestBadImageBesideAnAutoscalerCostsOnlyTheBudgetAndCanBeUndone(t *testing.T) {
	for _, row := range []struct {
		maxSurge, maxUnavailable string
		fewest                   int
	}{
		{"1", "0", 10},
		{"30%", "0", 10},
		{"0", "1", 9},
		{"2", "2", 8},
	} {
		t.Run(row.maxSurge+" over, "+row.maxUnavailable+" under", func(t *testing.T) {
			t.Parallel()
			inEach(t, where(autoscaledSetups, setup.isGroup), 10, func(s *scene) {
				s.change(func(f poolFields) {
					f.Disruption.MaxSurge, f.Disruption.MaxUnavailable = new(intstr.Parse(row.maxSurge)), new(intstr.Parse(row.maxUnavailable))
				})
				s.setImage(s.pool, unjoinableImage)
				s.pass(3 * time.Hour)
				s.wantAlwaysUsable(row.fewest)
				s.change(firstImage)
				s.pass(90 * time.Minute)
				s.wantAlwaysUsable(row.fewest)
				s.wantAtRest(10)
			})
		})
	}
}

// holdRollout is a way to stop a rollout, and to let it go on.
type holdRollout struct {
	name   string
	setups []setup
	hold   func(s *scene, on bool)
}

var (
	blockedRollout = holdRollout{"blocked", where(autoscaledSetups, setup.drains), func(s *scene, on bool) { s.nodes.blocked = on }}
	holds          = []holdRollout{{"paused", autoscaledSetups, (*scene).pause}, blockedRollout}
)

// begin leaves the first successor idle for three hours.
func (h holdRollout) begin(s *scene) {
	s.Helper()
	s.startRollout()
	s.until("a successor", func() bool { return s.pool.tally.launches > 0 })
	h.hold(s, true)
	s.pass(3 * time.Hour)
}

func TestIdleSuccessorIsShieldedFromTheAutoscaler(t *testing.T) {
	inEach(t, blockedRollout.setups, 3, func(s *scene) {
		blockedRollout.begin(s)
		wantEqual(s, "the autoscaler's removals", s.pool.autoscaler.removals, 0)
		wantEqual(s, "launches", s.pool.tally.launches, 1)
		blockedRollout.hold(s, false)
		s.wantRolledOut(3)
		s.wantAlwaysUsable(3)
	})
}

func TestPoolKeepsItsSizeIfAnIdleSuccessorGoesAnyway(t *testing.T) {
	for _, h := range holds {
		for _, size := range []struct{ nodes, minSize int32 }{{1, 0}, {3, 0}, {3, 3}} {
			t.Run(fmt.Sprintf("%s with %d nodes of at least %d", h.name, size.nodes, size.minSize), func(t *testing.T) {
				t.Parallel()
				inEach(t, h.setups, size.nodes, func(s *scene) {
					s.setBounds(size.minSize, 30)
					s.settleDown()
					s.pool.autoscaler.ignoresAnnotation = true
					h.begin(s)
					wantEqual(s, "old nodes", s.oldNodes(), int(size.nodes))
					// Without a back-off there would be one every 10 minutes.
					wantAtMost(s, "launches", s.pool.tally.launches, 12)
					h.hold(s, false)
					s.wantRolledOut(int(size.nodes))
					// If Berth had shrunk the pool, the autoscaler would have mended it.
					wantEqual(s, "the autoscaler has scaled up", !s.pool.autoscaler.lastScaleUp.IsZero(), false)
				})
			})
		}
	}
}

func TestAutoscalerIsObeyedInARollout(t *testing.T) {
	for _, load := range []int{3, 9} {
		t.Run(fmt.Sprint("from 6 to ", load), func(t *testing.T) {
			t.Parallel()
			inEach(t, autoscaledSetups, 6, func(s *scene) {
				s.cloud.SetTiming(awsfake.Timing{Launch: 4 * time.Minute, Terminate: 10 * time.Second})
				s.startRollout()
				s.until("the first end", func() bool { return s.endsSoFar() > 0 })
				s.pool.autoscaler.load = load
				s.pass(90 * time.Minute)
				s.wantRolledOut(load)
				s.wantAlwaysUsable(min(load, 6))
			})
		})
	}
}

// An autoscaler counts on every usable node that it leaves, also on one that a scale-in has yet to take.
func TestAutoscalerThatRemovesANodeDuringAStalledScaleInKeepsTheRest(t *testing.T) {
	for name, begin := range map[string]func(*scene){
		"a person has lowered replicas": func(s *scene) { s.scale(3) },
		"AWS has replaced the node that it removed before": func(s *scene) {
			first := s.instances()[0]
			s.removeInstance(s.pool, first, "idle")
			s.pass(time.Minute)
			s.region.ReplaceInstance(first.ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEach(t, []setup{{&groupKind, v1beta2.DisruptionDrain, viaClusterAPI}}, 4, func(s *scene) {
				s.nodes.unreachable, s.outage = true, true
				s.pool.autoscaler.load = 3
				begin(s)
				s.pass(30 * time.Minute)
				s.nodes.unreachable, s.outage = false, false
				s.wakeAll()
				s.pass(30 * time.Minute)
				s.wantAtRest(3)
				s.wantAlwaysUsable(3)
			})
		})
	}
}

func TestNodesThatABlockedScaleInDrainsAreGivenBackIfTheAutoscalerTakesOthers(t *testing.T) {
	s := plainScene(t, &groupKind, viaClusterAPI)
	s.nodes.blocked = true
	s.scale(4)
	s.pool.autoscaler.load = 4
	s.pass(time.Hour)
	wantEqual(s, "replicas", s.replicasOf(s.pool), 4)
	wantEqual(s, "usable nodes", len(s.usableOf(s.pool)), 4)
}
