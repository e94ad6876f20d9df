package simulation

import (
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (s *scene) cordonByHand(instances []*awsfake.Instance) {
	for _, instance := range instances {
		s.nodes.byInstance[instance.ID].cordonedByOther = true
	}
	s.wakeAll()
}

func (s *scene) badInstances() []*awsfake.Instance {
	return where(s.stayingOf(s.pool), func(i *awsfake.Instance) bool { return isBadImage(i.ImageID) })
}

func TestBadImageCostsNoNodeThatSomeoneHasCordoned(t *testing.T) {
	for name, delay := range map[string]time.Duration{"from the start": 0, "once pods fail": 20 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			inBothKinds(t, func(s *scene) {
				old := s.instances()
				s.setImage(s.pool, podsFailImage)
				s.pass(delay)
				s.cordonByHand(old)
				s.pass(time.Hour)
				s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason)
				wantEqual(s, "good nodes", s.goodNodes(), 6)
			})
		})
	}
}

func TestBadNodeGoesThoughTheNodeOnTrialIsCordoned(t *testing.T) {
	for name, edit := range map[string]func(poolFields){"mended": otherImage, "undone": firstImage} {
		t.Run(name, func(t *testing.T) {
			inBothKinds(t, func(s *scene) {
				s.stopAtFailingPods()
				onTrial := where(s.instances(), func(i *awsfake.Instance) bool { _, taken := s.takenByBerth[i.ID]; return taken })
				wantEqual(s, "nodes on trial", len(onTrial), 1)
				s.cordonByHand(onTrial)
				s.change(edit)
				s.pass(3 * time.Hour)
				wantEqual(s, "bad nodes", len(s.badInstances()), 0)
				wantEqual(s, "the size", s.sizeOf(s.pool), 6)
				s.wantAlwaysUsable(5)
			})
		})
	}
}

func TestThirdEditIsReachedThoughTheOldNodesAreCordoned(t *testing.T) {
	s := plainScene(t, &nodegroupKind, "")
	s.cordonByHand(s.instances())
	s.moveHalfWay(toSpot)
	s.change(otherImage)
	s.pass(4 * time.Hour)
	s.wantAllOn(awsfake.OtherImage)
}
