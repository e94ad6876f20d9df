package placement_test

import (
	"slices"
	"testing"

	. "github.com/cluster-api-berth/berth/pkg/placement"
)

func TestZones(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "private",
		request: Request{Zones: zones(zoneA, zoneB), Type: Private},
		subnets: "private-a small-a private-b", strategy: PoolZones,
		rejected: map[string]Reason{"public-a": WrongType, "pods-a": PodSubnet, "unlisted-b": NotInCluster, "private-c": WrongZone},
	}, {
		name:    "public",
		request: Request{Zones: zones(zoneA, zoneB), Type: Public},
		subnets: "public-a public-b", warnings: []Reason{NoPublicAddress}, says: "awsLaunchTemplate.publicIP",
	}, {
		name:    "all takes both types but no pod subnet",
		request: Request{Zones: zones(zoneA), Type: AnyType},
		subnets: "private-a public-a small-a", warnings: []Reason{MixedSubnetTypes},
	}, {
		name:    "no type means all",
		request: Request{Zones: zones(zoneB)},
		subnets: "private-b public-b", warnings: []Reason{MixedSubnetTypes, NoPublicAddress}, says: "set availabilityZoneSubnetType",
	}, {
		name:    "failure domains",
		request: Request{FailureDomains: zones(zoneB), Type: Private},
		subnets: "private-b", strategy: FailureDomains,
	}, {
		name:    "the pool's zones beat failure domains",
		request: Request{Zones: zones(zoneC), FailureDomains: zones(zoneB), Type: Private},
		subnets: "private-c", strategy: PoolZones,
	}, {
		name:    "one zone by name and by id",
		request: Request{Zones: zones(zoneB, "use1-az2", zoneB), Type: Private},
		subnets: "private-b",
	}, {
		name:    "the subnets' own zone ids beat a zone list from another account",
		facts:   func(f *Facts) { reported(f, "private-b").ZoneID = "use1-az1" },
		request: Request{Zones: zones("use1-az1"), Type: Private},
		subnets: "private-b",
	}, {
		name:    "a Local Zone that is asked for",
		request: Request{Zones: zones(zoneLocal)},
		subnets: "edge",
	}, {
		name:    "a region in place of a zone",
		request: Request{Zones: zones("us-east-1"), Type: Public},
		failure: ZoneHasNoSubnet, says: "us-east-1 is a region, not a zone; this cluster has public subnets in us-east-1a, us-east-1b, us-east-1c",
	}, {
		name:    "a zone that does not exist",
		request: Request{Zones: zones(zoneA, "us-east-1z")},
		failure: ZoneHasNoSubnet, says: "the region has no zone us-east-1z", rejected: map[string]Reason{"private-a": PoolNotPlaced},
	}, {
		name:    "a zone without subnets",
		request: Request{Zones: zones(zoneA, "us-east-1d")},
		failure: ZoneHasNoSubnet, says: "us-east-1d has no subnet",
	}, {
		name:    "a zone without the type",
		request: Request{Zones: zones(zoneLocal), Type: Public},
		failure: ZoneHasNoSubnet, says: "has no public subnet for this pool (1 private)",
	}})
}

func TestClusterDefault(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "private subnets, less pod and edge subnets",
		subnets: "private-a small-a private-b private-c", strategy: ClusterDefault,
		rejected: map[string]Reason{"edge": EdgeSubnet, "pods-a": PodSubnet, "main-table-c": WrongType},
	}, {
		name:    "a type applies without zones",
		request: Request{Type: Public},
		subnets: "public-a public-b main-table-c", warnings: []Reason{DeclaredTypeMismatch, NoPublicAddress}, says: "rtb-main routes it to the internet",
	}, {
		name:    "an Outpost is at the edge",
		facts:   func(f *Facts) { reported(f, "small-a").OutpostARN = "arn:outpost" },
		subnets: "private-a private-b private-c", rejected: map[string]Reason{"small-a": EdgeSubnet},
	}, {
		name:    "a declared subnet that AWS lacks",
		facts:   func(f *Facts) { reported(f, "private-c").ID = "another" },
		subnets: "private-a small-a private-b", warnings: []Reason{ZoneDropped}, rejected: map[string]Reason{"private-c": SubnetNotFound},
	}, {
		name:    "no private subnet",
		facts:   func(f *Facts) { f.RouteTables = f.RouteTables[:1] },
		failure: NoSubnetMatches, says: "0/10 subnets fit: 7 public",
	}})
}

