package handover

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=berth-handover,verbs=get;create;patch

const (
	// recheckPeriod bounds how long a watch that hangs can hide a change.
	recheckPeriod = time.Minute
	retryPeriod   = 2 * time.Second
	checkDeadline = 30 * time.Second
)

// Scope says which pools the manager runs now.
type Scope struct {
	// answer holds All or HandedOver, or no Mode while that is not known.
	answer  atomic.Value
	changed func()
}

// RunsAll says that the manager runs every pool. It is false whenever that is not known.
func (s *Scope) RunsAll() bool { return s.answer.Load() == All }

// LeavesToCAPA says that the manager is known to run only handed-over pools.
// Like RunsAll, it is false at the start and while the API server does not answer.
func (s *Scope) LeavesToCAPA() bool { return s.answer.Load() == HandedOver }

func (s *Scope) set(answer Mode) {
	if s.answer.Swap(answer) != answer {
		s.changed()
	}
}

// Watch keeps a Scope up to date while mgr leads, and calls changed after each
// change of it. stateNamespace is the manager's own, or empty outside a pod.
func Watch(mgr manager.Manager, mode Mode, stateNamespace string, changed func()) (*Scope, error) {
	return watch(mgr, mode, stateNamespace, changed, mgr.GetClient())
}

// WatchReadOnly is Watch for a dry run. It reads the record, and never writes it.
func WatchReadOnly(mgr manager.Manager, mode Mode, stateNamespace string, changed func()) (*Scope, error) {
	return watch(mgr, mode, stateNamespace, changed, nil)
}

func watch(mgr manager.Manager, mode Mode, stateNamespace string, changed func(), writer client.Writer) (*Scope, error) {
	if mode == "" {
		mode = Auto
	}
	if err := mode.Set(string(mode)); err != nil {
		return nil, err
	}
	scope := &Scope{changed: changed}
	if mode != Auto {
		scope.answer.Store(mode)
		return scope, mgr.Add(manager.RunnableFunc(func(context.Context) error {
			changed()
			return nil
		}))
	}
	scope.answer.Store(Mode(""))
	return scope, mgr.Add(&follower{mgr: mgr, scope: scope, namespace: stateNamespace, writer: writer, due: make(chan struct{}, 1)})
}

// follower works out what Auto means.
type follower struct {
	mgr       manager.Manager
	scope     *Scope
	namespace string
	// writer is nil in a dry run.
	writer client.Writer
	due    chan struct{}
	// seen is ahead of stored while the record cannot be written.
	seen, stored Record
	loaded       bool
}

func (f *follower) Start(ctx context.Context) error {
	// In the manager's cache, a refused watch would keep the controllers from starting.
	events, err := cache.New(f.mgr.GetConfig(), cache.Options{
		HTTPClient: f.mgr.GetHTTPClient(), Mapper: f.mgr.GetRESTMapper(),
		DefaultWatchErrorHandler: func(context.Context, *toolscache.Reflector, error) { f.wake() },
	})
	if err != nil {
		return err
	}
	for _, kind := range configurationKinds {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
		informer, err := events.GetInformer(ctx, object)
		if err != nil {
			return err
		}
		wake := func(any) { f.wake() }
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: wake, UpdateFunc: func(_, _ any) { f.wake() }}); err != nil {
			return err
		}
	}
	stopped := make(chan error, 1)
	go func() { stopped <- events.Start(ctx) }()
	for {
		wait := recheckPeriod
		if err := f.check(ctx); err != nil && ctx.Err() == nil {
			f.mgr.GetLogger().Error(err, "Following CAPA's webhooks for --pools=auto")
			wait = retryPeriod
		}
		select {
		case err := <-stopped:
			return err
		case <-f.due:
		case <-time.After(wait):
		}
	}
}

func (f *follower) wake() {
	select {
	case f.due <- struct{}{}:
	default:
	}
}

func (f *follower) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkDeadline)
	defer cancel()
	present, err := ReadConfigurations(ctx, f.mgr.GetAPIReader())
	if err == nil && !f.loaded {
		f.stored, err = ReadRecord(ctx, f.mgr.GetAPIReader(), f.namespace)
		f.seen, f.loaded = f.stored, err == nil
	}
	if err != nil {
		f.scope.set("")
		return errors.Join(errors.New("running only handed-over pools for now"), err)
	}
	answer := All
	if f.seen = f.seen.After(present); len(f.seen) > 0 {
		answer = HandedOver
	}
	if f.scope.answer.Load() != answer {
		f.mgr.GetLogger().Info("Chose which pools to run", "pools", answer, "configurationsWithPoolWebhooks", f.seen)
	}
	f.scope.set(answer)
	if f.writer == nil || slices.Equal(f.seen, f.stored) {
		return nil
	}
	if err := f.seen.write(ctx, f.writer, f.namespace); err != nil {
		return err
	}
	f.stored = f.seen
	return nil
}
