package awsfake

import (
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Instance is an EC2 instance in an Auto Scaling group.
type Instance struct {
	ID, Group             string
	VPCID, SubnetID, Zone string
	Type, ImageID         string
	TemplateID            string
	TemplateName          string
	TemplateVersion       int64
	Tags                  map[string]string
	Launched              time.Time
	// State is Pending, InService, Terminating or Terminated.
	State types.LifecycleState
	// Until is when a Pending or Terminating instance moves on.
	Until time.Time
	// Successor is the id of the instance that was launched to replace this one.
	Successor string
	// ReplaceAt, if set, is when a refresh or a nodegroup update replaces the instance.
	ReplaceAt time.Time
}

// ProviderID is the id that the instance's Node has.
func (i *Instance) ProviderID() string { return "aws:///" + i.Zone + "/" + i.ID }

// Nodegroup names the instance's nodegroup, or is empty.
func (i *Instance) Nodegroup() string { return i.Tags[nodegroupTag] }

// counts is true if the instance makes up part of its group's desired capacity.
func (i *Instance) counts() bool {
	return i.State != types.LifecycleStateTerminating && i.Successor == ""
}

func (i *Instance) member() types.Instance {
	return types.Instance{
		InstanceId: &i.ID, InstanceType: &i.Type, AvailabilityZone: &i.Zone,
		LifecycleState: i.State, HealthStatus: new("Healthy"), ProtectedFromScaleIn: new(false),
		LaunchTemplate: &types.LaunchTemplateSpecification{
			LaunchTemplateId: &i.TemplateID, LaunchTemplateName: &i.TemplateName, Version: new(strconv.FormatInt(i.TemplateVersion, 10)),
		},
	}
}

func (i *Instance) ec2State() ec2types.InstanceStateName {
	switch i.State {
	case types.LifecycleStatePending:
		return ec2types.InstanceStateNamePending
	case types.LifecycleStateTerminating:
		return ec2types.InstanceStateNameShuttingDown
	case types.LifecycleStateTerminated:
		return ec2types.InstanceStateNameTerminated
	default:
		return ec2types.InstanceStateNameRunning
	}
}

func (i *Instance) reservation() ec2types.Reservation {
	return ec2types.Reservation{Instances: []ec2types.Instance{{
		InstanceId: &i.ID, InstanceType: ec2types.InstanceType(i.Type), ImageId: &i.ImageID, LaunchTime: &i.Launched,
		VpcId: &i.VPCID, SubnetId: &i.SubnetID, Placement: &ec2types.Placement{AvailabilityZone: &i.Zone},
		State: &ec2types.InstanceState{Name: i.ec2State()}, Tags: ec2Tags(i.Tags),
	}}}
}

func (r *Region) instances() []*Instance {
	var all []*Instance
	for _, g := range r.AllGroups {
		all = append(all, g.Members...)
	}
	return all
}
