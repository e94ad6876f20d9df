package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AWSMachinePoolTemplate is the pattern from which a ClusterClass makes AWSMachinePools.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmachinepooltemplates,scope=Namespaced,categories=cluster-api,shortName=awsmpt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
type AWSMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the pattern.
	// +required
	Spec AWSMachinePoolTemplateSpec `json:"spec"`
}

// AWSMachinePoolTemplateList is a list of AWSMachinePoolTemplates.
// +kubebuilder:object:root=true
type AWSMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSMachinePoolTemplate `json:"items"`
}

// AWSMachinePoolTemplateSpec holds the pattern of an AWSMachinePool.
type AWSMachinePoolTemplateSpec struct {
	// template is copied into each pool.
	// +required
	Template AWSMachinePoolTemplateResource `json:"template"`
}

// AWSMachinePoolTemplateResource is an AWSMachinePool without its name and status.
type AWSMachinePoolTemplateResource struct {
	// metadata holds the pool's labels and annotations.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the pool's spec.
	// +required
	Spec AWSMachinePoolSpec `json:"spec"`
}

// AWSManagedMachinePoolTemplate is the pattern from which a ClusterClass makes AWSManagedMachinePools.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmanagedmachinepooltemplates,scope=Namespaced,categories=cluster-api,shortName=awsmmpt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
type AWSManagedMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the pattern.
	// +required
	Spec AWSManagedMachinePoolTemplateSpec `json:"spec"`
}

// AWSManagedMachinePoolTemplateList is a list of AWSManagedMachinePoolTemplates.
// +kubebuilder:object:root=true
type AWSManagedMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSManagedMachinePoolTemplate `json:"items"`
}

// AWSManagedMachinePoolTemplateSpec holds the pattern of an AWSManagedMachinePool.
type AWSManagedMachinePoolTemplateSpec struct {
	// template is copied into each pool.
	// +required
	Template AWSManagedMachinePoolTemplateResource `json:"template"`
}

// AWSManagedMachinePoolTemplateResource is an AWSManagedMachinePool without its name and status.
type AWSManagedMachinePoolTemplateResource struct {
	// metadata holds the pool's labels and annotations.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the pool's spec.
	// +required
	Spec AWSManagedMachinePoolSpec `json:"spec"`
}
