package capa

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API groups of CAPA's kinds.
var (
	InfrastructureGroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta2"}
	ControlPlaneGroupVersion   = schema.GroupVersion{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2"}
)

// The names of CAPA's kinds.
const (
	AWSClusterKind             = "AWSCluster"
	AWSManagedControlPlaneKind = "AWSManagedControlPlane"
	ControllerIdentityKind     = "AWSClusterControllerIdentity"
	StaticIdentityKind         = "AWSClusterStaticIdentity"
	RoleIdentityKind           = "AWSClusterRoleIdentity"
)

// AddToScheme registers the kinds that Berth reads.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(InfrastructureGroupVersion,
		&AWSCluster{}, &AWSClusterList{},
		&AWSClusterControllerIdentity{}, &AWSClusterControllerIdentityList{},
		&AWSClusterStaticIdentity{}, &AWSClusterStaticIdentityList{},
		&AWSClusterRoleIdentity{}, &AWSClusterRoleIdentityList{},
	)
	scheme.AddKnownTypes(ControlPlaneGroupVersion, &AWSManagedControlPlane{}, &AWSManagedControlPlaneList{})
	metav1.AddToGroupVersion(scheme, InfrastructureGroupVersion)
	metav1.AddToGroupVersion(scheme, ControlPlaneGroupVersion)
	return nil
}
