package stack

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cluster-api-berth/berth/internal/capa"
)

const awsManagedClusterKind = "AWSManagedCluster"

func capaCRDs(awsClusterOnly bool) []*apiextensionsv1.CustomResourceDefinition {
	infrastructure := capa.InfrastructureGroupVersion.WithKind
	crds := []*apiextensionsv1.CustomResourceDefinition{LooseCRD(infrastructure(capa.AWSClusterKind))}
	if awsClusterOnly {
		return crds
	}
	for _, kind := range []string{capa.ControllerIdentityKind, capa.StaticIdentityKind, capa.RoleIdentityKind} {
		identity := LooseCRD(infrastructure(kind))
		identity.Spec.Scope = apiextensionsv1.ClusterScoped
		crds = append(crds, identity)
	}
	return append(crds, LooseCRD(infrastructure(awsManagedClusterKind)), LooseCRD(capa.ControlPlaneGroupVersion.WithKind(capa.AWSManagedControlPlaneKind)))
}

// LooseCRD stands for another provider's namespaced kind. It accepts any field, and has a status subresource.
func LooseCRD(kind schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.Replace(strings.ToLower(kind.Kind)+"s", "identitys", "identities", 1)
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name: plural + "." + kind.Group,
			// CAPA declares the older contract.
			Labels: map[string]string{"cluster.x-k8s.io/v1beta1": kind.Version},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}
