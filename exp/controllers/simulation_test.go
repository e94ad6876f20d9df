package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

var (
	seeds     = flag.Int("seeds", 150, "how many seeds TestSimulation runs")
	firstSeed = flag.Int("first-seed", 1, "the first of them")
)

const (
	simulatedPoll = 30 * time.Second
	// longestLag is under the time for which Berth lets writes settle.
	longestLag = 8 * time.Second
)

// TestSimulation drives the real reconcilers and view, on a simulated clock,
// through edits and faults.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		s := newSimulation(t.Context(), uint64(seed))
		if s.play(); s.broken != nil {
			t.Errorf("seed %d: %v", seed, s.broken)
			if *seeds == 1 {
				t.Log(strings.Join(s.story, "\n"))
			}
		}
	}
}

// A failing seed is of use only if it fails again.
func TestSeedPlaysTheSameWayTwice(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/5, 1); seed++ {
		// A call more or less shifts every later draw.
		nextDraw := func() uint64 {
			s := newSimulation(t.Context(), uint64(seed))
			s.play()
			return s.random.Uint64()
		}
		if first, second := nextDraw(), nextDraw(); first != second {
			t.Errorf("seed %d plays in two ways; look for a loop over a map", seed)
		}
	}
}

type simulation struct {
	ctx    context.Context
	random *rand.Rand
	clock  *clocktesting.FakeClock
	start  time.Time
	cloud  *awsfake.Cloud
	store  *store
	nodes  *simulatedNodes
	fleet

	manager  *shared
	due      map[view.Pool]time.Time
	nextPoll time.Time
	// faultRate is the chance of a fault in each call. A manager that is dead has no effect until it is restarted.
	faultRate float64
	dead      bool
	// besideCAPA has the manager run only handed-over pools.
	besideCAPA bool
	options    Options
	// limits wait in real time, so most tests have none.
	limits *awsclient.Limits
	// checksCauses holds the pools to what simulatedPool says of them. calmSince is when the faults stopped.
	checksCauses bool
	calmSince    time.Time
	// reconciling is the pool whose pass is running.
	reconciling *simulatedPool
	nested      bool

	events events.FakeRecorder
	writes int
	story  []string
	broken error
}

func newSimulation(ctx context.Context, seed uint64) *simulation {
	s := newCalmSimulation(ctx, seed)
	s.buildFleet()
	s.checksCauses = true
	s.cloud.SetHook(s.awsFault)
	s.cloud.OnEnd(s.checkEnd)
	return s
}

