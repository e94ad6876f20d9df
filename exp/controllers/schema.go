package controllers

import (
	"context"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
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

func (p *pass) checkSchema(ctx context.Context) error {
	whole, err := p.schemaIsWhole(ctx)
	if err != nil {
		return err
	}
	recorded := strings.Fields(p.object.GetAnnotations()[fieldsAnnotation])
	if !whole {
		err := blocked(v1beta2.SchemaOutdatedReason, "The CRD %s lacks Berth's fields, as after an upgrade of CAPA. Berth changes nothing until you apply its CRDs again", p.kind.crd)
		// Any write to such a pool would store it pruned.
		if p.silent = len(recorded) > 0; p.silent {
			p.event(corev1.EventTypeWarning, string(v1beta2.SchemaOutdatedReason), err.Error())
		}
		return err
	}
	// Pruning takes status.placement too, which tells it from an edit.
	pruned := p.status.Placement == nil && conditionOf(p.status.Conditions, v1beta2.PlacedCondition) != nil
	lost := slices.DeleteFunc(recorded, func(field string) bool { return slices.Contains(p.steps.ownFields(), field) })
	if pruned && len(lost) > 0 && p.object.GetDeletionTimestamp().IsZero() {
		return blocked(v1beta2.SchemaOutdatedReason, "The pool lost %s while its CRD lacked Berth's fields. Apply its manifest again, or remove the annotation %s to go on without",
			strings.Join(lost, " and "), fieldsAnnotation)
	}
	return nil
}

// schemaIsWhole reads the CRD itself only when its cached metadata has changed.
func (p *pass) schemaIsWhole(ctx context.Context) (bool, error) {
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if found, err := p.get(ctx, "", p.kind.crd, metadata); !found {
		return false, err
	}
	p.schemas.mu.Lock()
	defer p.schemas.mu.Unlock()
	if verdict := p.schemas.byName[p.kind.crd]; verdict.resourceVersion == metadata.ResourceVersion {
		return verdict.whole, nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := p.live.Get(ctx, client.ObjectKey{Name: p.kind.crd}, &crd); err != nil {
		return false, fromAPI(err)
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
	if p.schemas.byName == nil {
		p.schemas.byName = map[string]schemaVerdict{}
	}
	p.schemas.byName[p.kind.crd] = schemaVerdict{metadata.ResourceVersion, whole}
	p.gauges.setSchema(p.kind.name, whole)
	return whole, nil
}
