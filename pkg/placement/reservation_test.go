package placement_test

import (
	"slices"
	"testing"

	"github.com/cluster-api-berth/berth/pkg/placement"
)

func TestAReservationKeepsThePoolInItsZone(t *testing.T) {
	network := placement.NewNetwork(placement.Facts{
		Declared: []placement.DeclaredSubnet{{ID: "a", Zone: "us-east-1a"}, {ID: "b", Zone: "us-east-1b"}},
		Zones:    []placement.Zone{{Name: "us-east-1b", ID: "use1-az2"}},
	})
	for zone, want := range map[string]struct {
		subnets []string
		reason  placement.Reason
	}{
		"us-east-1a": {[]string{"a"}, placement.OutsideReservation},
		"use1-az2":   {[]string{"b"}, placement.OutsideReservation},
		"us-east-1c": {nil, placement.TooFewZones},
		"":           {[]string{"a", "b"}, placement.Unverified},
	} {
		decision := placement.Place(network, placement.Request{Type: placement.AnyType, Reservation: placement.Reservation{ID: "cr-1", Zone: zone}})
		var reason placement.Reason
		switch {
		case decision.Failure != nil:
			reason = decision.Failure.Reason
		case len(decision.Warnings) > 0:
			reason = decision.Warnings[0].Reason
		case len(decision.Rejected) > 0:
			reason = decision.Rejected[0].Reason
		}
		if !slices.Equal(decision.SubnetIDs(), want.subnets) || reason != want.reason {
			t.Errorf("in %q: got %v and %s, want %+v", zone, decision.SubnetIDs(), reason, want)
		}
	}
}
