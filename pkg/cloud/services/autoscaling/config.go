package autoscaling

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// Latest is the template version that follows each new one.
const Latest = "$Latest"

const (
	defaultPauseSeconds = 300
	noWarmup            = -1
)

// Config is all that one update of a group can change, besides its size.
type Config struct {
	SubnetIDs         []string
	Template          TemplateRef
	Mix               *Mix
	CapacityRebalance bool
	CooldownSeconds   int32
	// WarmupSeconds is -1 for none. In a wanted Config it is 0 for the default.
	WarmupSeconds int32
	// ZonalShift is nil in a wanted Config that leaves it as it is, and in a group that never had it.
	ZonalShift *bool
}

// Shiftable says that Application Recovery Controller may shift the group away from a zone.
func (c Config) Shiftable() bool { return aws.ToBool(c.ZonalShift) }

// impairmentPolicy keeps the instances of an impaired zone, whose replacements could not launch there.
func (c Config) impairmentPolicy() *types.AvailabilityZoneImpairmentPolicy {
	policy := &types.AvailabilityZoneImpairmentPolicy{ZonalShiftEnabled: new(c.Shiftable())}
	if c.Shiftable() {
		policy.ImpairedZoneHealthCheckBehavior = types.ImpairedZoneHealthCheckBehaviorIgnoreUnhealthy
	}
	return policy
}

// TemplateRef names a version of a launch template.
type TemplateRef struct{ ID, Version string }

// Mix is a mixed instances policy, with Auto Scaling's defaults filled in.
type Mix struct {
	InstanceTypes                    []string
	OnDemandStrategy, SpotStrategy   string
	OnDemandBase, OnDemandPercentage int32
}

// ConfigFor returns the Config that a pool asks for.
func ConfigFor(spec *v1beta2.AWSMachinePoolSpec, template TemplateRef, subnetIDs []string) Config {
	config := Config{
		SubnetIDs:         slices.Sorted(slices.Values(subnetIDs)),
		Template:          template,
		CapacityRebalance: spec.CapacityRebalance,
		CooldownSeconds:   cmp.Or(seconds(spec.DefaultCoolDown.Duration), defaultPauseSeconds),
		WarmupSeconds:     seconds(spec.DefaultInstanceWarmup.Duration),
		ZonalShift:        spec.ZonalShift,
	}
	if policy := spec.MixedInstancesPolicy; policy != nil {
		split := ptr.Deref(policy.InstancesDistribution, v1beta2.InstancesDistribution{})
		config.Mix = newMix(string(split.OnDemandAllocationStrategy), string(split.SpotAllocationStrategy),
			narrow(split.OnDemandBaseCapacity), narrow(split.OnDemandPercentageAboveBaseCapacity))
		for _, override := range policy.Overrides {
			config.Mix.InstanceTypes = append(config.Mix.InstanceTypes, override.InstanceType)
		}
	}
	return config
}

// Over returns what a group that has the other Config has after Configure with this one.
func (c Config) Over(have Config) Config {
	// A group from before the setting existed has no warm-up, and is left so unless the pool names one.
	if c.WarmupSeconds == 0 && have.WarmupSeconds == noWarmup {
		c.WarmupSeconds = noWarmup
	}
	c.WarmupSeconds = cmp.Or(c.WarmupSeconds, defaultPauseSeconds)
	if c.ZonalShift == nil || c.Shiftable() == have.Shiftable() {
		c.ZonalShift = have.ZonalShift
	}
	return c
}

func configOf(group *types.AutoScalingGroup) Config {
	config := Config{
		SubnetIDs:         strings.Fields(strings.ReplaceAll(aws.ToString(group.VPCZoneIdentifier), ",", " ")),
		Template:          templateRefOf(group.LaunchTemplate),
		CapacityRebalance: aws.ToBool(group.CapacityRebalance),
		CooldownSeconds:   aws.ToInt32(group.DefaultCooldown),
		WarmupSeconds:     ptr.Deref(group.DefaultInstanceWarmup, noWarmup),
	}
	slices.Sort(config.SubnetIDs)
	if policy := group.AvailabilityZoneImpairmentPolicy; policy != nil {
		config.ZonalShift = policy.ZonalShiftEnabled
	}
	if policy := group.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		split := ptr.Deref(policy.InstancesDistribution, types.InstancesDistribution{})
		config.Template = templateRefOf(policy.LaunchTemplate.LaunchTemplateSpecification)
		config.Mix = newMix(aws.ToString(split.OnDemandAllocationStrategy), aws.ToString(split.SpotAllocationStrategy),
			split.OnDemandBaseCapacity, split.OnDemandPercentageAboveBaseCapacity)
		for _, override := range policy.LaunchTemplate.Overrides {
			config.Mix.InstanceTypes = append(config.Mix.InstanceTypes, aws.ToString(override.InstanceType))
		}
	}
	return config
}

func newMix(onDemandStrategy, spotStrategy string, base, percentage *int32) *Mix {
	return &Mix{
		OnDemandStrategy:   cmp.Or(onDemandStrategy, "prioritized"),
		SpotStrategy:       cmp.Or(spotStrategy, "lowest-price"),
		OnDemandBase:       aws.ToInt32(base),
		OnDemandPercentage: ptr.Deref(percentage, 100),
	}
}

func templateRefOf(template *types.LaunchTemplateSpecification) TemplateRef {
	if template == nil {
		return TemplateRef{}
	}
	return TemplateRef{ID: aws.ToString(template.LaunchTemplateId), Version: aws.ToString(template.Version)}
}

// launch returns the one of a group's two launch settings that the Config uses.
func (c Config) launch() (*types.LaunchTemplateSpecification, *types.MixedInstancesPolicy) {
	template := &types.LaunchTemplateSpecification{LaunchTemplateId: &c.Template.ID, Version: &c.Template.Version}
	if c.Mix == nil {
		return template, nil
	}
	// An empty list clears the overrides, where an absent one would keep them.
	overrides := make([]types.LaunchTemplateOverrides, len(c.Mix.InstanceTypes))
	for i := range overrides {
		overrides[i].InstanceType = &c.Mix.InstanceTypes[i]
	}
	return nil, &types.MixedInstancesPolicy{
		LaunchTemplate: &types.LaunchTemplate{LaunchTemplateSpecification: template, Overrides: overrides},
		InstancesDistribution: &types.InstancesDistribution{
			OnDemandAllocationStrategy:          &c.Mix.OnDemandStrategy,
			SpotAllocationStrategy:              &c.Mix.SpotStrategy,
			OnDemandBaseCapacity:                &c.Mix.OnDemandBase,
			OnDemandPercentageAboveBaseCapacity: &c.Mix.OnDemandPercentage,
		},
	}
}

func seconds(duration time.Duration) int32 { return int32(duration / time.Second) }

// narrow converts a number that the CRD bounds to 32 bits.
func narrow(number *int64) *int32 {
	if number == nil {
		return nil
	}
	return new(int32(*number))
}
