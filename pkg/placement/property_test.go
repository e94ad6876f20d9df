package placement_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/cluster-api-berth/berth/pkg/placement"
)

// TestMain fixes the seed, so that every run tries the same cases. The flags still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	zoneNames = []string{zoneA, zoneB, zoneC, zoneLocal}
	zoneIDs   = []string{"use1-az1", "use1-az2", "use1-az4", "use1-nyc1-az1"}
	anyZone   = rapid.SampledFrom(slices.Concat(zoneNames, zoneIDs))
	anyCount  = rapid.SampledFrom([]int{0, 10, 100, 1000})
)

// rarely shrinks to false, so that a minimal failing case has few features.
func rarely(t *rapid.T, label string) bool {
	return rapid.SampledFrom([]bool{false, false, false, false, false, true}).Draw(t, label)
}

func drawFacts(t *rapid.T) Facts {
	facts := Facts{VPCID: "vpc-1", Offerings: map[string][]string{"m": rapid.SliceOfN(anyZone, 2, 6).Draw(t, "offered")}}
	tables := []RouteTable{
		{ID: "rtb-nat", VPCID: "vpc-1"},
		{ID: "rtb-igw", VPCID: "vpc-1", InternetGateway: true},
		{ID: "rtb-main", VPCID: "vpc-1", Main: true, InternetGateway: rapid.Bool().Draw(t, "main is public")},
	}
	for i := range rapid.IntRange(4, 14).Draw(t, "subnets") {
		id, zone := fmt.Sprintf("subnet-%d", i), i%len(zoneNames)
		subnetTags := tags{"tier": rapid.SampledFrom([]string{"app", "batch"}).Draw(t, "tier")}
		if rarely(t, "pod") {
			subnetTags[PodSubnetTagKey] = PodSubnetTagValue
		}
		for entries := rapid.SampledFrom([]int{1, 1, 1, 1, 0, 2}).Draw(t, "entries"); entries > 0; entries-- {
			declaredType := rapid.SampledFrom([]SubnetType{Private, Private, Public, ""}).Draw(t, "declared type")
			facts.Declared = append(facts.Declared, DeclaredSubnet{ID: id, Zone: zoneNames[zone], Type: declaredType, Tags: subnetTags})
		}
		facts.Reported = append(facts.Reported, ReportedSubnet{
			ID: id, VPCID: "vpc-1", Zone: zoneNames[zone], ZoneID: zoneIDs[zone], Tags: subnetTags,
			FreeAddresses: new(anyCount.Draw(t, "free")), AssignsPublicIP: new(rapid.Bool().Draw(t, "assigns")),
		})
		if table := rapid.SampledFrom([]int{0, 0, 1, 2}).Draw(t, "table"); table < 2 {
			tables[table].SubnetIDs = append(tables[table].SubnetIDs, id)
		}
	}
	if !rarely(t, "no routes") {
		facts.RouteTables = tables
	}
	if rarely(t, "one subnet gone") {
		facts.Reported = facts.Reported[1:]
	}
	if rarely(t, "no subnets") {
		facts.Reported = nil
	}
	return facts
}

func drawRequest(t *rapid.T) Request {
	r := Request{
		Zones:            rapid.SliceOfN(anyZone, 0, 2).Draw(t, "zones"),
		Type:             rapid.SampledFrom([]SubnetType{"", Private, Public, AnyType}).Draw(t, "type"),
		ExcludeZones:     rapid.SliceOfN(anyZone, 0, 1).Draw(t, "excluded"),
		MinFreeAddresses: rapid.SampledFrom([]int{0, 50}).Draw(t, "floor"),
		OnePerZone:       rapid.Bool().Draw(t, "one"),
		MaxZones:         rapid.IntRange(0, 3).Draw(t, "maxZones"),
		Nodegroup:        rarely(t, "nodegroup"),
	}
	if rarely(t, "failure domains") {
		r.FailureDomains = rapid.SliceOfN(anyZone, 1, 3).Draw(t, "domains")
	}
	if rarely(t, "by id") {
		r.SubnetIDs = rapid.SliceOfN(rapid.StringMatching(`subnet-[0-5]`), 1, 4).Draw(t, "ids")
	}
	if rarely(t, "by filter") {
		r.Filters = slices.Concat(filter("tag:tier", "a*", "none"), filter("subnet-id", "subnet-?", "subnet-11"))
	}
	if rarely(t, "instance types") {
		r.InstanceTypes = rapid.SliceOfN(rapid.SampledFrom([]string{"m", "unknown"}), 1, 2).Draw(t, "types")
	}
	if rarely(t, "minZones") {
		r.MinZones = 2
	}
	return r
}

