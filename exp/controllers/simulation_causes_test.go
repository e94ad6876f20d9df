package controllers

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// The causes that are the whole pool's.
const (
	owesRefresh = "refresh"
	owesUpgrade = "upgrade"
	owesScaleIn = "scale-in"
)

// readsLagBy is the age that a read may have when Berth acts on it, with some polls failing.
const readsLagBy = 4*simulatedPoll + longestLag

// noteCauses records, from AWS's true state, each reason that a pool has to end nodes.
func (s *simulation) noteCauses(p *simulatedPool) {
	object, groups := current(s.store, p.object), s.groupsOf(p)
	if object == nil {
		return
	}
	fields, owe := fieldsOf(object), func(cause string) { p.lastOwed[cause] = s.clock.Now() }
	for _, group := range groups {
		for _, instance := range s.region.GroupInstances(*group.AutoScalingGroupName) {
			outdated := instance.ImageID != fields.template.AMI.ID
			// A subnet that is left out for its addresses is no cause.
			misplaced := !slices.Contains(s.allowedSubnets(p), instance.SubnetID) || fields.Placement == nil && !strings.Contains(*group.VPCZoneIdentifier, instance.SubnetID)
			if outdated && !instance.Leaving() {
				owe(owesRefresh)
			}
			if outdated || misplaced || s.doomed[instance.ID] || s.unhealthy[instance.ID] || strings.Contains(object.GetAnnotations()[v1beta2.ReplaceNodesAnnotation], instance.ID) {
				owe(instance.ID)
			}
		}
		if *group.DesiredCapacity > s.replicasOf(p) || !object.GetDeletionTimestamp().IsZero() {
			owe(owesScaleIn)
		}
	}
	for _, nodegroup := range s.nodegroupsOf(p) {
		running := s.region.Template(*nodegroup.LaunchTemplate.Id).Version(*nodegroup.LaunchTemplate.Version)
		if data := base64.StdEncoding.EncodeToString(current(s.store, p.secret).Data[dataKey]); running == nil ||
			*running.LaunchTemplateData.ImageId != fields.template.AMI.ID || *running.LaunchTemplateData.UserData != data {
			owe(owesUpgrade)
		}
	}
}

func (s *simulation) owed(p *simulatedPool, cause string) bool {
	last, ever := p.lastOwed[cause]
	if s.faultRate == 0 && s.clock.Since(s.calmSince) > readsLagBy {
		return ever && s.clock.Since(last) <= simulatedPoll
	}
	return ever && s.clock.Since(last) <= readsLagBy
}

func (s *simulation) replicasOf(p *simulatedPool) int32 {
	return *current(s.store, p.machinePool).Spec.Replicas
}

func (s *simulation) nodegroupsOf(p *simulatedPool) []*ekstypes.Nodegroup {
	if p.kind == &groupKind {
		return nil
	}
	return s.region.Nodegroups()
}

// checkCause ties each call that destroys something to its cause.
func (s *simulation) checkCause(p *simulatedPool, call awsfake.Call) {
	s.noteCauses(p)
	deleting := !current(s.store, p.object).GetDeletionTimestamp().IsZero()
	require := func(cause bool, format string, args ...any) {
		if !cause {
			s.fail(p.String()+": "+format, args...)
		}
	}
	switch input := call.Input.(type) {
	case *autoscaling.StartInstanceRefreshInput:
		require(s.owed(p, owesRefresh), "a refresh that no instance needs")
		require(!p.drains, "a refresh, which does not drain")
	case *eks.UpdateNodegroupVersionInput:
		require(s.owed(p, owesUpgrade), "an upgrade that the nodegroup does not need")
	case *autoscaling.TerminateInstanceInAutoScalingGroupInput:
		shrinks := *input.ShouldDecrementDesiredCapacity && (s.owed(p, owesScaleIn) || p.autoscaled)
		require(deleting || shrinks || s.owed(p, *input.InstanceId), "%s is terminated for no cause", *input.InstanceId)
		require(!*input.ShouldDecrementDesiredCapacity || deleting || p.autoscaled || s.owed(p, owesScaleIn), "the end of %s takes the size under replicas", *input.InstanceId)
		s.checkDrained(p, *input.InstanceId, "is terminated")
	case *autoscaling.CompleteLifecycleActionInput:
		require(*input.LifecycleHookName == pool.DrainHook, "another's hook is completed")
		s.checkDrained(p, *input.InstanceId, "is let go")
	case *autoscaling.UpdateAutoScalingGroupInput:
		require(input.DesiredCapacity == nil || p.autoscaled || deleting || *input.DesiredCapacity >= s.replicasOf(p), "the size falls under replicas")
	case *autoscaling.DeleteAutoScalingGroupInput:
		empty := len(s.region.GroupInstances(*input.AutoScalingGroupName)) == 0
		require(deleting || empty && len(s.groupsOf(p)) > 1 || s.region.Group(*input.AutoScalingGroupName) == nil, "group %s is deleted while the pool needs it", *input.AutoScalingGroupName)
	case *autoscaling.DeleteLifecycleHookInput:
		wanted := *input.LifecycleHookName != usersHook || len(fieldsOf(current(s.store, p.object)).LifecycleHooks) > 0
		require(!wanted, "hook %s is deleted while it is wanted", *input.LifecycleHookName)
	case *ec2.DeleteLaunchTemplateInput:
		require(!s.launchesFrom(p, *input.LaunchTemplateId), "template %s is deleted while it is in use", *input.LaunchTemplateId)
	case *ec2.DeleteLaunchTemplateVersionsInput:
		for _, instance := range s.instancesOf(p) {
			inUse := instance.TemplateID == *input.LaunchTemplateId && slices.Contains(input.Versions, strconv.FormatInt(instance.TemplateVersion, 10))
			require(!inUse, "the version of %s is deleted", instance.ID)
		}
	case *eks.DeleteNodegroupInput:
		require(deleting || s.canDoWithout(p, *input.NodegroupName), "nodegroup %s is deleted before another can do its work", *input.NodegroupName)
	case *iam.DeleteRoleInput:
		require(deleting && len(s.nodegroupsOf(p)) == 0, "role %s is deleted while it is in use", *input.RoleName)
	}
}

