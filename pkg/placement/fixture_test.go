package placement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	. "github.com/cluster-api-berth/berth/pkg/placement"
)

const (
	zoneA, zoneB, zoneC = "us-east-1a", "us-east-1b", "us-east-1c"
	zoneLocal           = "us-east-1-nyc-1a"
)

type tags = map[string]string

// awkwardNetwork has one of each thing that trips placement up.
func awkwardNetwork() Facts {
	facts := Facts{
		Region: "us-east-1", VPCID: "vpc-1",
		Zones: []Zone{
			{zoneA, "use1-az1", AvailabilityZone}, {zoneB, "use1-az2", AvailabilityZone}, {zoneC, "use1-az4", AvailabilityZone},
			{"us-east-1d", "use1-az6", AvailabilityZone}, {zoneLocal, "use1-nyc1-az1", LocalZone},
		},
		RouteTables: []RouteTable{
			{ID: "rtb-main", VPCID: "vpc-1", Main: true, InternetGateway: true},
			{ID: "rtb-public", VPCID: "vpc-1", InternetGateway: true, SubnetIDs: []string{"public-a", "public-b"}},
			{ID: "rtb-nat", VPCID: "vpc-1", SubnetIDs: []string{"private-a", "small-a", "pods-a", "private-b", "unlisted-b", "private-c", "edge"}},
		},
		Offerings: map[string][]string{"m6i.large": {zoneA, "use1-az2"}, "t3.large": {zoneA, zoneB, zoneC}, "p9.huge": {}},
	}
	for _, s := range []struct {
		id, zone string
		declared SubnetType
		free     int
		tags     tags
	}{
		{"private-a", zoneA, Private, 4000, tags{"tier": "app"}},
		{"small-a", zoneA, Private, 12, tags{"tier": "batch"}},
		{"public-a", zoneA, Public, 250, tags{"tier": "app"}},
		{"pods-a", zoneA, Private, 16000, tags{"tier": "app", PodSubnetTagKey: PodSubnetTagValue}},
		{"private-b", zoneB, Private, 2000, tags{"tier": "app", "team": "web"}},
		{"public-b", zoneB, Public, 250, nil},
		{"unlisted-b", zoneB, "", 500, tags{"tier": "spare"}},
		{"private-c", zoneC, Private, 3000, tags{"tier": "batch"}},
		{"main-table-c", zoneC, Private, 100, nil},
		{"edge", zoneLocal, Private, 100, nil},
	} {
		facts.Reported = append(facts.Reported, ReportedSubnet{
			ID: s.id, VPCID: "vpc-1", Zone: s.zone, FreeAddresses: new(s.free), AssignsPublicIP: new(s.id == "public-a"), Tags: s.tags,
			Attributes: map[string][]string{"state": {"available"}},
		})
		if s.declared != "" {
			facts.Declared = append(facts.Declared, DeclaredSubnet{ID: s.id, Zone: s.zone, Type: s.declared, Tags: s.tags})
		}
	}
	facts.Reported = append(facts.Reported, ReportedSubnet{ID: "foreign", VPCID: "vpc-2", Zone: zoneA, Tags: tags{"tier": "app"}})
	return facts
}

func manifestsOnly(f *Facts) { *f = Facts{Region: f.Region, VPCID: f.VPCID, Declared: f.Declared} }

func idsOnly(f *Facts) {
	for i := range f.Declared {
		f.Declared[i] = DeclaredSubnet{ID: f.Declared[i].ID}
	}
}

func reported(f *Facts, id string) *ReportedSubnet {
	return &f.Reported[slices.IndexFunc(f.Reported, func(s ReportedSubnet) bool { return s.ID == id })]
}

func zones(names ...string) []string { return names }

func filter(name string, values ...string) []Filter { return []Filter{{Name: name, Values: values}} }

// placementCase is a request on awkwardNetwork, as changed by facts.
type placementCase struct {
	name    string
	facts   func(*Facts)
	request Request
	// subnets and warnings are all that are expected, and rejected is a sample.
	subnets  string
	warnings []Reason
	rejected map[string]Reason
	strategy Strategy
	failure  Reason
	// says is part of the message of the failure or of a warning.
	says string
}

func runCases(t *testing.T, cases []placementCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			facts := awkwardNetwork()
			if c.facts != nil {
				c.facts(&facts)
			}
			decision := Place(NewNetwork(facts), c.request)

			var failure Failure
			if decision.Failure != nil {
				failure = *decision.Failure
			}
			if failure.Reason != c.failure {
				t.Errorf("failure = %+v, want %q", failure, c.failure)
			}
			if got := strings.Join(decision.SubnetIDs(), " "); got != c.subnets {
				t.Errorf("subnets = %q, want %q", got, c.subnets)
			}
			if c.strategy != "" && decision.Strategy != c.strategy {
				t.Errorf("strategy = %s, want %s", decision.Strategy, c.strategy)
			}
			var warnings []Reason
			messages := failure.Message
			for _, warning := range decision.Warnings {
				warnings, messages = append(warnings, warning.Reason), messages+"\n"+warning.Message
			}
			if !cmp.Equal(warnings, c.warnings, cmpopts.EquateEmpty()) {
				t.Errorf("warnings = %+v, want %v", decision.Warnings, c.warnings)
			}
			if !strings.Contains(messages, c.says) {
				t.Errorf("no message says %q:\n%s", c.says, messages)
			}
			rejected := map[string]Reason{}
			for _, rejection := range decision.Rejected {
				rejected[rejection.SubnetID] = rejection.Reason
			}
			for id, want := range c.rejected {
				if rejected[id] != want {
					t.Errorf("%s is rejected as %q, want %s", id, rejected[id], want)
				}
			}
		})
	}
}
