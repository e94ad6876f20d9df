package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// floor holds Berth to its main promise: it never takes a pool below its usable nodes less maxUnavailable,
// unless a person or an autoscaler asked for fewer usable nodes.
type floor struct {
	// nodes is "its usable nodes". It rises with the usable nodes that are no surge, and never falls by Berth's doing.
	// It falls when a person lowers replicas, and when anyone else takes a usable node that is no spare.
	nodes int
	// told is the size without surge. Every change by an autoscaler counts here, so it can be too low, and never too high.
	told int
	// resized is when an autoscaler last changed the size, and lowered when it last lowered it.
	resized, lowered time.Time
	// scalingIn says that replicas was lowered, and the group has not followed.
	scalingIn bool
	// usable and spare hold instance ids, as of the last count. A spare is an up-to-date instance that a surge added.
	usable, spare []string
	// lost holds the instances for which nodes has been lowered.
	lost []string
	// leftAt is when AWS began to terminate an instance, which Berth learns only at its next read.
	leftAt map[string]time.Time
}

// noteResize records what an autoscaler did to a pool's size.
func (s *simulation) noteResize(p *simulatedPool, by int) {
	// A surge that Berth noted, and then failed to ask for, cannot be told from an autoscaler's scale-out by as much.
	record := pool.StoredIn(current(s.store, p.object).GetAnnotations()).Rollout
	passesForSurge := p.sizedInAWS() && by > 0 && record.SizeBefore != nil && int(record.GroupSize) == s.sizeOf(p)
	// One read may show it together with a decrease.
	passesForSurge = passesForSurge || by > 0 && record.Open() && s.clock.Since(p.floor.lowered) <= s.longestReadLag()
	if by < 0 {
		p.floor.lowered = s.clock.Now()
	}
	if !passesForSurge {
		p.floor.told += by
	}
	p.floor.resized = s.clock.Now()
	s.countUsable(p)
}

// noteRecord is for each write of a pool. A lagging read may have hidden a scale-out, which then passes
// for the surge that Berth notes, if the note of having asked for none is lost.
func (s *simulation) noteRecord(p *simulatedPool, old, next client.Object) {
	before, after := pool.StoredIn(old.GetAnnotations()).Rollout, pool.StoredIn(next.GetAnnotations()).Rollout
	p.toll.follow(after.Target)
	notesSurge := after.SizeBefore != nil && *after.SizeBefore < after.GroupSize && (before.SizeBefore == nil || before.GroupSize != after.GroupSize)
	if p.sizedInAWS() && notesSurge && int(after.GroupSize) == s.sizeOf(p) && s.clock.Since(p.floor.resized) <= s.longestReadLag() {
		p.floor.told -= int(after.GroupSize - *after.SizeBefore)
	}
}

// countUsable brings the floor up to date with the true state.
func (s *simulation) countUsable(p *simulatedPool) {
	f := &p.floor
	var usable []string
	for _, instance := range s.usableOf(p) {
		// Whoever deletes a Machine asks for its node to go.
		if !s.doomed[instance.ID] {
			usable = append(usable, instance.ID)
		}
	}
	for _, instance := range s.instancesOf(p) {
		if instance.Leaving() && f.leftAt[instance.ID].IsZero() {
			f.leftAt[instance.ID] = s.clock.Now()
		}
	}
	for _, id := range f.usable {
		if !slices.Contains(usable, id) {
			s.noteLoss(p, id)
		}
	}
	if !p.sizedInAWS() {
		replicas := int(s.replicasOf(p))
		f.scalingIn = (f.scalingIn || replicas < f.told) && s.sizeOf(p) > replicas
		if replicas < f.told {
			// A loss that the scale-in covers has lowered the floor no further than that does.
			f.lost = f.lost[max(len(f.lost)-max(replicas-f.nodes, 0), 0):]
		}
		f.told = replicas
	}
	if p.autoscaler == nil && f.told < f.nodes {
		// The floor no longer allows for earlier losses.
		f.nodes, f.lost = f.told, nil
	}
	if p.sizedInAWS() {
		// An autoscaler can use the room that Berth makes for a surge, but has no right to it.
		f.told = max(min(f.told, s.maxSizeOf(p)), f.nodes)
	}
	// A launch may show before the size does.
	staying := s.stayingOf(p)
	surge := max(s.sizeOf(p)-f.told, min(len(staying)-f.told, len(p.launchTokens)), 0)
	f.nodes = max(f.nodes, min(len(usable)-surge, f.told))
	f.usable, f.spare = usable, nil
	for _, instance := range staying[min(max(len(staying)-surge, f.told, 0), len(staying)):] {
		if !s.owed(p, instance.ID) {
			f.spare = append(f.spare, instance.ID)
		}
	}
}

// noteLoss is for a node that was usable at the last count, and no longer is.
func (s *simulation) noteLoss(p *simulatedPool, id string) {
	f := &p.floor
	// An autoscaler whose load has fallen does ask for fewer usable nodes, whichever it takes.
	unneeded := s.removedByAutoscaler[id] && p.autoscaler.load < f.nodes
	spare := slices.Contains(f.spare, id) && !unneeded
	berthsChoice := s.takenByBerth[id] && !s.markedToGo[id]
	if !spare && !berthsChoice {
		f.nodes, f.lost = max(f.nodes-1, 0), append(f.lost, id)
	}
}

