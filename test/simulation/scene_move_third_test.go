package simulation

import (
	"path"
	"slices"
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// sceneOnImage has six nodes that have run an image from the start, under changePolicy Replace.
func sceneOnImage(t *testing.T, image string, policy func(poolFields)) *scene {
	t.Helper()
	s := newScene(t, &nodegroupKind)
	s.changeNodegroup(replacing)
	s.change(policy)
	s.scale(6)
	s.setImage(s.pool, image)
	s.pass(awhile)
	s.restartTallies()
	return s
}

func (s *scene) wantAllOn(image string) {
	s.Helper()
	s.wantReady()
	wantEqual(s, "nodegroups", len(s.nodegroupsOf(s.pool)), 1)
	onImage := where(s.instances(), func(i *awsfake.Instance) bool { return i.ImageID == image })
	wantEqual(s, "nodes on "+image, len(onImage), 6)
}

// wantMendReachedAfterPodsFail begins a move that failing pods stop, and then asks for a good image.
func (s *scene) wantMendReachedAfterPodsFail() {
	s.Helper()
	s.setImage(s.pool, podsFailImage)
	s.pass(time.Hour)
	s.want(v1beta2.ReadyCondition, v1beta2.PodsFailingReason)
	s.change(otherImage)
	s.pass(4 * time.Hour)
	s.wantAllOn(awsfake.OtherImage)
}

func TestThirdEditIsReachedThoughPodsFailOnTheWay(t *testing.T) {
	for name, policy := range map[string]func(poolFields){"Drain": draining, "Terminate": terminating} {
		t.Run("the successor fails pods, and no old node works, under "+name, func(t *testing.T) {
			s := sceneOnImage(t, networklessImage, policy)
			s.wantMendReachedAfterPodsFail()
		})
		t.Run("both fail pods, under "+name, func(t *testing.T) {
			s := sceneOnImage(t, podsFailImage, policy)
			s.changeNodegroup(toSpot)
			s.until("a node of the successor", func() bool { return len(s.usableOf(s.pool)) > 6 || s.endsSoFar() > 0 })
			s.change(otherImage)
			s.pass(4 * time.Hour)
			s.wantAllOn(awsfake.OtherImage)
		})
		t.Run("the old nodegroup fails pods, under "+name, func(t *testing.T) {
			s := sceneOnImage(t, podsFailImage, policy)
			s.moveHalfWay(func(spec *managedSpec) { spec.AWSLaunchTemplate.AMI.ID = awsfake.DefaultImage })
			s.change(otherImage)
			s.pass(4 * time.Hour)
			s.wantAllOn(awsfake.OtherImage)
		})
	}
}

func TestThirdEditIsReachedThoughTheOldNodegroupGetsNoNewNode(t *testing.T) {
	for name, fail := range map[string]func(*scene){
		"no capacity":       func(s *scene) { s.region.FailLaunches("no capacity", "us-east-1a") },
		"its image is gone": func(s *scene) { s.region.DeregisterImage(awsfake.DefaultImage) },
	} {
		t.Run(name, func(t *testing.T) {
			s := sceneOnImage(t, awsfake.DefaultImage, func(f poolFields) { f.AvailabilityZones = []string{"us-east-1a"} })
			s.moveHalfWay(func(spec *managedSpec) {
				spec.AvailabilityZones, spec.AWSLaunchTemplate.AMI.ID = []string{"us-east-1b"}, awsfake.OtherImage
			})
			fail(s)
			s.changeNodegroup(toSpot)
			s.pass(4 * time.Hour)
			s.wantAllOn(awsfake.OtherImage)
			s.wantAlwaysUsable(6)
		})
	}
}

// The old nodes have a taint and lack a DaemonSet. That they are worse in this than a node that was on trial must not trap the pool.
func TestNodeThatNeverProvedItselfSetsNoStandardForTheWayBack(t *testing.T) {
	for name, policy := range map[string]func(poolFields){"Drain": draining, "Terminate": terminating} {
		t.Run(name, func(t *testing.T) {
			s := sceneOnImage(t, taintedImage, policy)
			s.wantMendReachedAfterPodsFail()
		})
	}
}

func TestThirdEditIsReachedThoughTheNodesOfBothNodegroupsDieYoung(t *testing.T) {
	s := newScene(t, &nodegroupKind)
	s.changeNodegroup(replacing)
	s.setMinReady(90 * time.Second)
	s.setImage(s.pool, dyingImage)
	s.change(draining)
	s.scale(6)
	s.pass(awhile)
	s.changeNodegroup(toSpot)
	s.until("a young node", func() bool {
		return slices.ContainsFunc(s.instances(), func(i *awsfake.Instance) bool {
			return s.nodes.byInstance[i.ID] != nil && !s.nodes.byInstance[i.ID].dead
		})
	})
	s.change(otherImage)
	s.pass(20 * time.Second)
	s.want(v1beta2.EKSNodegroupReadyCondition, v1beta2.MovingReason, "going back")
	s.pass(6 * time.Hour)
	s.wantAllOn(awsfake.OtherImage)
}

func TestMoveThatGetsNoFurtherEitherWayNamesAWayOut(t *testing.T) {
	s := sceneOnImage(t, awsfake.DefaultImage, draining)
	s.region.DeregisterImage(awsfake.DefaultImage)
	s.stopAtFailingPods()
	s.scale(8)
	s.pass(30 * time.Minute)
	s.change(otherImage)
	s.pass(time.Hour)
	s.want(v1beta2.ReadyCondition, v1beta2.LaunchFailedReason, "does not exist", "cordon them")
	wantEqual(s, "good nodes", s.goodNodes(), 6)
	s.cordonByHand(s.badInstances())
	s.pass(2 * time.Hour)
	wantEqual(s, "bad nodes", len(s.badInstances()), 0)
	s.wantAtRest(8)
}

func TestRoleThatAMoveForSubnetsLeftAloneIsReachedOnceThePolicyAllows(t *testing.T) {
	s := movableScene(t)
	s.region.Account.AddRole(otherRole, awsfake.Trust{})
	s.moveHalfWay(func(spec *managedSpec) {
		spec.ChangePolicy, spec.SubnetChangePolicy = v1beta2.ChangeReport, v1beta2.ChangeReplace
		spec.RoleName, spec.AvailabilityZoneSubnetType = otherRole, v1beta2.SubnetTypePublic
	})
	s.changeNodegroup(replacing)
	s.pass(4 * time.Hour)
	s.wantReady()
	wantEqual(s, "the role", path.Base(*s.nodegroup().NodeRole), otherRole)
}
