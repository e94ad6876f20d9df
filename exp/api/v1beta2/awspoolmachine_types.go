package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AWSPoolMachine is one instance of an AWSMachinePool. Berth makes it, and Cluster API gives it a Machine.
// Its status is no subresource, so that one write makes it and `clusterctl move` keeps all of it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awspoolmachines,scope=Namespaced,categories=cluster-api,shortName=awspm
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Zone",type=string,JSONPath=`.status.failureDomain`
// +kubebuilder:printcolumn:name="Subnet",type=string,JSONPath=`.status.subnetID`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.status.instanceType`
// +kubebuilder:printcolumn:name="Market",type=string,JSONPath=`.status.market`
// +kubebuilder:printcolumn:name="Up-to-date",type=boolean,JSONPath=`.status.upToDate`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AWSPoolMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the instance.
	// +required
	Spec AWSPoolMachineSpec `json:"spec"`

	// status is the instance as last seen.
	// +optional
	Status AWSPoolMachineStatus `json:"status,omitzero"`
}

// AWSPoolMachineList is a list of AWSPoolMachines.
// +kubebuilder:object:root=true
type AWSPoolMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSPoolMachine `json:"items"`
}

// AWSPoolMachineSpec names an instance.
type AWSPoolMachineSpec struct {
	// providerID is the id that the instance's Node has.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="providerID cannot change"
	ProviderID string `json:"providerID"`
}

// AWSPoolMachineStatus describes an instance.
type AWSPoolMachineStatus struct {
	// initialization tells Cluster API that the instance exists.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// failureDomain is the name of its zone.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// subnetID is its subnet.
	// +optional
	SubnetID string `json:"subnetID,omitempty"`

	// instanceType is its EC2 instance type.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// market is how it was bought.
	// +optional
	Market MarketType `json:"market,omitempty"`

	// upToDate says that it runs the pool's configuration, in one of the pool's subnets.
	// +optional
	UpToDate bool `json:"upToDate"`
}
