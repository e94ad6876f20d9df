// Package view holds what is known of AWS, once for each identity and region.
//
// A reconcile reads through a Visit, which notes what it read. A poll reads
// those things again, in bulk where AWS allows, and wakes only the pools whose
// part changed. Values are shared, and must not be modified.
package view

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"k8s.io/utils/clock"

	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/digest"
)

// Pool names a reader.
type Pool struct{ Kind, Namespace, Name string }

// Options configure a View.
type Options struct {
	// AWS is the manager's own configuration.
	AWS aws.Config
	// Interval is the time between polls.
	Interval time.Duration
	// Parallel bounds the visits to one account, and the reads of its poll, that run at once.
	Parallel int
	// Limits, if set, paces the calls.
	Limits *awsclient.Limits
	Clock  clock.PassiveClock
	// Wake asks for a reconcile. It must not block.
	Wake func(Pool)
}

// Settle is how long a write may take to show in reads.
func (o Options) Settle() time.Duration { return min(o.Interval, 10*time.Second) }

// View is safe for concurrent use.
type View struct {
	options Options

	mu sync.Mutex
	// accounts is keyed by a digest of the identity's every detail and the
	// region, so that nothing crosses from one identity to another.
	accounts  map[string]*account
	accountOf map[Pool]*account
	nextSlot  int
}

// New returns an empty View.
func New(options Options) *View {
	return &View{options: options, accounts: map[string]*account{}, accountOf: map[Pool]*account{}}
}

// Visit starts a pool's reconcile. It returns nil if the account is busy, and
// then wakes the pool when it is its turn: so a slow account holds few workers.
func (v *View) Visit(pool Pool, identity awsclient.Identity, region string) *Visit {
	key := digest.Of(identity) + region
	v.mu.Lock()
	defer v.mu.Unlock()
	current := v.accounts[key]
	if current == nil {
		current = newAccount(v.options, identity, region)
		v.accounts[key], current.slot, v.nextSlot = current, v.nextSlot, (v.nextSlot+1)%pollSlots
	}
	if previous := v.accountOf[pool]; previous != nil && previous != current {
		previous.forget(pool)
	}
	v.accountOf[pool] = current
	return current.enter(pool)
}

// Forget stops reading for a pool.
func (v *View) Forget(pool Pool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if visited := v.accountOf[pool]; visited != nil {
		visited.forget(pool)
		delete(v.accountOf, pool)
	}
}

// pollSlots spreads the accounts' polls over an interval, so that their replies are not all in memory at once.
const pollSlots = 16

// Start polls until ctx ends. An account whose poll is still running sits the next one out.
func (v *View) Start(ctx context.Context) error {
	ticker := time.NewTicker(max(v.options.Interval/pollSlots, 1))
	defer ticker.Stop()
	var polls sync.WaitGroup
	defer polls.Wait()
	for slot := 1; ; slot = (slot + 1) % pollSlots {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			for _, each := range v.accountsInUse() {
				if each.slot == slot {
					polls.Go(func() { each.poll(ctx, v.options.Parallel) })
				}
			}
		}
	}
}

// Poll makes each read of each account in turn, for a caller that keeps time itself.
func (v *View) Poll(ctx context.Context) {
	for _, each := range v.accountsInUse() {
		each.poll(ctx, 1)
	}
}

func (v *View) accountsInUse() []*account {
	v.mu.Lock()
	defer v.mu.Unlock()
	var accounts []*account
	for _, key := range slices.Sorted(maps.Keys(v.accounts)) {
		if v.accounts[key].unused() {
			delete(v.accounts, key)
		} else {
			accounts = append(accounts, v.accounts[key])
		}
	}
	return accounts
}

// Source names an identity in a region.
type Source struct{ Identity, Region string }

// Ages returns the time since each account's groups were last listed, or since
// that was first tried.
func (v *View) Ages() map[Source]time.Duration {
	ages := map[Source]time.Duration{}
	for _, each := range v.accountsInUse() {
		if age, known := each.groups.age(); known {
			ages[each.source] = max(ages[each.source], age)
		}
	}
	return ages
}