// checkFloor is for an action of Berth's that is about to cost so many usable nodes.
func (s *simulation) checkFloor(p *simulatedPool, cost int, format string, args ...any) {
	if !current(s.store, p.object).GetDeletionTimestamp().IsZero() {
		return
	}
	f := &p.floor
	// These still have a usable Node, and Berth may not know that they are leaving.
	unseen := where(s.instancesOf(p), func(i *awsfake.Instance) bool {
		justLeft := i.Leaving() && s.clock.Since(f.leftAt[i.ID]) <= s.longestReadLag()
		justMarked := s.doomed[i.ID] && i.ReclaimAt.Sub(s.clock.Now()) > 0 && s.clock.Since(i.ReclaimAt.Add(-2*time.Minute)) <= s.longestReadLag()
		return (justLeft || justMarked) && s.nodes.byInstance[i.ID].usable() && !s.takenByBerth[i.ID] && !slices.Contains(f.lost, i.ID)
	})
	left := len(f.usable) + len(unseen) - cost
	if left < s.fewestAllowed(p) {
		s.fail("%s: %s, which leaves %d usable nodes of %d", p, fmt.Sprintf(format, args...), left, f.nodes)
	}
}

func (s *simulation) fewestAllowed(p *simulatedPool) int {
	rules := ptr.Deref(fieldsOf(current(s.store, p.object)).Disruption, v1beta2.Disruption{})
	unavailable := pool.LimitsFor(rules, nil, max(p.floor.nodes, p.floor.told)).MaxUnavailable
	return p.floor.nodes - unavailable
}

// checkTaking is for a cordon, a termination or the deletion of a nodegroup. A Node that only
// Berth's cordon keeps from use could be given back, so its end is judged again.
func (s *simulation) checkTaking(p *simulatedPool, instances []*awsfake.Instance, format string, args ...any) {
	s.countUsable(p)
	worthKeeping := where(instances, func(i *awsfake.Instance) bool {
		return !i.Leaving() && s.nodes.byInstance[i.ID].usableOnceUncordoned() && !s.doomed[i.ID] && !s.markedToGo[i.ID]
	})
	usable := where(worthKeeping, func(i *awsfake.Instance) bool { return s.nodes.byInstance[i.ID].usable() })
	if len(worthKeeping) > 0 {
		s.checkFloor(p, len(usable), format, args...)
	}
}

// checkLowering is for a new desired size. AWS chooses the instances that go, so they may all be usable ones.
func (s *simulation) checkLowering(p *simulatedPool, group string, size int) {
	s.countUsable(p)
	f := &p.floor
	if p.sizedInAWS() && s.clock.Since(f.resized) <= s.longestReadLag() {
		// Berth may be writing over a size that it has not seen.
		f.told = min(f.told, f.nodes)
	}
	staying := where(s.stayingOf(p), func(i *awsfake.Instance) bool { return i.Group == group })
	usable := where(staying, func(i *awsfake.Instance) bool { return slices.Contains(f.usable, i.ID) })
	cost := min(len(staying)-size, len(usable))
	if running := s.region.Group(group); running != nil && size >= int(*running.DesiredCapacity) {
		// Any instances beyond the size were AWS's to end before.
		cost = 0
	}
	if f.scalingIn && p.autoscaler == nil && !p.drains {
		// Under Terminate a scale-in is AWS's to carry out, so only the number is Berth's.
		cost = min(cost, len(f.usable)-size)
	}
	if cost > 0 {
		s.checkFloor(p, cost, "the size of %s falls to %d", group, size)
	}
}

// checkFloorAt sees each write to AWS before it is made. It returns the instances that the write ends.
func (s *simulation) checkFloorAt(p *simulatedPool, call awsfake.Call) []*awsfake.Instance {
	var ended []*awsfake.Instance
	switch input := call.Input.(type) {
	case *autoscaling.TerminateInstanceInAutoScalingGroupInput:
		ended = where(s.instancesOf(p), func(i *awsfake.Instance) bool { return i.ID == *input.InstanceId })
		s.checkTaking(p, ended, "%s is terminated", *input.InstanceId)
	case *eks.DeleteNodegroupInput:
		ended = where(s.instancesOf(p), func(i *awsfake.Instance) bool { return i.Nodegroup() == *input.NodegroupName })
		s.checkTaking(p, ended, "nodegroup %s is deleted", *input.NodegroupName)
	case *autoscaling.UpdateAutoScalingGroupInput:
		if input.DesiredCapacity != nil {
			s.checkLowering(p, *input.AutoScalingGroupName, int(*input.DesiredCapacity))
		}
	case *eks.UpdateNodegroupConfigInput:
		members := where(s.instancesOf(p), func(i *awsfake.Instance) bool { return i.Nodegroup() == *input.NodegroupName })
		if len(members) > 0 && input.ScalingConfig != nil && input.ScalingConfig.DesiredSize != nil {
			s.checkLowering(p, members[0].Group, int(*input.ScalingConfig.DesiredSize))
		}
	}
	return ended
}

func (s *simulation) maxSizeOf(p *simulatedPool) int {
	switch object := current(s.store, p.object).(type) {
	case *v1beta2.AWSMachinePool:
		return int(object.Spec.MaxSize)
	case *v1beta2.AWSManagedMachinePool:
		return int(*object.Spec.Scaling.MaxSize)
	}
	return 0
}