func (s *simulation) launchesFrom(p *simulatedPool, templateID string) bool {
	return slices.ContainsFunc(s.nodegroupsOf(p), func(n *ekstypes.Nodegroup) bool { return *n.LaunchTemplate.Id == templateID }) ||
		slices.ContainsFunc(s.groupsOf(p), func(g astypes.AutoScalingGroup) bool {
			return g.Status == nil && g.LaunchTemplate != nil && aws.ToString(g.LaunchTemplate.LaunchTemplateId) == templateID
		})
}

// canDoWithout says that the other nodegroup is the older one, or has its nodes.
func (s *simulation) canDoWithout(p *simulatedPool, name string) bool {
	nodegroups := s.nodegroupsOf(p)
	at := slices.IndexFunc(nodegroups, func(n *ekstypes.Nodegroup) bool {
		return *n.NodegroupName != name && n.Status != ekstypes.NodegroupStatusDeleting
	})
	if at <= 0 {
		return at == 0
	}
	joined := slices.DeleteFunc(s.instancesOf(p), func(i *awsfake.Instance) bool { return i.Nodegroup() == name || s.nodes.byInstance[i.ID] == nil })
	return len(joined) >= int(s.replicasOf(p))
}

func (s *simulation) checkDrained(p *simulatedPool, id, what string) {
	if node := s.nodes.byInstance[id]; (p.drains || s.doomed[id]) && node != nil && !node.gone && node.pods > 0 {
		s.fail("%s: %s %s with a pod on it", p, id, what)
	}
}

// checkEnd sees every instance stop, whoever stops it. It may not use the cloud.
func (s *simulation) checkEnd(end awsfake.End) {
	node := s.nodes.byInstance[end.Instance.ID]
	excused := end.Cause == awsfake.EndLost || end.Cause == awsfake.EndHookTimeout && s.outage
	if node != nil && node.guarded && node.pods > 0 && !node.dead && !excused {
		s.fail("%s ends by %s with a pod on it", end.Instance.ID, end.Cause)
	}
}

// checkCordon holds Berth to the rule that a new node is Ready before an old one goes.
func (s *simulation) checkCordon(name string) {
	p := s.reconciling
	instances := s.instancesOf(p)
	at := slices.IndexFunc(instances, func(i *awsfake.Instance) bool { return i.ID == name })
	switch {
	case !p.drains && !s.doomed[name]:
		s.fail("%s: %s is cordoned, and the pool does not drain", p, name)
	case s.nodes.byInstance[name].drainedByCore:
		s.fail("%s: %s is drained twice", p, name)
	case at < 0 || instances[at].Leaving() || p.autoscaled || s.doomed[name] || !current(s.store, p.object).GetDeletionTimestamp().IsZero():
	default:
		serving := slices.DeleteFunc(s.serving(p), func(i *awsfake.Instance) bool { return i.ID == name })
		_, unavailable := s.budgetOf(p)
		// A scale-in may leave nodes that are still to join.
		if len(serving) < int(s.replicasOf(p))-unavailable && (s.owed(p, name) || !s.owed(p, owesScaleIn)) && !s.shrinking(p) {
			s.fail("%s: %s is cordoned while only %d other nodes serve", p, name, len(serving))
		}
	}
}

func (s *simulation) serving(p *simulatedPool) []*awsfake.Instance {
	return slices.DeleteFunc(s.instancesOf(p), func(i *awsfake.Instance) bool {
		node := s.nodes.byInstance[i.ID]
		return node == nil || node.gone || !node.cordoned.IsZero()
	})
}

func (s *simulation) budgetOf(p *simulatedPool) (surge, unavailable int) {
	return pool.Limits(*cmp.Or(fieldsOf(current(s.store, p.object)).Disruption, &v1beta2.Disruption{}), int(s.replicasOf(p)))
}

// shrinking says that the pool has more instances than a rollout's surge explains.
func (s *simulation) shrinking(p *simulatedPool) bool {
	surge, _ := s.budgetOf(p)
	return p.kind == &groupKind && *s.groupsOf(p)[0].DesiredCapacity > s.replicasOf(p)+int32(surge)
}