// newCalmSimulation has a network, and neither pools nor faults.
func newCalmSimulation(ctx context.Context, seed uint64) *simulation {
	s := &simulation{ctx: ctx, random: rand.New(rand.NewPCG(seed, 0)), start: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.clock = clocktesting.NewFakeClock(s.start)
	upTo := func(seconds int) time.Duration { return time.Duration(s.random.IntN(seconds)) * time.Second }
	s.cloud = awsfake.New(awsfake.Options{Now: s.clock.Now, PageSize: 4, MaxLag: longestLag, Timing: awsfake.Timing{
		Launch: upTo(20), Terminate: upTo(20), Refresh: upTo(90), CancelRefresh: upTo(20), GroupDelete: upTo(40),
		NodegroupCreate: upTo(60), NodegroupUpdate: upTo(40), NodegroupDelete: upTo(40),
	}})
	s.store = &store{objects: map[input]client.Object{}, fault: s.apiFault, changed: s.objectChanged}
	s.nodes = &simulatedNodes{s: s, byInstance: map[string]*simulatedNode{}}
	s.restart()
	s.buildNetwork()
	return s
}

func (s *simulation) play() {
	s.faultRate = []float64{0.03, 0.1, 0.25}[s.random.IntN(3)]
	for range 14 {
		if s.broken != nil {
			return
		}
		s.editAtRandom()
		// Most edits fall while the last one is still being worked on.
		s.run([]time.Duration{0, time.Second, 5 * time.Second, 20 * time.Second, 70 * time.Second}[s.random.IntN(5)])
	}
	s.faultRate, s.calmSince = 0, s.clock.Now()
	s.tell("faults stop")
	s.mendEdits()
	for deadline := s.clock.Now().Add(time.Hour); s.broken == nil; {
		s.run(simulatedPoll)
		s.replaceStrandedNodes()
		unsettled := s.checkConverged()
		if unsettled == nil {
			break
		}
		if s.clock.Now().After(deadline) {
			s.fail("no convergence: %w", unsettled)
		}
	}
	// Bookkeeping in tags and annotations may trail by a poll, or by the longest back-off.
	for range 20 {
		if s.run(simulatedPoll); !s.busy() {
			break
		}
	}
	s.run(simulatedPoll)
	s.tell("at rest")
	s.writes = 0
	s.restart()
	s.run(2 * simulatedPoll)
	if s.writes > 0 {
		s.fail("%d writes after convergence", s.writes)
	}
	if err := s.checkConverged(); err != nil {
		s.fail("convergence did not last: %w", err)
	}
}

// busy says that a reconcile is due for more than a look at free addresses, which some pools take at every poll.
func (s *simulation) busy() bool {
	return slices.ContainsFunc(s.pools, func(pool *simulatedPool) bool {
		_, due := s.due[pool.id]
		remembered := s.manager.memories[pool.id]
		return due && (remembered == nil || remembered.failurePause+remembered.writePause > 0 || len(remembered.since) > 0)
	})
}

// run lets time pass, with every reconcile and poll that falls due.
func (s *simulation) run(duration time.Duration) {
	for end := s.clock.Now().Add(duration); s.broken == nil; {
		var pool *simulatedPool
		next := s.nextPoll
		for _, each := range s.pools {
			if due, queued := s.due[each.id]; queued && due.Before(next) {
				pool, next = each, due
			}
		}
		if !next.Before(end) {
			s.clock.SetTime(end)
			return
		}
		if next.After(s.clock.Now()) {
			s.clock.SetTime(next)
		}
		s.nodes.sync()
		if pool == nil {
			s.nextPoll = next.Add(simulatedPoll)
			s.manager.view.Poll(s.ctx)
		} else {
			s.reconcile(pool)
		}
		s.checkAlways()
		if s.dead {
			s.restart()
		}
	}
}

func (s *simulation) reconcile(pool *simulatedPool) {
	delete(s.due, pool.id)
	outer := s.reconciling
	s.reconciling = pool
	result, _ := (&reconciler{shared: s.manager, kind: pool.kind}).Reconcile(s.ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pool.object)})
	s.reconciling = outer
	if result.RequeueAfter > 0 {
		s.wakeAt(pool.id, s.clock.Now().Add(result.RequeueAfter))
	}
}

func (s *simulation) wake(pool view.Pool) { s.wakeAt(pool, s.clock.Now()) }

func (s *simulation) wakeAt(pool view.Pool, at time.Time) {
	if due, queued := s.due[pool]; !queued || at.Before(due) {
		s.due[pool] = at
	}
}

// restart replaces the manager, with all that it remembered.
func (s *simulation) restart() {
	config := s.cloud.Config()
	config.APIOptions = append(config.APIOptions, s.cloud.SkipReplyFormats)
	config.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(options *retry.StandardOptions) {
			options.MaxAttempts, options.RateLimiter = 2, ratelimit.None
			options.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
		})
	}
	s.options.AWS, s.options.PollInterval = config, simulatedPoll
	s.manager = newShared(s.options.withDefaults(), view.Options{Parallel: 2, Limits: s.limits, Clock: s.clock, Wake: s.wake})
	s.manager.client, s.manager.live, s.manager.recorder, s.manager.workloads, s.manager.scope = s.store, s.store, &s.events, s.nodes, s
	for _, kind := range []string{
		"CustomResourceDefinition", "MachinePool", "Cluster", capa.AWSClusterKind, capa.AWSManagedControlPlaneKind, "Secret", "Machine", v1beta2.AWSPoolMachineKind,
		"AWSClusterRoleIdentity", "AWSClusterControllerIdentity", "Namespace",
	} {
		s.manager.inputs.watched.Store(kind, true)
	}
	s.dead, s.due, s.nextPoll = false, map[view.Pool]time.Time{}, s.clock.Now().Add(simulatedPoll)
	s.wakeAll()
}

func (s *simulation) wakeAll() {
	for _, pool := range s.pools {
		s.wake(pool.id)
	}
}

