package capa

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IdentityReference names a cluster-scoped identity.
type IdentityReference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// IdentitySpec is the spec of any of the three identity kinds.
type IdentitySpec struct {
	// AllowedNamespaces is nil when no namespace may use the identity.
	AllowedNamespaces *AllowedNamespaces `json:"allowedNamespaces,omitempty"`

	// Only a static identity has a Secret.
	SecretRef string `json:"secretRef,omitempty"`

	// Only a role identity has these.
	RoleARN           string             `json:"roleARN,omitempty"`
	ExternalID        string             `json:"externalID,omitempty"`
	SessionName       string             `json:"sessionName,omitempty"`
	DurationSeconds   int32              `json:"durationSeconds,omitempty"`
	InlinePolicy      string             `json:"inlinePolicy,omitempty"`
	PolicyARNs        []string           `json:"policyARNs,omitempty"`
	SourceIdentityRef *IdentityReference `json:"sourceIdentityRef,omitempty"`
}

// AllowedNamespaces says who may use an identity. Empty, it allows everyone.
type AllowedNamespaces struct {
	List     []string             `json:"list"`
	Selector metav1.LabelSelector `json:"selector,omitzero"`
}

// AWSClusterControllerIdentity stands for the manager's own credentials.
// +kubebuilder:object:root=true
type AWSClusterControllerIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              IdentitySpec `json:"spec,omitzero"`
}

// AWSClusterControllerIdentityList is a list of AWSClusterControllerIdentities.
// +kubebuilder:object:root=true
type AWSClusterControllerIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSClusterControllerIdentity `json:"items"`
}

// AWSClusterStaticIdentity is an access key in a Secret.
// +kubebuilder:object:root=true
type AWSClusterStaticIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              IdentitySpec `json:"spec,omitzero"`
}

// AWSClusterStaticIdentityList is a list of AWSClusterStaticIdentities.
// +kubebuilder:object:root=true
type AWSClusterStaticIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSClusterStaticIdentity `json:"items"`
}

// AWSClusterRoleIdentity is a role to assume.
// +kubebuilder:object:root=true
type AWSClusterRoleIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              IdentitySpec `json:"spec,omitzero"`
}

// AWSClusterRoleIdentityList is a list of AWSClusterRoleIdentities.
// +kubebuilder:object:root=true
type AWSClusterRoleIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSClusterRoleIdentity `json:"items"`
}
