package simulation

import (
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// plainScene has six nodes and no disruption settings. A nodegroup has changePolicy Replace.
func plainScene(t *testing.T, kind *poolKind, provider providerName) *scene {
	t.Helper()
	s := newScene(t, kind)
	if kind == &nodegroupKind {
		s.changeNodegroup(replacing)
	}
	s.change(firstImage)
	s.setBounds(0, 10)
	s.scale(6)
	if provider != "" {
		s.addAutoscaler(s.pool, provider)
	}
	s.settleDown()
	return s
}

func inBothKinds(t *testing.T, story func(*scene)) {
	t.Helper()
	for _, kind := range poolKinds {
		t.Run(kind.name, func(t *testing.T) { story(plainScene(t, kind, "")) })
	}
}

func (s *scene) stopAtFailingPods() {
	s.Helper()
	s.setImage(s.pool, podsFailImage)
	s.pass(20 * time.Minute)
	s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason)
}

func TestRolloutThatAPendingPodStoppedResumes(t *testing.T) {
	for name, mend := range map[string]func(*scene){"with more nodes": func(s *scene) { s.scale(8) }, "at a retry": (*scene).retry} {
		t.Run(name, func(t *testing.T) {
			inBothKinds(t, func(s *scene) {
				s.change(otherImage)
				s.until("a drain", func() bool { return s.cordoned() > 0 })
				pending := pool.UnreadyPod{Name: "default/web-1", State: "Pending", Since: s.clock.Now()}
				s.nodes.amendCensus = func(c *pool.Census) { c.Unready[workloadOf(s.pool)] = []pool.UnreadyPod{pending} }
				s.pass(6 * time.Minute)
				// The pod has its old node back, which shows no cure.
				s.nodes.amendCensus = nil
				s.pass(time.Hour)
				s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason, "fits on no Node", "berth retry")
				s.wantEnded(0)
				mend(s)
				s.pass(2 * time.Hour)
				s.wantReady()
				wantEqual(s, "old nodes", len(where(s.instances(), func(i *awsfake.Instance) bool { return i.ImageID == awsfake.DefaultImage })), 0)
			})
		})
	}
}

func TestRetryCostsNoNodeWhilePodsStillFail(t *testing.T) {
	inBothKinds(t, func(s *scene) {
		s.stopAtFailingPods()
		s.retry()
		s.pass(time.Hour)
		s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason)
		s.wantEnded(0)
	})
}

func TestRolloutResumesOnceTheFailingWorkloadIsDeleted(t *testing.T) {
	const preview = "default/preview"
	inBothKinds(t, func(s *scene) {
		s.nodes.amendCensus = func(c *pool.Census) {
			c.Workloads.Insert(preview)
			for name, tenants := range c.Tenants {
				if node := s.nodes.byInstance[name]; node.image == awsfake.DefaultImage {
					tenants.Ready = append(tenants.Ready, preview)
					c.Tenants[name] = tenants
				} else if len(s.takenByBerth) > 0 {
					c.Unready[preview] = []pool.UnreadyPod{{Name: preview + "-1", Node: name, State: "ImagePullBackOff", Since: node.joined}}
				}
			}
		}
		s.change(otherImage)
		s.pass(20 * time.Minute)
		s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason, preview)
		s.nodes.amendCensus = nil
		s.pass(2 * time.Hour)
		s.wantReady()
		s.wantEnded(6)
	})
}

func TestMoveStillNamesTheFailingPodsOnceTheBadNodeIsRemoved(t *testing.T) {
	s := plainScene(t, &nodegroupKind, "")
	s.stopAtFailingPods()
	s.region.TerminateAndShrink(s.badInstances()[0].ID)
	s.pass(time.Hour)
	s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason)
}
