package controllers

import (
	"context"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/execute"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
)

// poolWriter writes one pool, and sends its events.
type poolWriter struct {
	*reconciler
	memory *memory
	next   *followUp
	// object is changed freely. stored is what the API server has.
	object, stored client.Object
}

func newPoolWriter(r *reconciler, object client.Object, remembered *memory, next *followUp) *poolWriter {
	return &poolWriter{reconciler: r, memory: remembered, next: next, object: object, stored: withStatusOf(object, object)}
}

// claim stores, in one write, all that must be on the pool before AWS is changed. It says whether that worked.
func (w *poolWriter) claim(ctx context.Context, objects *translate.Objects, desired *pool.Desired, plan *pool.Plan) bool {
	controllerutil.AddFinalizer(w.object, w.kind.finalizer)
	annotations, labels := map[string]string{}, map[string]string{}
	maps.Copy(annotations, w.object.GetAnnotations())
	plan.Notes.Store(annotations)
	annotations[v1beta2.OriginAnnotation] = v1beta2.OriginBerth
	if desired.Owner.FromCAPA {
		annotations[v1beta2.OriginAnnotation] = v1beta2.OriginCAPA
	}
	if annotations[fieldsAnnotation] = strings.Join(ownFields(w.object), " "); annotations[fieldsAnnotation] == "" {
		delete(annotations, fieldsAnnotation)
	}
	if delete(annotations, ownership.TakenOverAnnotation); desired.HandedOver {
		annotations[ownership.TakenOverAnnotation] = "true"
	}
	w.object.SetAnnotations(annotations)
	maps.Copy(labels, w.object.GetLabels())
	labels[clusterv1.ClusterNameLabel] = desired.Owner.Cluster
	w.object.SetLabels(labels)
	objects.Store(plan.Report)
	return w.saveSpec(ctx)
}

// release lets a deleted pool go.
func (w *poolWriter) release(ctx context.Context) {
	controllerutil.RemoveFinalizer(w.object, w.kind.finalizer)
	w.saveSpec(ctx)
}

// saveSpec writes the pool's metadata and spec if they changed, unless someone else did too. It says whether they are stored.
func (w *poolWriter) saveSpec(ctx context.Context) bool {
	next := withStatusOf(w.object, w.stored)
	if same(next, w.stored) {
		return true
	}
	answer := withStatusOf(next, next)
	if w.next.failed(w.client.Patch(ctx, answer, client.MergeFromWithOptions(w.stored, client.MergeFromWithOptimisticLock{}))) {
		return false
	}
	for _, each := range []client.Object{w.object, next} {
		each.SetResourceVersion(answer.GetResourceVersion())
		each.SetGeneration(answer.GetGeneration())
	}
	w.stored, w.memory.written = next, answer.GetResourceVersion()
	return true
}

// same tries the quicker comparison first, since most reconciles change nothing.
func same(a, b client.Object) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}

// record adds what came of the actions to the plan, and sends their events.
func (w *poolWriter) record(plan *pool.Plan, results []execute.Result) {
	reported := map[v1beta2.ConditionType]bool{}
	for _, result := range results {
		action := result.Action
		if action.Starts != "" && (result.Done || result.MaybeDone) {
			w.memory.since[action.Starts] = w.clock.Now()
		}
		if event := action.Event; event != nil && result.Done {
			w.event(event.Warning, event.Reason, event.Message)
		}
		if result.Deferred {
			w.next.within(w.PollInterval)
		}
		if result.Obstacle == nil {
			continue
		}
		if result.Obstacle.Err != nil {
			plan.Failures, plan.Quiet = append(plan.Failures, result.Obstacle.Err), false
		}
		if !reported[action.Condition] {
			reported[action.Condition], plan.Conditions[action.Condition] = true, pool.ConditionFor(result.Obstacle)
		}
		// A pool that is waiting for its own creation has a failure to show in place of that.
		if own := plan.Conditions[w.kind.condition]; own != nil && own.Reason == v1beta2.CreatingReason && result.Obstacle.Err != nil {
			plan.Conditions[w.kind.condition] = pool.ConditionFor(result.Obstacle)
		}
	}
}

func (w *poolWriter) event(warning bool, reason, message string) {
	w.reconciler.event(w.object, warning, reason, message)
}

func (s *shared) event(object client.Object, warning bool, reason, message string) {
	eventType := corev1.EventTypeNormal
	if warning {
		eventType = corev1.EventTypeWarning
	}
	s.recorder.Eventf(object, nil, eventType, reason, "Reconcile", "%s", shorten(message, longestNote))
}

// mirrorReplicas tells the MachinePool the size that an autoscaler chose.
func (s *shared) mirrorReplicas(ctx context.Context, machinePool *clusterv1.MachinePool, size *int32, next *followUp) {
	if size == nil || machinePool == nil {
		return
	}
	changed := machinePool.DeepCopy()
	changed.Spec.Replicas = size
	// The lock keeps a size from landing after the user has taken it back from the autoscaler.
	next.failed(s.client.Patch(ctx, changed, client.MergeFromWithOptions(machinePool, client.MergeFromWithOptimisticLock{})))
}
