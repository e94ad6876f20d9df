package decide

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

const rebalancing = "AZRebalance"

// nextConfig keeps the group's own template and subnets where the pool's are not known, or held back.
func (d *decision) nextConfig(f *fleet, group *autoscaling.Group, template *template, where placed, held bool) autoscaling.Config {
	config := autoscaling.ConfigFor(d.want.Group, group.Template, group.SubnetIDs)
	if template == nil || template.kept || template.pending {
		config.Mix = group.Mix
	} else if !reflect.DeepEqual(config.Mix, group.Mix) {
		obstacle := d.checkInstanceTypes()
		if !template.external {
			obstacle = d.checkNewConfiguration(d.applied.Image.ID)
		}
		if d.report(v1beta2.LaunchTemplateReadyCondition, obstacle); obstacle != nil || pool.Respotted(group, config.Mix) > 0 && d.closed(heldTemplate, routine) != nil {
			config.Mix = group.Mix
		}
	}
	if template != nil && !template.pending {
		config.Template = template.reference()
	}

	if held {
		d.applied.Subnets = d.subnetRequest()
		if where.differsFrom(group.SubnetIDs) {
			d.report(v1beta2.PlacedCondition, pool.Refuse(v1beta2.SubnetDriftReason,
				"The adopted group keeps its subnets, where the rules would %s. To move it, edit the pool's placement fields or annotate it with %s=true",
				describeChange(group.SubnetIDs, where.subnetIDs), v1beta2.ApprovePlacementAnnotation))
		}
		return config
	}
	released := group.Tags[ownership.HoldTag] != "" || group.Tags[ownership.OwnerTag] == ""
	next := d.nextSubnets(where, group.SubnetIDs, released, func(next []string) bool {
		return len(f.staying()) > 0 && (len(without(group.SubnetIDs, next)) > 0 || d.displaced(group, next) > 0)
	})
	// The event counts the instances in each subnet, but a move does not wait for a read that fails.
	if len(without(group.SubnetIDs, next)) == 0 || len(f.staying()) == 0 || d.include(pool.InstanceDetails) {
		config.SubnetIDs = next
	}
	if !slices.Equal(next, group.SubnetIDs) {
		d.report(v1beta2.PlacedCondition, pool.Wait(v1beta2.MovingReason, "Berth is about to %s", describeChange(group.SubnetIDs, next)))
	}
	return config
}

// configure sends the group's settings. whole is the group with its full subnets. With busy, AZRebalance is
// suspended, since it would race Berth. So it is while a subnet is left out, whose nodes it would replace.
func (d *decision) configure(f *fleet, group, whole *autoscaling.Group, config autoscaling.Config, busy bool) {
	subnetIDs := config.SubnetIDs
	d.applied.Moving = d.applied.Moving || d.movesNodes() && len(without(whole.SubnetIDs, subnetIDs)) > 0
	config.SubnetIDs = d.launchSubnets(group, subnetIDs)
	leaving := d.movesNodes() && len(without(group.SubnetIDs, config.SubnetIDs)) > 0
	suspended := d.suspend(group, busy || d.want.Drains() && d.applied.Moving || len(d.applied.FullSubnets) > 0)
	have, next := group.Config, config.Over(group.Config)
	if reflect.DeepEqual(have, next) {
		return
	}
	action := pool.Action{Operation: pool.ConfigureGroup{Group: group, Config: config}, Summary: "Reconfigure group " + group.Name, NeedsPrevious: suspended && leaving}
	setting := func(field, old, next string) {
		if old != next && action.Cause.Field == "" {
			action.Cause = pool.Cause{Field: field, Old: old, New: next}
		}
	}
	if !slices.Equal(have.SubnetIDs, next.SubnetIDs) {
		action.Summary, action.Condition = fmt.Sprintf("Change the subnets of group %s: %s", group.Name, describeChange(have.SubnetIDs, next.SubnetIDs)), v1beta2.PlacedCondition
		action.Cause = subnetCause(have.SubnetIDs, next.SubnetIDs)
		if slices.Equal(whole.SubnetIDs, subnetIDs) {
			action.Cause.Field = "placement.avoidFullSubnets"
		} else {
			action.Replaces, action.Event = d.announceMove(f, whole, subnetIDs)
		}
	}
	if replaced := pool.Respotted(group, next.Mix); replaced > 0 {
		setting("mixedInstancesPolicy.instancesDistribution", describeShare(have.Mix), describeShare(next.Mix))
		action.Replaces = max(action.Replaces, replaced)
		action.Event = cmp.Or(action.Event, &pool.Event{
			Warning: !d.want.Drains(), Reason: "SpotShareChanging",
			Message: fmt.Sprintf("Auto Scaling will replace %d of %d instances to reach the new share of Spot%s", replaced, len(f.staying()), d.drainedOrNot()),
		})
	}
	setting("mixedInstancesPolicy", describeMix(have.Mix), describeMix(next.Mix))
	setting("launchTemplate", have.Template.ID+" "+have.Template.Version, next.Template.ID+" "+next.Template.Version)
	setting("zonalShift", fmt.Sprint(have.Shiftable()), fmt.Sprint(next.Shiftable()))
	setting("capacityRebalance", fmt.Sprint(have.CapacityRebalance), fmt.Sprint(next.CapacityRebalance))
	setting("defaultCoolDown", fmt.Sprint(have.CooldownSeconds, "s"), fmt.Sprint(next.CooldownSeconds, "s"))
	setting("defaultInstanceWarmup", fmt.Sprint(have.WarmupSeconds, "s"), fmt.Sprint(next.WarmupSeconds, "s"))
	d.do(action)
}

