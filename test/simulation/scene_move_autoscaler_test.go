package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// EKS takes no maxSize below 1, so the nodegroup that is being left always has room for one more of an autoscaler's nodes.
func TestMoveEndsThoughAnAutoscalerWantsMoreThanMaxSize(t *testing.T) {
	const maxSize = 10
	for name, course := range map[string]func(*scene){
		"forwards": func(s *scene) { s.changeNodegroup(toSpot) },
		"back": func(s *scene) {
			s.moveHalfWay(toSpot)
			s.changeNodegroup(toOnDemand)
		},
		"back before a node has moved": func(s *scene) {
			s.changeNodegroup(toSpot)
			s.until("the successor", func() bool { return len(s.nodegroupsOf(s.pool)) == 2 })
			s.changeNodegroup(toOnDemand)
		},
		"with a pause at its start": func(s *scene) {
			s.changeNodegroup(toSpot)
			s.until("the successor", func() bool { return len(s.nodegroupsOf(s.pool)) == 2 })
			s.pause(true)
			s.pass(time.Hour)
			s.pause(false)
		},
		"with a pause at its end": func(s *scene) {
			old := s.nodegroup()
			s.changeNodegroup(toSpot)
			s.until("the last node's end", func() bool { return s.nodesIn(old) == 0 })
			s.pause(true)
			s.pass(time.Hour)
			s.pause(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := movableScene(t, func(s *scene) {
				s.cloud.SetTiming(awsfake.Timing{Launch: 20 * time.Second, Terminate: 3 * time.Minute, NodegroupCreate: time.Minute, NodegroupUpdate: 20 * time.Second})
				s.addAutoscaler(s.pool, viaAWS)
				s.pool.autoscaler.load = 2 * maxSize
			})
			course(s)
			s.pass(2 * time.Hour)
			s.wantReady()
			wantEqual(s, "nodegroups", len(s.nodegroupsOf(s.pool)), 1)
			wantEqual(s, "size", s.sizeOf(s.pool), maxSize)
			wantAtMost(s, "launches", s.pool.tally.launches, 3*maxSize)
		})
	}
}

func TestAutoscalerAddsNoNodeToASuccessorThatIsInDoubt(t *testing.T) {
	for name, doubt := range map[string]func(*scene){
		"pods fail": (*scene).stopAtFailingPods,
		"paused": func(s *scene) {
			s.moveHalfWay(toSpot)
			s.change(func(f poolFields) { f.Disruption = &v1beta2.Disruption{Paused: true} })
			s.pass(awhile)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := plainScene(t, &nodegroupKind, viaAWS)
			doubt(s)
			successor := s.nodegroupsOf(s.pool)[1]
			before := s.nodesIn(successor)
			s.pool.autoscaler.load = 10
			s.pass(time.Hour)
			wantEqual(s, "the successor's nodes", s.nodesIn(successor), before)
			wantAtMost(s, "pods without a node", 10-len(s.usableOf(s.pool)), 0)
		})
	}
}

func TestEmptiedNodegroupIsDeletedBeforeAnAutoscalerCanFillIt(t *testing.T) {
	s := plainScene(t, &nodegroupKind, viaAWS)
	s.changeNodegroup(toSpot)
	s.until("an empty nodegroup", func() bool {
		return strings.Contains(conditionOf(s.status().Conditions, v1beta2.EKSNodegroupReadyCondition).Message, "deleting nodegroup")
	})
	s.wantCalls("DeleteNodegroup", 1)
	s.pass(awhile)
	wantEqual(s, "maxSize", *s.nodegroup().ScalingConfig.MaxSize, 10)
}

func TestNewBoundsUndoNoScaleOutThatComesWhileEKSAppliesThem(t *testing.T) {
	s := plainScene(t, &nodegroupKind, viaAWS)
	s.setBounds(0, 20)
	s.pass(time.Second)
	s.wantCalls("UpdateNodegroupConfig", 1)
	s.pool.autoscaler.load = 8
	s.noteResize(s.pool, s.pool.autoscaler.provider.resize(2))
	s.pass(awhile)
	s.wantEnded(0)
	wantEqual(s, "launches", s.pool.tally.launches, 2)
	s.wantAtRest(8)
}

func TestAutoscalerCannotFillTheRoomThatEKSIsTakingAway(t *testing.T) {
	s := plainScene(t, &nodegroupKind, viaAWS)
	old := s.nodegroup()
	s.changeNodegroup(toSpot)
	s.until("a lower maxSize for the old nodegroup", func() bool { return s.nodegroupsOf(s.pool)[0].Status == types.NodegroupStatusUpdating })
	group := s.region.Group(*old.Resources.AutoScalingGroups[0].Name)
	wantAtMost(s, "the room in its group", int(*group.MaxSize-*group.DesiredCapacity), 1)
	s.pass(2 * time.Hour)
	s.wantMoved(6)
}
