package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// placed is the engine's answer. With an obstacle, nothing may be created or moved.
type placed struct {
	obstacle *pool.Obstacle
	placement.Decision
	request placement.Request
	// subnetIDs is sorted.
	subnetIDs []string
}

// place asks the engine, and reports its answer. current lists the subnets that the pool runs in.
func (d *decision) place(current []string) placed {
	network, report := d.seen.Network.Value, &d.plan.Report
	if obstacle := pool.AWSFailure(cmp.Or(d.seen.Network.Err, d.seen.Reservation.Err)); obstacle != nil {
		// A condition Placed without a placement would pass for a pruned pool.
		if report.Placement == nil {
			report.Placement = &v1beta2.PlacementStatus{}
		}
		d.report(v1beta2.PlacedCondition, obstacle)
		return placed{obstacle: obstacle}
	}
	where := placed{request: d.want.Request}
	where.request.Current, where.request.Reservation = current, d.reservation(current)
	if forgotten := d.applied.Subnets == nil && report.Placement == nil; forgotten && len(current) > 0 && where.request.MinFreeAddresses > 0 {
		// Any other subnet may once have been passed over for its addresses.
		for _, subnet := range network.Subnets() {
			where.request.HeldBack = append(where.request.HeldBack, subnet.ID)
		}
		where.request.HeldBack = without(where.request.HeldBack, current)
	}
	where.Decision = placement.Place(network, where.request)
	where.subnetIDs = setOf(where.SubnetIDs())
	d.blameUnknownType(&where.Decision)
	d.plan.Placement, report.Placement = &where.Decision, translate.Status(where.request, where.Decision)
	report.Placement.Warnings = append(report.Placement.Warnings, warnings(d.want)...)
	if id := d.applied.LooseReservation; id != "" {
		d.warn(string(placement.OutsideReservation), "capacity reservation %s is in one zone, and the pool ran in several before Berth knew that. It stays so until you set availabilityZones", id)
	}
	d.warnOfFullSubnets(current)
	d.applied.HeldBack = report.Placement.HeldBack

	if failure := where.Failure; failure != nil {
		where.obstacle = pool.Refuse(v1beta2.ConditionReason(failure.Reason), "%s", failure.Message)
		d.showRunning(current)
		if where.request.MinFreeAddresses > 0 {
			// A change of free addresses wakes nobody.
			d.recheckIn(d.want.Settings.PollInterval)
		}
	} else if where.obstacle = cmp.Or(checkSubnets(d.want, where.Subnets), d.checkReservation()); where.obstacle == nil {
		d.affirm(v1beta2.PlacedCondition, v1beta2.PlacedReason, "")
		d.applied.FactsComplete = d.applied.FactsComplete || where.unverified() == ""
	}
	d.report(v1beta2.PlacedCondition, where.obstacle)
	return where
}

// blameUnknownType rewords a failure that comes of a mistyped instance type, which the engine sees as one that no zone offers.
func (d *decision) blameUnknownType(answer *placement.Decision) {
	notOffered := func(r placement.Rejection) bool { return r.Reason == placement.InstanceTypeNotOffered }
	if answer.Failure == nil || !slices.ContainsFunc(answer.Rejected, notOffered) {
		return
	}
	if unknown := d.checkInstanceTypes(); unknown != nil && unknown.Kind == pool.Refused {
		answer.Failure.Message = unknown.Message
	}
}

// reservation returns the one that is to keep the pool in its zone. It spares a pool that Berth found running in several.
func (d *decision) reservation(current []string) placement.Reservation {
	id := d.want.Request.Reservation.ID
	if spread := len(d.zonesOf(current)) > 1; spread && d.applied.Subnets == nil {
		d.applied.LooseReservation = id
	} else if !spread || d.applied.LooseReservation != id {
		d.applied.LooseReservation = ""
	}
	if id == d.applied.LooseReservation {
		return placement.Reservation{}
	}
	return placement.Reservation{ID: id, Zone: d.seen.Reservation.Value.Zone}
}

// warn adds to the warnings of the pool's placement.
func (d *decision) warn(reason, format string, args ...any) {
	placed := ptr.Deref(d.plan.Report.Placement, v1beta2.PlacementStatus{})
	others := slices.DeleteFunc(slices.Clone(placed.Warnings), func(w v1beta2.PlacementWarning) bool { return w.Reason == reason })
	placed.Warnings = append(others, v1beta2.PlacementWarning{Reason: reason, Message: fmt.Sprintf(format, args...)})
	d.plan.Report.Placement = &placed
}

// showRunning gives the zones of a pool that runs and cannot be placed.
func (d *decision) showRunning(current []string) {
	var running placement.Decision
	for _, subnet := range d.seen.Network.Value.Subnets() {
		if slices.Contains(current, subnet.ID) {
			running.Subnets = append(running.Subnets, subnet)
		}
	}
	zones := running.Zones()
	for _, group := range d.seen.AllGroups() {
		zones = setOf(zones, group.Zones)
	}
	d.plan.Report.Placement.Zones, d.plan.Report.Placement.SubnetType = strings.Join(zones, ","), translate.SubnetType(running)
}

// unverified returns the engine's words for the checks that it skipped.
func (p placed) unverified() string {
	for _, warning := range p.Warnings {
		if warning.Reason == placement.Unverified {
			return warning.Message
		}
	}
	return ""
}

// differsFrom says that the pool is placed, and in other subnets than these, which are sorted.
func (p placed) differsFrom(subnetIDs []string) bool {
	return p.obstacle == nil && !slices.Equal(p.subnetIDs, subnetIDs)
}

// zonesOf returns the sorted zones of those of the subnets that are known.
func (d *decision) zonesOf(subnetIDs []string) []string {
	var zones []string
	if network := d.seen.Network.Value; network != nil {
		for _, subnet := range network.Subnets() {
			if slices.Contains(subnetIDs, subnet.ID) {
				zones = append(zones, subnet.Zone)
			}
		}
	}
	return setOf(zones)
}

// zoneNames takes names or ids.
func (d *decision) zoneNames(zones []string) []string {
	names := slices.Clone(zones)
	if network := d.seen.Network.Value; network != nil {
		for i, zone := range zones {
			names[i] = network.ZoneName(zone)
		}
	}
	return names
}

// urgencyOf is evacuation for a change of subnets that takes the pool out of a zone that its Cluster excludes.
func (d *decision) urgencyOf(from, to []string) urgency {
	if left := d.zonesOf(without(from, to)); len(without(left, d.zoneNames(d.want.Cluster.Evacuated))) < len(left) {
		return evacuation
	}
	return routine
}

// describeChange words a difference, as in "add subnet-1 and remove subnet-2".
func describeChange(from, to []string) string {
	var parts []string
	if added := without(to, from); len(added) > 0 {
		parts = append(parts, "add "+strings.Join(added, ", "))
	}
	if removed := without(from, to); len(removed) > 0 {
		parts = append(parts, "remove "+strings.Join(removed, ", "))
	}
	return strings.Join(parts, " and ")
}

func subnetCause(from, to []string) pool.Cause {
	return pool.Cause{Field: heldSubnets, Old: strings.Join(from, ", "), New: strings.Join(to, ", ")}
}
