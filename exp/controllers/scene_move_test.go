package controllers

import (
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// stuckMove has a nodegroup whose successor's instances do not join. It returns the old nodegroup's name.
func stuckMove(t *testing.T) (*scene, string) {
	t.Helper()
	s := runningScene(t, &nodegroupKind)
	old := *s.nodegroupsOf(s.pool)[0].NodegroupName
	s.nodes.shut = true
	s.change(func(f poolFields) { f.AvailabilityZoneSubnetType = v1beta2.SubnetTypePublic })
	s.pass(20 * time.Minute)
	wantEqual(s, "nodegroups", len(s.nodegroupsOf(s.pool)), 2)
	return s, old
}

func (s *scene) wantOnlyNodegroup(name string) {
	s.Helper()
	wantEqual(s, "nodegroups", len(s.nodegroupsOf(s.pool)), 1)
	wantEqual(s, "the nodegroup", *s.nodegroupsOf(s.pool)[0].NodegroupName, name)
}

func TestSuccessorWhoseNodesNeverJoinIsGivenUpOnce(t *testing.T) {
	s, old := stuckMove(t)
	s.pass(3 * time.Hour)
	s.wantOnlyNodegroup(old)
	s.want(v1beta2.PlacedCondition, v1beta2.MoveFailedReason, "30 minutes")
	s.wantCalls("CreateNodegroup", 1)
}

func TestSuccessorIsNotGivenUpWhileTheClusterCannotBeReached(t *testing.T) {
	s, _ := stuckMove(t)
	s.nodes.unreachable = true
	s.pass(3 * time.Hour)
	s.wantEnded(0)
}

func TestReportPolicyCallsOffAMove(t *testing.T) {
	s, old := stuckMove(t)
	s.changeNodegroup(func(spec *v1beta2.AWSManagedMachinePoolSpec) { spec.SubnetChangePolicy = v1beta2.SubnetChangeReport })
	s.pass(awhile)
	s.wantOnlyNodegroup(old)
}