// suspend says whether it takes an action.
func (d *decision) suspend(group *autoscaling.Group, stopRebalancing bool) bool {
	processes := d.want.Group.SuspendProcesses
	if stopRebalancing {
		processes = cmp.Or(processes.DeepCopy(), &v1beta2.SuspendProcesses{})
		processes.Processes = cmp.Or(processes.Processes, &v1beta2.Processes{})
		processes.Processes.AZRebalance = new(true)
	}
	suspend, resume := group.ProcessChanges(processes)
	if len(suspend)+len(resume) == 0 {
		return false
	}
	d.do(pool.Action{
		Operation: pool.SuspendProcesses{Group: group, Processes: processes}, Summary: "Change the suspended processes of group " + group.Name,
		Cause:   pool.Cause{Field: "suspendProcesses", Old: strings.Join(group.Suspended, ", "), New: strings.Join(setOf(without(group.Suspended, resume), suspend), ", ")},
		Routine: d.movesNodes() && slices.Equal(slices.Concat(suspend, resume), []string{rebalancing}),
	})
	return true
}

// displaced counts the instances that AZRebalance replaces after a change of subnets.
func (d *decision) displaced(group *autoscaling.Group, subnetIDs []string) int {
	zones := d.zonesOf(subnetIDs)
	suspend, _ := new(autoscaling.Group).ProcessChanges(d.want.Group.SuspendProcesses)
	if len(zones) == 0 || slices.Equal(d.zonesOf(group.SubnetIDs), zones) || slices.Contains(suspend, rebalancing) {
		return 0
	}
	return group.Displaced(zones)
}

// announceMove counts the instances that a change of subnets replaces.
func (d *decision) announceMove(f *fleet, group *autoscaling.Group, next []string) (replaced int, event *pool.Event) {
	removed, zones, staying := without(group.SubnetIDs, next), d.zonesOf(next), f.staying()
	stranded := count(staying, func(n *node) bool {
		return slices.Contains(zones, n.Zone) && slices.Contains(removed, d.seen.Instances.Value[n.ID].SubnetID)
	})
	replaced = d.displaced(group, next)
	event = &pool.Event{Reason: "SubnetsChanging", Message: fmt.Sprintf("Auto Scaling will replace %d of %d instances", replaced, len(staying))}
	if d.movesNodes() {
		replaced = max(replaced, stranded+count(staying, func(n *node) bool { return len(zones) > 0 && !slices.Contains(zones, n.Zone) }))
		if event.Message = fmt.Sprintf("Berth will drain and replace %d of %d instances", replaced, len(staying)); !d.want.Drains() {
			event.Warning, event.Message = replaced > 0, fmt.Sprintf("Berth will replace %d of %d instances%s", replaced, len(staying), d.drainedOrNot())
		}
	} else {
		if event.Warning = replaced+stranded > 0; replaced > 0 {
			event.Message += d.drainedOrNot()
		}
		if stranded > 0 {
			event.Message += fmt.Sprintf(". %d stay in removed subnets of the remaining zones until you replace them", stranded)
		}
	}
	event.Message += ". The change is to " + describeChange(group.SubnetIDs, next)
	return replaced, event
}

func (d *decision) drainedOrNot() string {
	if d.want.Drains() {
		return ", and Berth drains them"
	}
	return ", without draining them"
}

// markMisplaced marks the instances outside the group's subnets. It asks EC2 for theirs only after those have changed.
func (d *decision) markMisplaced(f *fleet, group *autoscaling.Group) *pool.Obstacle {
	subnets, evacuated := digest.Of(group.SubnetIDs), d.zoneNames(d.want.Cluster.Evacuated)
	checked := d.applied.CheckedSubnets == subnets
	if !checked {
		d.applied.CheckedSubnets, checked = "", d.readsDetails(f)
	}
	for _, n := range f.staying() {
		subnet := d.seen.Instances.Value[n.ID].SubnetID
		if len(group.Zones) > 0 && !slices.Contains(group.Zones, n.Zone) || subnet != "" && !slices.Contains(group.SubnetIDs, subnet) {
			if checked = false; slices.Contains(evacuated, n.Zone) {
				n.urgency = evacuation
			}
			// Turning Drain on replaces no node, so those that an earlier move left stay.
			n.mark(misplaced, subnetCause([]string{cmp.Or(subnet, n.Zone)}, group.SubnetIDs), d.movesNodes() && (d.applied.Moving || n.urgency == evacuation))
		}
	}
	if checked && (!d.applied.Moving || d.lasted("moved", d.want.Settings.ReadLag)) {
		d.applied.CheckedSubnets, d.applied.Moving = subnets, false
	}
	return pool.AWSFailure(d.seen.Instances.Err)
}

func describeShare(mix *autoscaling.Mix) string {
	share := ptr.Deref(mix, autoscaling.Mix{OnDemandPercentage: 100})
	return fmt.Sprintf("%d and %d%% On-Demand", share.OnDemandBase, share.OnDemandPercentage)
}

func describeMix(mix *autoscaling.Mix) string {
	if mix == nil {
		return ""
	}
	return strings.Join(append(slices.Clone(mix.InstanceTypes), describeShare(mix), mix.OnDemandStrategy, mix.SpotStrategy), ", ")
}
