package decide

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// subnetRequest returns what users have written of the pool's placement.
func (d *decision) subnetRequest() *pool.SubnetRequest {
	r := &d.want.Request
	return &pool.SubnetRequest{
		SubnetIDs: r.SubnetIDs, Filters: r.Filters, Zones: r.Zones, FailureDomains: r.FailureDomains, Type: r.Type, ExcludeZones: r.ExcludeZones,
		InstanceTypes: r.InstanceTypes, MinFreeAddresses: r.MinFreeAddresses, OnePerZone: r.OnePerZone, MaxZones: r.MaxZones,
		Reservation: r.Reservation.ID, PublicIP: r.PublicIP,
		ReportOnly: d.want.Nodegroup != nil && d.want.Nodegroup.SubnetChangePolicy != v1beta2.SubnetChangeReplace,
	}
}

// nextSubnets returns those that a running pool is to have now. Of the difference from the rules'
// answer, the part that an edit caused comes at once, and the rest only through the gates.
// With approved, all of it counts as an edit.
func (d *decision) nextSubnets(where placed, running []string, approved bool, costsNodes func(next []string) bool) []string {
	request, earlier := d.subnetRequest(), d.applied.Subnets
	if earlier == nil {
		earlier, d.applied.Subnets = request, request
	}
	if where.obstacle != nil {
		return running
	}
	asked := running
	if approved || earlier.ReportOnly && !request.ReportOnly {
		asked = where.subnetIDs
	} else if digest.Of(earlier) != digest.Of(request) {
		asked = d.afterEdit(where, earlier, running)
	}
	if unknown := d.unrouted(without(asked, running)); unknown != nil {
		d.keepForMissingFact(heldSubnets, unknown)
		if asked = without(asked, without(asked, running)); len(asked) == 0 || d.urgencyOf(running, asked) != evacuation {
			return running
		}
	}
	if !slices.Equal(asked, running) {
		if costsNodes(asked) {
			if obstacle := d.closed(heldSubnets, d.urgencyOf(running, asked)); obstacle != nil {
				d.report(v1beta2.PlacedCondition, obstacle)
				return running
			}
		}
		return asked
	}
	d.applied.Subnets = request
	if !where.differsFrom(running) {
		return running
	}

	missing := d.unrouted(slices.Concat(running, where.subnetIDs))
	if skipped := where.unverified(); skipped != "" && d.applied.FactsComplete {
		missing = pool.Wait(v1beta2.FactMissingReason, "A fact that placed it is missing: %s", skipped)
	}
	if missing != nil {
		d.keepForMissingFact(heldSubnets, missing)
	} else if d.admitUnasked(heldSubnets, strings.Join(running, ", "), strings.Join(where.subnetIDs, ", "), costsNodes(where.subnetIDs)) {
		return where.subnetIDs
	}
	d.affirm(v1beta2.PlacedCondition, v1beta2.PlacedReason, "The rules would "+describeChange(running, where.subnetIDs)+"; see the condition ChangesHeld")
	return running
}

// unrouted says which of the subnets cannot be told public or private.
func (d *decision) unrouted(subnetIDs []string) *pool.Obstacle {
	if unknown := setOf(without(subnetIDs, without(subnetIDs, d.seen.Unrouted))); len(unknown) > 0 && d.applied.FactsComplete {
		return pool.Wait(v1beta2.FactMissingReason, "AWS shows no route table for %s", strings.Join(unknown, ", "))
	}
	return nil
}

// afterEdit returns the running subnets, changed by just what the edit changes. It places
// the earlier request among the present facts: what that gives too is not the edit's doing.
func (d *decision) afterEdit(where placed, earlier *pool.SubnetRequest, running []string) []string {
	r := where.request
	r.SubnetIDs, r.Filters, r.Zones, r.FailureDomains, r.Type = earlier.SubnetIDs, earlier.Filters, earlier.Zones, earlier.FailureDomains, earlier.Type
	r.ExcludeZones, r.InstanceTypes, r.MinFreeAddresses = earlier.ExcludeZones, earlier.InstanceTypes, earlier.MinFreeAddresses
	r.OnePerZone, r.MaxZones, r.MinZones = earlier.OnePerZone, earlier.MaxZones, 0
	if held := d.want.Notes.Applied.HeldBack; held != nil && int(held.MinFreeAddresses) == earlier.MinFreeAddresses {
		r.HeldBack = held.SubnetIDs
	}
	if r.PublicIP = earlier.PublicIP; earlier.Reservation != r.Reservation.ID {
		// The earlier reservation kept the pool where it runs.
		if r.Reservation = (placement.Reservation{}); earlier.Reservation != "" && len(d.zonesOf(running)) == 1 {
			r.Reservation = placement.Reservation{ID: earlier.Reservation, Zone: d.zonesOf(running)[0]}
		}
	}
	before := placement.Place(d.seen.Network.Value, r)
	allowedBefore := before.SubnetIDs()
	for _, rejection := range before.Rejected {
		if rejection.Reason == placement.PoolNotPlaced {
			allowedBefore = append(allowedBefore, rejection.SubnetID)
		}
	}
	selectorEdited := !slices.Equal(r.SubnetIDs, where.request.SubnetIDs) || !reflect.DeepEqual(r.Filters, where.request.Filters)
	removedByEdit := func(id string) bool {
		var reason placement.Reason
		if at := slices.IndexFunc(where.Rejected, func(r placement.Rejection) bool { return r.SubnetID == id }); at >= 0 {
			reason = where.Rejected[at].Reason
		}
		return !slices.Contains(where.subnetIDs, id) && (slices.Contains(allowedBefore, id) || d.inUnwantedZone(id) ||
			reason == placement.WrongType && r.Type != where.request.Type ||
			selectorEdited && (reason == placement.NotListed || reason == placement.FilterMismatch || slices.Contains(r.SubnetIDs, id)))
	}
	if asked := setOf(slices.DeleteFunc(slices.Clone(running), removedByEdit), without(where.subnetIDs, allowedBefore)); len(asked) > 0 {
		return asked
	}
	return where.subnetIDs
}

// inUnwantedZone goes by the request alone, since no fact moves a subnet to another zone.
func (d *decision) inUnwantedZone(subnetID string) bool {
	zones, request := d.zonesOf([]string{subnetID}), &d.want.Request
	requested := request.Zones
	if len(requested) == 0 {
		requested = request.FailureDomains
	}
	return len(zones) == 1 && (slices.Contains(d.zoneNames(request.ExcludeZones), zones[0]) ||
		len(requested) > 0 && !slices.Contains(request.SubnetIDs, subnetID) && !slices.Contains(d.zoneNames(requested), zones[0]))
}
