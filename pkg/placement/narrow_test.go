package placement_test

import (
	"testing"

	. "github.com/cluster-api-berth/berth/pkg/placement"
)

func TestExclusionsAndOfferings(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "zones by name and by id",
		request: Request{ExcludeZones: zones(zoneA, "use1-az4")},
		subnets: "private-b", rejected: map[string]Reason{"private-a": ZoneExcluded, "private-c": ZoneExcluded},
	}, {
		name:    "an exclusion applies to ids too",
		request: Request{SubnetIDs: []string{"private-a", "private-b"}, ExcludeZones: zones(zoneA)},
		subnets: "private-b",
	}, {
		name:    "a mistyped exclusion is pointed out",
		request: Request{ExcludeZones: zones("us-east1a")},
		subnets: "private-a small-a private-b private-c", warnings: []Reason{UnknownZone}, says: "no zone us-east1a to exclude",
	}, {
		name:    "a mistyped exclusion does not undo an evacuation",
		request: Request{ExcludeZones: zones("us-east1a"), Current: []string{"private-b", "private-c"}},
		failure: UnknownZone, says: "stays out of us-east-1a",
	}, {
		name:    "nor does it hold one up",
		request: Request{ExcludeZones: zones("us-east1a", zoneC), Current: []string{"private-a", "private-b", "private-c"}},
		subnets: "private-a small-a private-b", warnings: []Reason{UnknownZone},
	}, {
		name:    "below minZones",
		request: Request{ExcludeZones: zones(zoneA), MinZones: 3},
		failure: TooFewZones, says: "minZones is 3, but the pool has only 2 (us-east-1b, us-east-1c): us-east-1a is excluded",
	}, {
		name:    "a zone that lacks the instance type",
		request: Request{InstanceTypes: []string{"m6i.large"}},
		subnets: "private-a small-a private-b", warnings: []Reason{ZoneDropped}, says: "us-east-1c is left out: it does not offer m6i.large",
		rejected: map[string]Reason{"private-c": InstanceTypeNotOffered},
	}, {
		name:    "one offered type is enough",
		request: Request{InstanceTypes: []string{"m6i.large", "t3.large"}},
		subnets: "private-a small-a private-b private-c",
	}, {
		name:    "a type of unknown offerings drops nothing",
		request: Request{InstanceTypes: []string{"m6i.large", "c7g.large"}},
		subnets: "private-a small-a private-b private-c", warnings: []Reason{Unverified}, says: "c7g.large",
	}, {
		name:    "a type offered nowhere",
		request: Request{InstanceTypes: []string{"p9.huge"}},
		failure: TooFewZones, says: "no zone is left: us-east-1a does not offer p9.huge",
	}})
}

func TestNodegroups(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "a public subnet must assign addresses",
		request: Request{Zones: zones(zoneA, zoneB), Type: Public, Nodegroup: true},
		subnets: "public-a", warnings: []Reason{ZoneDropped}, says: "MapPublicIpOnLaunch", rejected: map[string]Reason{"public-b": UnsupportedByEKS},
	}, {
		name: "a nodegroup that asks for public addresses needs none from its subnet", request: Request{Zones: zones(zoneA, zoneB), Type: Public, Nodegroup: true, PublicIP: new(true)},
		subnets: "public-a public-b",
	}, {
		name: "a pool that refuses public addresses gets none from its subnet", request: Request{Zones: zones(zoneA), Type: Public, PublicIP: new(false)},
		subnets: "public-a", warnings: []Reason{NoPublicAddress},
	}, {
		name:    "a Local Zone works",
		request: Request{Zones: zones(zoneLocal), Nodegroup: true},
		subnets: "edge",
	}, {
		name:    "a Wavelength Zone does not",
		facts:   func(f *Facts) { f.Zones[4].Type = WavelengthZone },
		request: Request{Zones: zones(zoneLocal), Nodegroup: true},
		failure: TooFewZones, says: "Wavelength",
	}, {
		name:    "nor does an Outpost",
		facts:   func(f *Facts) { reported(f, "small-a").OutpostARN = "arn:outpost" },
		request: Request{Zones: zones(zoneA), Type: Private, Nodegroup: true},
		subnets: "private-a", rejected: map[string]Reason{"small-a": UnsupportedByEKS},
	}})
}

func TestAddresses(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "the floor",
		request: Request{MinFreeAddresses: 13},
		subnets: "private-a private-b private-c", rejected: map[string]Reason{"small-a": TooFewAddresses},
	}, {
		name:    "exactly the floor",
		request: Request{MinFreeAddresses: 12},
		subnets: "private-a small-a private-b private-c",
	}, {
		name:    "one a zone takes the roomiest",
		request: Request{OnePerZone: true},
		subnets: "private-a private-b private-c", rejected: map[string]Reason{"small-a": NotPreferred},
	}, {
		name:    "and then the lowest id",
		facts:   func(f *Facts) { reported(f, "small-a").FreeAddresses = new(4000) },
		request: Request{OnePerZone: true},
		subnets: "private-a private-b private-c",
	}, {
		name:    "maxZones takes the roomiest zones",
		request: Request{MaxZones: 2},
		subnets: "private-a small-a private-c", rejected: map[string]Reason{"private-b": NotPreferred},
	}, {
		name:    "a zone's room is that of its remaining subnets",
		facts:   func(f *Facts) { reported(f, "private-c").FreeAddresses = new(4005) },
		request: Request{MaxZones: 1, OnePerZone: true},
		subnets: "private-c",
	}, {
		name: "without counts, the lowest names win", facts: manifestsOnly,
		request: Request{MaxZones: 2, OnePerZone: true, MinFreeAddresses: 100},
		subnets: "private-a private-b", warnings: []Reason{Unverified}, says: "free addresses",
	}})
}

func TestStickiness(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "a subnet in use passes the floor and wins both preferences",
		request: Request{MinFreeAddresses: 100, OnePerZone: true, MaxZones: 2, Current: []string{"small-a", "private-b"}},
		subnets: "small-a private-b",
	}, {
		name:    "but yields to an exclusion",
		request: Request{ExcludeZones: zones(zoneB), MaxZones: 1, Current: []string{"private-b"}},
		subnets: "private-a small-a",
	}, {
		name:    "a subnet that gains room stays out",
		request: Request{MinFreeAddresses: 10, Current: []string{"private-a", "private-b", "private-c"}, HeldBack: []string{"small-a"}},
		subnets: "private-a private-b private-c",
	}, {
		name:    "unless the pool cannot do without it",
		request: Request{MinFreeAddresses: 10, ExcludeZones: zones(zoneA, zoneB), Current: []string{"private-b"}, HeldBack: []string{"private-c"}},
		subnets: "private-c",
	}, {
		name:    "or has no group yet",
		request: Request{MinFreeAddresses: 10, HeldBack: []string{"small-a"}},
		subnets: "private-a small-a private-b private-c",
	}})
}