func (s *simulation) RunsAll() bool      { return !s.besideCAPA }
func (s *simulation) LeavesToCAPA() bool { return s.besideCAPA }

// objectChanged does the work of the informers, with the real predicates.
func (s *simulation) objectChanged(before, after client.Object) {
	object := after
	if object == nil {
		object = before
	}
	cameOrWent := before == nil || after == nil
	for _, pool := range s.pools {
		if inputOf(pool.object) != inputOf(object) {
			continue
		}
		if cameOrWent || poolChanged(event.UpdateEvent{ObjectOld: before, ObjectNew: after}) {
			s.wake(pool.id)
		}
		if !cameOrWent {
			s.checkList(pool, before, after)
		}
		return
	}
	if _, secret := object.(*corev1.Secret); secret || cameOrWent || inputChanged(before, after) {
		s.manager.inputs.changed(inputFor(object))
	}
}

func (s *simulation) awsFault(call awsfake.Call) awsfake.Fault {
	if call.Write && !s.dead {
		s.interleave()
	}
	if s.dead {
		return awsfake.AccessDenied
	}
	fault, name := awsfake.Fault{}, ""
	if chance := s.random.Float64(); call.LaterPage && chance < 2*s.faultRate {
		fault, name = awsfake.AccessDenied, "a later page fails"
	} else if chance < s.faultRate {
		fault, name = s.pickFault(call)
	}
	if call.Write {
		s.writes++
		s.checkWrite(call)
	}
	if call.Write || name != "" {
		s.tell("  %s %s %s", call.Action, describeInput(call), name)
	}
	return fault
}

// interleave runs a poll, or another pool's whole reconcile, between a decision and one of its writes. So work overlaps, and a seed still always plays the same way.
func (s *simulation) interleave() {
	if s.nested || !s.oneIn(3) {
		return
	}
	s.nested = true
	defer func() { s.nested = false }()
	if other := pick(s, s.pools...); other == s.reconciling {
		s.manager.view.Poll(s.ctx)
	} else {
		s.reconcile(other)
	}
}

func (s *simulation) pickFault(call awsfake.Call) (awsfake.Fault, string) {
	switch s.random.IntN(9) {
	case 0:
		return awsfake.Throttle, "is throttled"
	case 1:
		return awsfake.ServerError, "meets a server error"
	case 2:
		return awsfake.ExpiredCredentials, "has expired credentials"
	case 3:
		s.dead = true
		return awsfake.AccessDenied, "comes after a crash"
	case 4:
		s.dead = true
		return awsfake.LostReply, "is the last call before a crash"
	}
	if call.Write {
		return awsfake.LostReply, "loses its reply"
	}
	lag := time.Duration(1+s.random.Int64N(int64(longestLag/time.Second))) * time.Second
	return awsfake.Fault{Lag: lag}, fmt.Sprint("lags by ", lag)
}

func (s *simulation) apiFault() (before, after error) {
	unreachable := errors.New("the API server is unreachable")
	if s.dead {
		return unreachable, nil
	}
	s.writes++
	if s.checkMayWrite(); s.random.Float64() >= s.faultRate {
		s.tell("  a write to Kubernetes")
		return nil, nil
	}
	kind := s.random.IntN(4)
	s.tell("  a write to Kubernetes meets fault %d", kind)
	s.dead = kind == 3
	return []error{errConflict, unreachable, nil, nil}[kind], []error{nil, nil, unreachable, unreachable}[kind]
}

func (s *simulation) tell(format string, args ...any) {
	if *seeds > 1 {
		return
	}
	who := ""
	if s.reconciling != nil {
		who = s.reconciling.String()
	}
	s.story = append(s.story, fmt.Sprintf("%7.1f %-15s", s.clock.Since(s.start).Seconds(), who)+fmt.Sprintf(format, args...))
}

func (s *simulation) fail(format string, args ...any) {
	if s.broken == nil {
		s.broken = fmt.Errorf(format, args...)
	}
}

func describeInput(call awsfake.Call) string {
	if *seeds > 1 || !call.Write {
		return ""
	}
	text, _ := json.Marshal(call.Input) // The SDK's inputs always encode.
	short := regexp.MustCompile(`"\w+":(null|""),?|"`).ReplaceAllString(string(text), "")
	return short[:min(len(short), 200)]
}
