package decide

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// lowOnAddresses is the reason of a warning. Its message has no count, so that the status does not follow one.
const lowOnAddresses = "LowOnAddresses"

const heldLaunches = "launchSubnets"

// withFewerFree returns those of the subnets that are known to have fewer free addresses than floor.
func (d *decision) withFewerFree(subnetIDs []string, floor int) []string {
	var ids []string
	if network := d.seen.Network.Value; network != nil && floor > 0 {
		// A change of free addresses wakes nobody.
		d.recheckIn(d.want.Settings.PollInterval)
		for _, subnet := range network.Subnets() {
			if !subnet.IPv6Only && subnet.FreeAddresses != nil && *subnet.FreeAddresses < floor && slices.Contains(subnetIDs, subnet.ID) {
				ids = append(ids, subnet.ID)
			}
		}
	}
	return setOf(ids)
}

func (d *decision) warnOfFullSubnets(current []string) {
	floor := d.want.Request.MinFreeAddresses
	if d.plan.LowSubnets = d.withFewerFree(current, floor); len(d.plan.LowSubnets) > 0 {
		d.warn(lowOnAddresses, "fewer than %d addresses are free in %s, where the pool runs", floor, strings.Join(d.plan.LowSubnets, ", "))
	}
}

// withFullSubnets returns a group as it would be if it launched in all of the pool's subnets.
func (d *decision) withFullSubnets(group *autoscaling.Group) *autoscaling.Group {
	if len(d.applied.FullSubnets) == 0 {
		return group
	}
	whole := *group
	whole.SubnetIDs, whole.Zones = setOf(group.SubnetIDs, d.applied.FullSubnets), setOf(group.Zones, d.zonesOf(d.applied.FullSubnets))
	return &whole
}

// launchSubnets returns those of the pool's subnets that its group is to launch in. One is left out when it
// falls under the floor, and comes back when it has twice that, or when no other has room.
func (d *decision) launchSubnets(group *autoscaling.Group, subnetIDs []string) []string {
	out := without(without(subnetIDs, without(subnetIDs, d.applied.FullSubnets)), group.SubnetIDs)
	now, next := without(subnetIDs, out), subnetIDs
	rules := ptr.Deref(d.want.Group.Placement, v1beta2.Placement{})
	if rules.AvoidFullSubnets {
		floor := int(rules.MinFreeAddresses)
		if roomy := without(subnetIDs, setOf(d.withFewerFree(now, floor), d.withFewerFree(out, 2*floor))); len(roomy) > 0 {
			next = roomy
		}
		if len(now) > 0 && !slices.Equal(now, next) && (d.seen.Network.Err != nil || !d.admitUnasked(heldLaunches, strings.Join(now, ", "), strings.Join(next, ", "), false)) {
			next = now
		}
	}
	left := without(subnetIDs, next)
	if len(left) > 0 {
		d.warn("LaunchesStopped", "the group launches nothing in %s until twice minFreeAddresses are free there. Its nodes there stay", strings.Join(left, ", "))
	}
	// A subnet stays on the list until the group has shown it again for as long as a read may lag,
	// and has grown even again: AZRebalance would replace nodes to get there.
	back := without(without(subnetIDs, without(subnetIDs, d.applied.FullSubnets)), setOf(out, left))
	uneven := rules.AvoidFullSubnets && group.Displaced(group.Zones) > 0
	if len(back) > 0 && !uneven && d.lasted(pool.Timer("launching in "+strings.Join(back, " ")), d.want.Settings.ReadLag) {
		back = nil
	}
	d.applied.FullSubnets = setOf(out, left, back)
	return next
}

// movesNodes says that Berth itself replaces misplaced nodes. AZRebalance cannot while some subnets are left out.
func (d *decision) movesNodes() bool { return d.want.Drains() || len(d.applied.FullSubnets) > 0 }
