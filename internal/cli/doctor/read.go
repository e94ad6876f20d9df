package doctor

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/stored"
)

// Read fills in all of a Site but what comes from AWS. It reads no Secret.
func Read(ctx context.Context, cluster *stored.Cluster, namespace string) (*Site, error) {
	site := &Site{}
	for _, kind := range PoolKinds {
		crd := schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
		if err := appendAll(ctx, cluster, &site.CRDs, crd, client.MatchingFields{"metadata.name": CRDName(kind)}); err != nil {
			return nil, err
		}
	}
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		if err := appendAll(ctx, cluster, &site.Webhooks, schema.GroupKind{Group: admissionv1.GroupName, Kind: kind}); err != nil {
			return nil, err
		}
	}
	deployment := schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	if err := appendAll(ctx, cluster, &site.Providers, deployment, client.HasLabels{clusterv1.ProviderNameLabel}); err != nil {
		return nil, err
	}
	for _, kind := range []string{capa.StaticIdentityKind, capa.RoleIdentityKind} {
		var identities []metav1.PartialObjectMetadata
		if err := appendAll(ctx, cluster, &identities, schema.GroupKind{Group: capa.InfrastructureGroupVersion.Group, Kind: kind}); err != nil {
			return nil, err
		}
		for i := range identities {
			site.Identities = append(site.Identities, [2]string{kind, identities[i].Name})
		}
	}
	objects, err := cluster.PlacementObjects(ctx, namespace)
	if err != nil {
		return nil, err
	}
	var set manifest.Set
	if err := set.AddStored(ctx, objects); err != nil {
		return nil, err
	}
	site.Objects, err = set.Resolve(cluster.Namespace)
	return site, err
}

func appendAll[T any](ctx context.Context, cluster *stored.Cluster, all *[]T, kind schema.GroupKind, options ...client.ListOption) error {
	objects, err := cluster.List(ctx, kind, options...)
	if err != nil {
		return err
	}
	typed := make([]T, len(objects))
	for i := range objects {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, &typed[i]); err != nil {
			return err
		}
	}
	*all = slices.Concat(*all, typed)
	return nil
}
