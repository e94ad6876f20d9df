package controllers

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// checkWrite sees each write to AWS before it is made.
func (s *simulation) checkWrite(call awsfake.Call) {
	pool := current(s.store, s.reconciling.object)
	var subnets []string
	switch input := call.Input.(type) {
	case *autoscaling.CreateAutoScalingGroupInput:
		subnets = strings.Split(aws.ToString(input.VPCZoneIdentifier), ",")
	case *autoscaling.UpdateAutoScalingGroupInput:
		subnets = strings.Split(aws.ToString(input.VPCZoneIdentifier), ",")
	case *eks.CreateNodegroupInput:
		subnets = input.Subnets
	case *autoscaling.StartInstanceRefreshInput:
		if !s.reconciling.reimaged {
			s.fail("a refresh that no change calls for")
		}
	case *eks.DeleteNodegroupInput:
		stays := func(other *ekstypes.Nodegroup) bool {
			return *other.NodegroupName != *input.NodegroupName && other.Status != ekstypes.NodegroupStatusDeleting
		}
		if pool.GetDeletionTimestamp().IsZero() && !slices.ContainsFunc(s.region.Nodegroups(), stays) {
			s.fail("the pool's last nodegroup is deleted")
		}
	}
	for _, public := range append(awsfake.SubnetIDs(s.network.Public...), s.disguised.ID) {
		if slices.Contains(subnets, public) && fieldsOf(pool).AvailabilityZoneSubnetType == v1beta2.SubnetTypePrivate {
			s.fail("a private pool is put in the public subnet %s", public)
		}
	}
}

// checkList sees each write to a pool.
func (s *simulation) checkList(pool *simulatedPool, before, after client.Object) {
	dropped := slices.DeleteFunc(slices.Clone(fieldsOf(before).ProviderIDList), func(id string) bool { return slices.Contains(fieldsOf(after).ProviderIDList, id) })
	if len(dropped) == 0 {
		return
	}
	for _, instance := range s.instancesOf(pool) {
		if slices.Contains(dropped, instance.ProviderID()) && !instance.Off {
			s.fail("the live instance %s is dropped from providerIDList", instance.ID)
		}
	}
}

// checkAlways follows each reconcile and poll that wrote to AWS.
func (s *simulation) checkAlways() {
	if len(s.cloud.TakeCalls().Writes()) == 0 {
		return
	}
	if s.stranger != "" && s.describeStranger() != s.stranger {
		s.fail("a resource of another's is touched: it was %s and is %s", s.stranger, s.describeStranger())
	}
}

func (s *simulation) describeStranger() string {
	group, template := s.region.Group(poolName), s.region.Template(poolName)
	if group == nil || template == nil {
		return "gone"
	}
	return fmt.Sprint(group.Status == nil, *group.VPCZoneIdentifier, *group.DesiredCapacity, *group.LaunchTemplate.LaunchTemplateId,
		awsfake.GroupTags(group.Tags), awsfake.EC2Tags(template.Tags), len(template.Versions), len(s.region.Refreshes(poolName)))
}

func (s *simulation) groupsOf(pool *simulatedPool) []astypes.AutoScalingGroup {
	return slices.DeleteFunc(s.region.Groups(), func(group astypes.AutoScalingGroup) bool {
		tags := awsfake.GroupTags(group.Tags)
		if pool.kind == &nodegroupKind {
			return tags["eks:nodegroup-name"] == ""
		}
		return tags[ownership.OwnerTag] != pool.owner
	})
}

func (s *simulation) templatesOf(pool *simulatedPool) []*awsfake.Template {
	return slices.DeleteFunc(s.region.Templates(), func(template *awsfake.Template) bool {
		return awsfake.EC2Tags(template.Tags)[ownership.OwnerTag] != pool.owner
	})
}

