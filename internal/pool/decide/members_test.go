package decide_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
)

func TestInstanceThatNoGroupLists(t *testing.T) {
	const providerID, ownGroup = "aws:///us-east-1a/i-unlisted", "the pool's own"
	for _, c := range []struct {
		name string
		// ec2 is nil if EC2 does not know the instance.
		ec2    *lookup.Instance
		err    error
		lasted time.Duration
		cached bool
		stays  bool
	}{
		{name: "terminated", ec2: &lookup.Instance{Group: ownGroup, Terminated: true}},
		{name: "in the group by EC2's word", ec2: &lookup.Instance{Group: ownGroup}, lasted: time.Hour, stays: true},
		{name: "EC2 fails", err: errDown, lasted: time.Hour, stays: true},
		{name: "unknown", lasted: time.Second, stays: true},
		{name: "unknown for good", lasted: time.Minute},
		{name: "in a group that is not seen yet", ec2: &lookup.Instance{Group: "other"}, lasted: time.Second, stays: true},
		{name: "in another group, by an old read", ec2: &lookup.Instance{Group: "other"}, lasted: time.Minute, cached: true, stays: true},
		{name: "in another group for good", ec2: &lookup.Instance{Group: "other"}, lasted: time.Minute},
		{name: "not tagged yet", ec2: &lookup.Instance{}, lasted: time.Second, stays: true},
		{name: "detached for good", ec2: &lookup.Instance{}, lasted: time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGiven(true)
			g.spec.ProviderIDList = append(g.spec.ProviderIDList, providerID)
			g.Departed = pool.Read[map[string]lookup.Instance]{Value: map[string]lookup.Instance{}, Err: c.err}
			if c.ec2 != nil {
				if c.ec2.Group == ownGroup {
					c.ec2.Group = g.AllGroups()[0].Name
				}
				g.Departed.Value["i-unlisted"] = *c.ec2
			}
			if c.cached {
				g.Reads &^= pool.Fresh
			}
			g.hasLasted(c.lasted)
			if list := decide.Decide(g.desired(), &g.Observed, now).Report.ProviderIDList; slices.Contains(list, providerID) != c.stays {
				t.Errorf("providerIDList is %v; want the instance to stay: %t", list, c.stays)
			}
		})
	}
}
