package controllers

import (
	"context"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// fieldsAnnotation lists the fields in use that CAPA's CRD lacks. It outlives their pruning.
const fieldsAnnotation = "berth.cluster.x-k8s.io/fields"

// schemas remembers which installed CRDs have Berth's fields. An upgrade of
// CAPA can put its own CRDs back, and the API server then prunes every pool.
type schemas struct {
	mu     sync.Mutex
	byName map[string]schemaVerdict
}

type schemaVerdict struct {
	resourceVersion string
	whole           bool
}

// checkSchema is quiet where any write to the pool would store it pruned. A dry run writes nothing, and so works with CAPA's CRDs.
func (in *objectReader) checkSchema(ctx context.Context) (obstacle *pool.Obstacle, quiet bool, err error) {
	if in.DryRun {
		return nil, false, nil
	}
	whole, err := in.schemaIsWhole(ctx)
	if err != nil {
		return nil, false, err
	}
	recorded, status := strings.Fields(in.object.GetAnnotations()[fieldsAnnotation]), statusOf(in.object)
	if !whole {
		obstacle = pool.Refuse(v1beta2.SchemaOutdatedReason, "The CRD %s lacks Berth's fields, as after an upgrade of CAPA. Berth changes nothing until you apply its CRDs again", in.kind.crd)
		if quiet = len(recorded) > 0; quiet {
			in.event(in.object, true, string(obstacle.Reason), obstacle.Message)
		}
		return obstacle, quiet, nil
	}
	// Pruning takes status.placement too, which tells it from an edit.
	pruned := status.Placement == nil && conditionOf(status.Conditions, v1beta2.PlacedCondition) != nil
	lost := slices.DeleteFunc(recorded, func(field string) bool { return slices.Contains(ownFields(in.object), field) })
	if pruned && len(lost) > 0 && in.object.GetDeletionTimestamp().IsZero() {
		obstacle = pool.Refuse(v1beta2.SchemaOutdatedReason, "The pool lost %s while its CRD lacked Berth's fields. Apply its manifest again, or remove the annotation %s to go on without",
			strings.Join(lost, " and "), fieldsAnnotation)
	}
	return obstacle, false, nil
}

// schemaIsWhole reads the CRD itself only when its cached metadata has changed.
func (in *objectReader) schemaIsWhole(ctx context.Context) (bool, error) {
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if found, err := in.get(ctx, "", in.kind.crd, metadata); !found {
		return false, err
	}
	in.schemas.mu.Lock()
	defer in.schemas.mu.Unlock()
	if verdict := in.schemas.byName[in.kind.crd]; verdict.resourceVersion == metadata.ResourceVersion {
		return verdict.whole, nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := in.live.Get(ctx, client.ObjectKey{Name: in.kind.crd}, &crd); err != nil {
		return false, err
	}
	whole := slices.ContainsFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		if version.Name != v1beta2.GroupVersion.Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return false
		}
		parts := version.Schema.OpenAPIV3Schema.Properties
		_, inSpec := parts["spec"].Properties["placement"]
		_, inStatus := parts["status"].Properties["placement"]
		return inSpec && inStatus
	})
	if in.schemas.byName == nil {
		in.schemas.byName = map[string]schemaVerdict{}
	}
	in.schemas.byName[in.kind.crd] = schemaVerdict{metadata.ResourceVersion, whole}
	in.gauges.setSchema(in.kind.name, whole)
	return whole, nil
}