func TestSubnetType(t *testing.T) {
	inC := Request{Zones: zones(zoneC), Type: Private}
	runCases(t, []placementCase{{
		name: "the main table serves a subnet with none of its own", request: inC,
		subnets: "private-c", rejected: map[string]Reason{"main-table-c": WrongType},
	}, {
		name: "a carrier gateway is public", request: inC,
		facts:   func(f *Facts) { f.RouteTables[0].InternetGateway, f.RouteTables[0].CarrierGateway = false, true },
		subnets: "private-c",
	}, {
		name: "another VPC's main table says nothing", request: inC,
		facts:   func(f *Facts) { f.RouteTables[0].VPCID = "vpc-2" },
		subnets: "main-table-c private-c", warnings: []Reason{Unverified}, says: "route tables",
	}, {
		name: "declared public stays public whatever the routes", request: Request{Zones: zones(zoneB), Type: Public},
		facts:   func(f *Facts) { f.RouteTables[1].InternetGateway = false },
		subnets: "public-b", warnings: []Reason{DeclaredTypeMismatch},
	}, {
		name: "a subnet declared twice is public if either entry says so", request: inC,
		facts:   func(f *Facts) { f.Declared = append(f.Declared, DeclaredSubnet{ID: "private-c", Type: Public}) },
		failure: ZoneHasNoSubnet,
	}, {
		name: "a blackholed default route", request: inC,
		facts:   func(f *Facts) { f.RouteTables[2].DefaultRouteBlackholed = true },
		subnets: "private-c", warnings: []Reason{NoEgress},
	}})
}

func TestExplicitSubnets(t *testing.T) {
	runCases(t, []placementCase{{
		name:    "ids come out once each, by zone",
		request: Request{SubnetIDs: []string{"unlisted-b", "small-a", "unlisted-b"}},
		subnets: "small-a unlisted-b", strategy: ExplicitSubnets, rejected: map[string]Reason{"private-a": NotListed},
	}, {
		name:    "an id beats the zones",
		request: Request{SubnetIDs: []string{"private-a"}, Zones: zones(zoneB)},
		subnets: "private-a", warnings: []Reason{OverridesRequest}, says: "not in a requested zone",
	}, {
		name:    "an id beats the type",
		request: Request{SubnetIDs: []string{"public-a"}, Type: Private},
		subnets: "public-a", warnings: []Reason{OverridesRequest}, says: "public, not private",
	}, {
		name:    "a pod subnet by id",
		request: Request{SubnetIDs: []string{"pods-a"}},
		subnets: "pods-a", warnings: []Reason{OverridesRequest},
	}, {
		name:    "a missing id comes before a foreign one",
		request: Request{SubnetIDs: []string{"private-a", "foreign", "typo"}},
		failure: SubnetNotFound, says: "typo",
	}, {
		name:    "an id in another VPC",
		request: Request{SubnetIDs: []string{"foreign"}},
		failure: WrongVPC, says: "foreign is in vpc-2",
	}, {
		name:    "filters stay in the VPC and leave out pod subnets",
		request: Request{Filters: filter("tag:tier", "app")},
		subnets: "private-a public-a private-b", warnings: []Reason{MixedSubnetTypes},
		rejected: map[string]Reason{"pods-a": PodSubnet, "small-a": FilterMismatch},
	}, {
		name:    "filters meet zones and type",
		request: Request{Filters: filter("tag:tier", "app"), FailureDomains: zones(zoneA), Type: Private},
		subnets: "private-a",
	}, {
		name:    "values are alternatives, and reach subnets that the cluster does not list",
		request: Request{Filters: filter("tag:tier", "spare", "bat*")},
		subnets: "small-a unlisted-b private-c",
	}, {
		name: "all filters must hold",
		request: Request{Filters: slices.Concat(filter("tag-key", "te?m"), filter("tag-value", "app"), filter("state", "available"),
			filter("availability-zone-id", "use1-*"), filter("vpc-id", "vpc-1"), filter("map-public-ip-on-launch", "false"))},
		subnets: "private-b",
	}, {
		name:    "ids add to filters",
		request: Request{SubnetIDs: []string{"private-c"}, Filters: filter("availabilityZone", zoneLocal)},
		subnets: "edge private-c",
	}, {
		name:    "an unknown filter",
		request: Request{Filters: filter("tags:tier", "app")},
		failure: UnknownFilter, says: `"tags:tier"`,
	}, {
		name:    "filters that match nothing do not fall back, even beside an id",
		request: Request{SubnetIDs: []string{"private-a"}, Filters: filter("tag:tier", "App"), Zones: zones(zoneA)},
		failure: NoSubnetMatches, says: "case-sensitive",
	}, {
		name:    "filters that miss a requested zone",
		request: Request{Filters: filter("tag:tier", "batch"), Zones: zones(zoneA, zoneB)},
		failure: ZoneHasNoSubnet, says: "the filters match subnets in us-east-1a, us-east-1c",
	}})
}

