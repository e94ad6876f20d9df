package view_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

const (
	interval      = 30 * time.Second
	listGroups    = "DescribeAutoScalingGroups"
	listTemplates = "DescribeLaunchTemplates"
)

type counts = map[string]int

// world is a View, two visits wide, of an account with the groups a, b and c.
type world struct {
	*testing.T
	*view.View
	clock   *clocktesting.FakeClock
	cloud   *awsfake.Cloud
	region  *awsfake.Region
	network awsfake.Network
	clients *awsclient.Clients
	content *launchtemplate.Content

	mu    sync.Mutex
	woken []string
}

func newWorld(t *testing.T, pageSize int) *world {
	w := &world{T: t, clock: clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))}
	w.cloud = awsfake.New(awsfake.Options{Now: w.clock.Now, PageSize: pageSize, MaxLag: time.Hour})
	w.region = w.cloud.Default()
	w.network = w.region.AddNetwork("prod")
	config := w.cloud.Config()
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	w.clients = awsclient.New(config, awsclient.Identity{}, awsfake.DefaultRegion)
	w.View = view.New(view.Options{AWS: config, Interval: interval, Parallel: 2, Clock: w.clock, Wake: func(pool view.Pool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.woken = append(w.woken, pool.Name)
	}})

	w.content = &launchtemplate.Content{ImageID: w.region.AddImage(awsfake.Image{}), Tags: map[string]string{ownership.OwnerTag: "owner"}}
	w.content.Settings.InstanceType = "t3.medium"
	template, err := launchtemplate.Create(t.Context(), w.clients.EC2, "shared", w.content)
	w.must(err)
	for _, name := range []string{"a", "b", "c"} {
		w.must(autoscaling.Create(t.Context(), w.clients.AutoScaling, autoscaling.Group{
			Name: name, Size: autoscaling.Size{Max: 9, Desired: 1}, Tags: w.content.Tags,
			Config: autoscaling.Config{SubnetIDs: []string{w.network.Private[0].ID}, Template: autoscaling.TemplateRef{ID: template.ID, Version: autoscaling.Latest}},
		}, nil))
	}
	w.clock.Step(time.Hour)
	w.cloud.TakeCalls()
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func pool(name string) view.Pool { return view.Pool{Namespace: "team", Name: name} }

func (w *world) visit(name string) *view.Visit {
	return w.Visit(pool(name), awsclient.Identity{}, awsfake.DefaultRegion)
}

// desired is the size of a pool's group as one whole visit sees it, or -1 without a group.
func (w *world) desired(name string) (int32, error) {
	visit := w.visit(name)
	defer visit.End()
	groups, err := visit.Groups(w.Context(), name)
	if len(groups) == 0 {
		return -1, err
	}
	return groups[0].Desired, err
}

func (w *world) wantDesired(want int32, names ...string) {
	w.Helper()
	for _, name := range names {
		if got, err := w.desired(name); got != want || err != nil {
			w.Fatalf("group %s has the size %d and error %v, want %d", name, got, err, want)
		}
	}
}

// poll polls after an interval, and checks whom that wakes.
func (w *world) poll(wantWoken string) {
	w.Helper()
	w.clock.Step(interval)
	w.Poll(w.Context())
	w.wantWoken(wantWoken)
}

func (w *world) wantWoken(want string) {
	w.Helper()
	slices.Sort(w.woken)
	if got := strings.Join(slices.Compact(w.woken), " "); got != want {
		w.Fatalf("woke %q, want %q", got, want)
	}
	w.woken = nil
}

// wantCalls checks the calls since the last check.
func (w *world) wantCalls(want counts) {
	w.Helper()
	if diff := cmp.Diff(want, w.cloud.TakeCalls().Count()); diff != "" {
		w.Fatal(diff)
	}
}

func (w *world) spoil(fault awsfake.Fault, when func(awsfake.Call) bool) {
	w.cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
		if when(call) {
			return fault
		}
		return awsfake.Fault{}
	})
}

func laterPages(call awsfake.Call) bool { return call.LaterPage }

func always(awsfake.Call) bool { return true }
