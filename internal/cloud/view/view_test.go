package view_test

import (
	"testing"
	"time"

	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

func TestIdentitiesAndRegionsShareNothing(t *testing.T) {
	w := newWorld(t, 0)
	w.cloud.Account("222222222222").AddAccessKey("AKIAOTHER")
	w.wantDesired(1, "a")
	tests := []struct {
		name, key, region string
		fails             bool
	}{
		{name: "another region", key: awsfake.DefaultAccessKey, region: "eu-west-1"},
		{name: "another account", key: "AKIAOTHER", region: awsfake.DefaultRegion},
		{name: "a key that AWS does not know", key: "AKIAUNKNOWN", region: awsfake.DefaultRegion, fails: true},
	}
	for _, tt := range tests {
		// The identity's name stays the same, as it does when its Secret is edited.
		visit := w.Visit(pool("a"), awsclient.Identity{Key: &awsclient.AccessKey{ID: tt.key, Secret: awsfake.SecretKey}}, tt.region)
		if groups, err := visit.Groups(t.Context(), "a"); len(groups) > 0 || (err != nil) != tt.fails {
			t.Errorf("%s: got %v and error %v", tt.name, groups, err)
		}
		visit.End()
	}
	w.cloud.TakeCalls()
	w.region.Scale("a", 2)
	w.poll("")
	if calls := w.cloud.TakeCalls(); len(calls) != 1 || len(calls.Failed()) != 1 {
		t.Errorf("the poll read for identities that the pool has left: %+v", calls)
	}
}

func TestWhatNobodyWatchesIsNotRead(t *testing.T) {
	w := newWorld(t, 0)
	visit := w.visit("a")
	_, err := visit.LaunchFailures(t.Context(), "a", "")
	w.must(err)
	_, err = visit.Templates(t.Context(), "owner")
	w.must(err)
	visit.End()
	w.cloud.TakeCalls()
	w.poll("")
	w.wantCalls(counts{"DescribeScalingActivities": 1, listTemplates: 1})

	w.wantDesired(1, "a")
	w.poll("")
	w.wantCalls(counts{listGroups: 2})

	w.visit("a").End()
	w.region.Scale("a", 2)
	w.poll("")
	w.wantCalls(counts{})
	// What was left unread is not served when it is wanted again.
	w.wantDesired(2, "a")

	w.Forget(pool("a"))
	w.poll("")
	w.wantCalls(counts{listGroups: 1})
	if ages := w.Ages(); len(ages) > 0 {
		t.Errorf("an unused account has the age %v", ages)
	}
}

func TestAgeIsSinceTheLastWholeList(t *testing.T) {
	w := newWorld(t, 1)
	w.wantDesired(1, "a")
	w.poll("")
	w.spoil(awsfake.Throttle, laterPages)
	w.poll("")
	w.poll("")
	if age := w.Ages()[view.Source{Region: awsfake.DefaultRegion}]; age != time.Minute {
		t.Errorf("got the age %s", age)
	}
}

func TestPoolsWaitTheirTurn(t *testing.T) {
	// busy fills both places, and has the pools try in vain.
	busy := func(t *testing.T, waiting ...string) (w *world, a, b *view.Visit) {
		w = newWorld(t, 0)
		a, b = w.visit("a"), w.visit("b")
		for _, name := range waiting {
			if w.visit(name) != nil {
				t.Fatalf("%s was let in as a third", name)
			}
		}
		return w, a, b
	}
	t.Run("in order, however often they ask", func(t *testing.T) {
		w, a, _ := busy(t, "c", "c", "d")
		a.End()
		w.wantWoken("c")
		w.visit("c").End()
		w.wantWoken("d")
		w.visit("d").End()
		w.wantWoken("")
	})
	t.Run("not for a pool that is gone", func(t *testing.T) {
		w, a, _ := busy(t, "c", "d")
		w.Forget(pool("c"))
		a.End()
		w.wantWoken("d")
	})
	t.Run("not for a pool that went when it was called", func(t *testing.T) {
		w, a, _ := busy(t, "c", "d")
		a.End()
		w.wantWoken("c")
		w.Forget(pool("c"))
		w.wantWoken("d")
	})
	t.Run("not for a pool that came in unasked", func(t *testing.T) {
		w, a, b := busy(t, "c", "d", "e")
		a.End()
		w.wantWoken("c")
		w.visit("d").End()
		w.wantWoken("e")
		b.End()
		w.wantWoken("")
	})
	t.Run("not for another account", func(t *testing.T) {
		w, _, _ := busy(t)
		if w.Visit(pool("c"), awsclient.Identity{}, "eu-west-1") == nil {
			t.Error("a pool in another region had to wait")
		}
	})
	t.Run("for a namesake, even with room", func(t *testing.T) {
		w := newWorld(t, 0)
		first := w.visit("a")
		if w.Visit(view.Pool{Namespace: "other", Name: "a"}, awsclient.Identity{}, awsfake.DefaultRegion) != nil {
			t.Fatal("two pools of one name visit at once")
		}
		w.poll("")
		first.End()
		w.wantWoken("a")
	})
}