func shuffled[T any](t *rapid.T, items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return rapid.Permutation(items).Draw(t, "order")
}

func TestOrderNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, r := drawFacts(t), drawRequest(t)
		want := Place(NewNetwork(facts), r)

		facts.Declared, facts.Reported, facts.RouteTables = shuffled(t, facts.Declared), shuffled(t, facts.Reported), shuffled(t, facts.RouteTables)
		for _, list := range []*[]string{&r.SubnetIDs, &r.Zones, &r.FailureDomains, &r.ExcludeZones, &r.InstanceTypes} {
			*list = shuffled(t, *list)
		}
		r.Filters = shuffled(t, r.Filters)
		for i := range r.Filters {
			r.Filters[i].Values = shuffled(t, r.Filters[i].Values)
		}
		if got := Place(NewNetwork(facts), r); !reflect.DeepEqual(got, want) {
			t.Fatalf("after shuffling: %+v\nbefore: %+v", got, want)
		}
	})
}

// publicByEitherSource works from the raw facts, apart from the engine's own merge.
func publicByEitherSource(facts Facts, id string) bool {
	if slices.ContainsFunc(facts.Declared, func(s DeclaredSubnet) bool { return s.ID == id && s.Type == Public }) {
		return true
	}
	for _, table := range facts.RouteTables {
		if slices.Contains(table.SubnetIDs, id) {
			return table.InternetGateway
		}
	}
	return slices.ContainsFunc(facts.RouteTables, func(table RouteTable) bool { return table.Main && table.InternetGateway })
}

func TestPrivateNeverYieldsPublic(t *testing.T) {
	checked := 0
	rapid.Check(t, func(t *rapid.T) {
		facts, r := drawFacts(t), drawRequest(t)
		r.Type, r.SubnetIDs = Private, nil
		for _, id := range Place(NewNetwork(facts), r).SubnetIDs() {
			if checked++; publicByEitherSource(facts, id) {
				t.Fatalf("%s is public", id)
			}
		}
	})
	if checked == 0 {
		t.Error("no case placed a pool")
	}
}

func TestEverySubnetGetsOneVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, r := drawFacts(t), drawRequest(t)
		decision := Place(NewNetwork(facts), r)

		want := slices.Clone(r.SubnetIDs)
		for _, s := range facts.Declared {
			want = append(want, s.ID)
		}
		for _, s := range facts.Reported {
			want = append(want, s.ID)
		}
		got := decision.SubnetIDs()
		for _, rejection := range decision.Rejected {
			if got = append(got, rejection.SubnetID); rejection.Reason == "" || rejection.Message == "" {
				t.Fatalf("no reason in %+v", rejection)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("verdicts on %v, want %v", got, want)
		}
		if (decision.Failure == nil) == (len(decision.Subnets) == 0) {
			t.Fatalf("want either subnets or a failure: %+v", decision)
		}
		if !slices.IsSortedFunc(decision.Subnets, func(a, b Subnet) int { return strings.Compare(a.Zone+" "+a.ID, b.Zone+" "+b.ID) }) {
			t.Fatalf("not sorted: %+v", decision.Subnets)
		}
	})
}

// applied is the request of a pool whose group runs where a decision put it.
func applied(r Request, decision Decision) Request {
	r.Current, r.HeldBack = decision.SubnetIDs(), nil
	for _, rejection := range decision.Rejected {
		if rejection.Reason == TooFewAddresses {
			r.HeldBack = append(r.HeldBack, rejection.SubnetID)
		}
	}
	return r
}

func TestPlacingAgainChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		network, r := NewNetwork(drawFacts(t)), drawRequest(t)
		r.Current = rapid.SliceOfN(rapid.StringMatching(`subnet-[0-9]`), 0, 4).Draw(t, "current")
		first := Place(network, r)
		if first.Failure != nil {
			return
		}
		second := Place(network, applied(r, first))
		if !slices.Equal(second.SubnetIDs(), first.SubnetIDs()) {
			t.Fatalf("moved from %v to %v", first.SubnetIDs(), second.SubnetIDs())
		}
	})
}

func TestFreeAddressesNeverMoveARunningGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, r := drawFacts(t), drawRequest(t)
		first := Place(NewNetwork(facts), r)
		if first.Failure != nil {
			return
		}
		last := first
		for range 3 {
			facts.Reported = slices.Clone(facts.Reported)
			for i := range facts.Reported {
				facts.Reported[i].FreeAddresses = new(anyCount.Draw(t, "free later"))
			}
			if last = Place(NewNetwork(facts), applied(r, last)); !slices.Equal(last.SubnetIDs(), first.SubnetIDs()) {
				t.Fatalf("moved from %v to %v", first.SubnetIDs(), last.SubnetIDs())
			}
		}
	})
}