func (s *simulation) instancesOf(pool *simulatedPool) []*awsfake.Instance {
	var instances []*awsfake.Instance
	for _, group := range s.groupsOf(pool) {
		instances = append(instances, s.region.GroupInstances(*group.AutoScalingGroupName)...)
	}
	return instances
}

// checkConverged says how AWS or a pool's report still differs from what the users asked for.
func (s *simulation) checkConverged() error {
	var problems []error
	wanted := 0
	if s.stranger != "" {
		wanted++
	}
	for _, pool := range s.pools {
		if object := current(s.store, pool.object); object != nil {
			wanted++
			if err := s.checkPool(pool, object); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", pool.id.Namespace, err))
			}
		}
	}
	if groups, templates := len(s.region.Groups()), len(s.region.Templates()); groups != wanted || templates != wanted || len(s.region.Nodegroups()) > groups {
		problems = append(problems, fmt.Errorf("duplicate or leaked resources: %d groups and %d templates, not %d", groups, templates, wanted))
	}
	return errors.Join(problems...)
}

func (s *simulation) checkPool(pool *simulatedPool, object client.Object) error {
	fields, groups, templates := fieldsOf(object), s.groupsOf(pool), s.templatesOf(pool)
	ready := conditionOf(statusOf(object).Conditions, v1beta2.ReadyCondition)
	if ready == nil || ready.Reason != v1beta2.ReadyReason || len(groups) != 1 || len(templates) != 1 || !object.GetDeletionTimestamp().IsZero() {
		return fmt.Errorf("%d groups, %d templates, and Ready is %+v", len(groups), len(templates), ready)
	}
	var subnets, members []string
	candidates := s.network.Private
	if fields.AvailabilityZoneSubnetType == v1beta2.SubnetTypePublic {
		candidates = append(slices.Clone(s.network.Public), s.disguised)
	}
	for _, subnet := range candidates {
		requested := len(fields.AvailabilityZones) == 0 || slices.Contains(fields.AvailabilityZones, subnet.Zone)
		if requested && subnet.Zone != current(s.store, pool.cluster).Annotations[v1beta2.ExcludeZonesAnnotation] {
			subnets = append(subnets, subnet.ID)
		}
	}
	for _, instance := range s.instancesOf(pool) {
		if members = append(members, instance.ProviderID()); instance.ImageID != fields.template.AMI.ID {
			return fmt.Errorf("an owed refresh is lost: %s runs %s", instance.ID, instance.ImageID)
		}
	}
	sorted := func(values []string) []string { return slices.Sorted(slices.Values(values)) }
	const layout = "subnets %s, %d instances %s, user data %s, tags %q %q"
	have := fmt.Sprintf(layout, sorted(strings.Split(*groups[0].VPCZoneIdentifier, ",")), len(members), sorted(fields.ProviderIDList),
		aws.ToString(templates[0].Latest().UserData), awsfake.GroupTags(groups[0].Tags)["team"], awsfake.EC2Tags(templates[0].Tags)["team"])
	want := fmt.Sprintf(layout, sorted(subnets), *current(s.store, pool.machinePool).Spec.Replicas, sorted(members),
		base64.StdEncoding.EncodeToString(current(s.store, pool.secret).Data[dataKey]), fields.AdditionalTags["team"], fields.AdditionalTags["team"])
	if have != want {
		return fmt.Errorf("have %s; want %s", have, want)
	}
	if refresh := conditionOf(statusOf(object).Conditions, v1beta2.InstanceRefreshStartedCondition); refresh != nil && refresh.Reason != v1beta2.UpToDateReason {
		return fmt.Errorf("the refresh is %s", refresh.Reason)
	}
	if nodegroup := conditionOf(statusOf(object).Conditions, v1beta2.EKSNodegroupReadyCondition); nodegroup != nil && nodegroup.Reason != v1beta2.ReadyReason {
		return fmt.Errorf("the nodegroup is %s", nodegroup.Reason)
	}
	return nil
}

func (s *simulation) checkCordon(string) {}