func TestMissingFacts(t *testing.T) {
	runCases(t, []placementCase{{
		name: "no subnets yet", facts: func(f *Facts) { f.Declared = nil },
		failure: NetworkUnknown,
	}, {
		name: "manifests alone", facts: manifestsOnly,
		subnets: "private-a small-a private-b main-table-c private-c", warnings: []Reason{Unverified},
		rejected: map[string]Reason{"edge": EdgeSubnet},
	}, {
		name: "AWS fills in subnets listed by id, and their VPC", facts: func(f *Facts) { idsOnly(f); f.VPCID = "" },
		subnets: "private-a small-a private-b private-c",
	}, {
		name: "ids alone give no type", facts: func(f *Facts) { idsOnly(f); manifestsOnly(f) },
		failure: NetworkUnknown, says: "public or private",
	}, {
		name: "ids alone give no zone", facts: func(f *Facts) { idsOnly(f); manifestsOnly(f) },
		request: Request{Zones: zones(zoneA)},
		failure: NetworkUnknown, says: "the zone of",
	}, {
		name: "a zone id needs AWS", facts: manifestsOnly,
		request: Request{Zones: zones("use1-az1")},
		failure: NetworkUnknown, says: "use1-az1",
	}, {
		name: "an id that cannot be checked", facts: manifestsOnly,
		request: Request{SubnetIDs: []string{"elsewhere"}},
		subnets: "elsewhere", warnings: []Reason{Unverified},
	}, {
		name: "an exhaustive read that found nothing", facts: func(f *Facts) { manifestsOnly(f); f.Exhaustive = true },
		request: Request{SubnetIDs: []string{"private-a"}},
		failure: SubnetNotFound,
	}, {
		name: "declared tags answer a filter", facts: manifestsOnly,
		request: Request{Filters: filter("tag:tier", "batch")},
		subnets: "small-a private-c", warnings: []Reason{Unverified},
	}, {
		name: "a filter that only AWS can answer", facts: manifestsOnly,
		request: Request{Filters: filter("state", "available")},
		failure: NetworkUnknown, says: "cannot answer the filter state",
	}, {
		name: "an assumed network", facts: func(f *Facts) { manifestsOnly(f); f.Assumed = true },
		request: Request{Zones: zones(zoneB), Type: Private},
		subnets: "private-b", warnings: []Reason{NetworkAssumed},
	}})
}

func TestAWrongVPCIDIsNamed(t *testing.T) {
	mistype := func(f *Facts) { f.VPCID = "vpc-9" }
	runCases(t, []placementCase{
		{name: "by default", facts: mistype, failure: NoSubnetMatches, says: "network.vpc.id is vpc-9"},
		{name: "with zones", facts: mistype, request: Request{Zones: zones(zoneA)}, failure: ZoneHasNoSubnet, says: "is in vpc-1"},
	})
}
