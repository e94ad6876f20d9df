package controllers

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cluster-api-berth/berth/internal/cloud/view"
)

const (
	// afterWrite lets the reads that follow many pools' writes gather into one call.
	afterWrite   = 300 * time.Millisecond
	afterFailure = time.Second
	longestPause = 5 * time.Minute
	// A pass waits for the cache to show the last one's writes.
	cacheLag         = 50 * time.Millisecond
	longestCacheWait = 2 * time.Second
)

// shared is what the two reconcilers have in common.
type shared struct {
	Options
	client   client.Client
	live     client.Reader
	recorder events.EventRecorder
	clock    clock.PassiveClock
	// settle is how long a write to AWS may take to show in reads.
	settle    time.Duration
	view      *view.View
	inputs    *inputs
	schemas   schemas
	secrets   identitySecrets
	gauges    gauges
	listNodes nodeLister

	mu       sync.Mutex
	memories map[view.Pool]*memory
}

func newShared(options Options, viewOptions view.Options) *shared {
	viewOptions.AWS, viewOptions.Interval = options.AWS, options.PollInterval
	return &shared{
		Options: options, clock: viewOptions.Clock, settle: viewOptions.Settle(), view: view.New(viewOptions),
		inputs: newInputs(viewOptions.Wake), listNodes: listNodes, memories: map[view.Pool]*memory{},
	}
}

// memory only paces a pool's reconciles. Losing it loses no work.
type memory struct {
	// written is the resource version of Berth's last write to the pool.
	written   string
	notBefore time.Time
	// Each pause doubles while its cause goes on.
	writePause, failurePause, lagPause time.Duration
	since                              map[timer]time.Time
}

type reconciler struct {
	*shared
	kind *poolKind
}

// Reconcile never returns an error. It paces itself, so that neither an error's
// text nor a wait for a busy account resets the back-off.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	id := view.Pool{Kind: r.kind.name, Namespace: request.Namespace, Name: request.Name}
	object := r.kind.newObject()
	err := r.client.Get(ctx, request.NamespacedName, object)
	if apierrors.IsNotFound(err) || err == nil && r.WatchFilter != "" && object.GetLabels()[clusterv1.WatchLabel] != r.WatchFilter {
		r.forget(id)
		return reconcile.Result{}, nil
	}
	remembered := r.remember(id)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the pool")
		return reconcile.Result{RequeueAfter: lengthen(&remembered.failurePause, afterFailure)}, nil
	}
	if wait := remembered.notBefore.Sub(r.clock.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), remembered.written); err == nil && order < 0 {
		return reconcile.Result{RequeueAfter: min(lengthen(&remembered.lagPause, cacheLag), longestCacheWait)}, nil
	}
	remembered.lagPause = 0

	p := newPass(r, id, object, remembered)
	if !p.run(ctx) {
		// The view wakes the pool when the account has room.
		return reconcile.Result{}, nil
	}
	remembered.since = p.timers
	return reconcile.Result{RequeueAfter: p.pause(ctx)}, nil
}

// pause returns the time until the next reconcile, or zero if only a change calls for one.
func (p *pass) pause(ctx context.Context) time.Duration {
	if len(p.failures) > 0 {
		log.FromContext(ctx).Error(errors.Join(p.failures...), "Reconcile failed")
		return lengthen(&p.memory.failurePause, afterFailure)
	}
	p.memory.failurePause = 0
	if p.again {
		p.memory.notBefore = p.clock.Now().Add(afterWrite)
		p.returnIn(lengthen(&p.memory.writePause, afterWrite))
	} else {
		p.memory.writePause = 0
	}
	return p.nextIn
}

func lengthen(pause *time.Duration, first time.Duration) time.Duration {
	*pause = min(max(2**pause, first), longestPause)
	return *pause
}

func (s *shared) remember(id view.Pool) *memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memories[id] == nil {
		s.memories[id] = &memory{}
	}
	return s.memories[id]
}

func (s *shared) forget(id view.Pool) {
	s.view.Forget(id)
	s.inputs.keep(id, nil)
	s.gauges.set(id, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.memories, id)
}
