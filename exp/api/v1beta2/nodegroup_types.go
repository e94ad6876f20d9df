package v1beta2

// SubnetChangePolicy says what happens when a nodegroup's subnets should change.
// +kubebuilder:validation:Enum=Report;Replace
type SubnetChangePolicy string

// The subnet change policies.
const (
	SubnetChangeReport  SubnetChangePolicy = "Report"
	SubnetChangeReplace SubnetChangePolicy = "Replace"
)

// CapacityType is how a nodegroup's instances are bought.
// +kubebuilder:validation:Enum=onDemand;spot
type CapacityType string

// The capacity types.
const (
	CapacityTypeOnDemand CapacityType = "onDemand"
	CapacityTypeSpot     CapacityType = "spot"
)

// AMIType is a family of EKS images, as EKS names it.
// +kubebuilder:validation:Enum=AL2_x86_64;AL2_x86_64_GPU;AL2_ARM_64;CUSTOM;BOTTLEROCKET_ARM_64;BOTTLEROCKET_x86_64;BOTTLEROCKET_ARM_64_FIPS;BOTTLEROCKET_x86_64_FIPS;BOTTLEROCKET_ARM_64_NVIDIA;BOTTLEROCKET_x86_64_NVIDIA;WINDOWS_CORE_2019_x86_64;WINDOWS_FULL_2019_x86_64;WINDOWS_CORE_2022_x86_64;WINDOWS_FULL_2022_x86_64;AL2023_x86_64_STANDARD;AL2023_ARM_64_STANDARD;AL2023_x86_64_NEURON;AL2023_x86_64_NVIDIA;AL2023_ARM_64_NVIDIA
type AMIType string

// TaintEffect is what a taint does to pods that do not tolerate it.
// +kubebuilder:validation:Enum=no-schedule;no-execute;prefer-no-schedule
type TaintEffect string

// The taint effects.
const (
	TaintNoSchedule       TaintEffect = "no-schedule"
	TaintNoExecute        TaintEffect = "no-execute"
	TaintPreferNoSchedule TaintEffect = "prefer-no-schedule"
)

// Taint is a taint on a nodegroup's Nodes.
type Taint struct {
	// key is the taint's key.
	// +required
	Key string `json:"key"`

	// value is the taint's value, and may be empty.
	// +required
	Value string `json:"value"`

	// effect is what the taint does.
	// +required
	Effect TaintEffect `json:"effect"`
}

// Scaling bounds a nodegroup's size. A bound that is not set stays as EKS has
// it, and gives way to the MachinePool's replicas.
// +kubebuilder:validation:XValidation:rule="!has(self.minSize) || !has(self.maxSize) || self.minSize <= self.maxSize",message="minSize must not exceed maxSize"
type Scaling struct {
	// minSize is the least size.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinSize *int32 `json:"minSize,omitempty"`

	// maxSize is the greatest size.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxSize *int32 `json:"maxSize,omitempty"`
}

// UpdateConfig bounds how many nodes an upgrade takes at once.
// +kubebuilder:validation:XValidation:rule="has(self.maxUnavailable) != has(self.maxUnavailablePercentage)",message="give one of maxUnavailable and maxUnavailablePercentage"
type UpdateConfig struct {
	// maxUnavailable is a number of nodes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxUnavailable int32 `json:"maxUnavailable,omitempty"`

	// maxUnavailablePercentage is a share of the nodes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxUnavailablePercentage int32 `json:"maxUnavailablePercentage,omitempty"`
}

// NodeRepairConfig configures EKS's node repair.
type NodeRepairConfig struct {
	// enabled turns it on.
	// +optional
	// +kubebuilder:default=false
	Enabled bool `json:"enabled"`
}

// RemoteAccess allows SSH to a nodegroup's nodes.
// +kubebuilder:validation:XValidation:rule="!has(self.public) || !self.public || !has(self.sourceSecurityGroups) || size(self.sourceSecurityGroups) == 0",message="sourceSecurityGroups must be empty when public is true"
type RemoteAccess struct {
	// sshKeyName is the key pair. The default is the control plane's.
	// +optional
	SSHKeyName *string `json:"sshKeyName,omitempty"`

	// sourceSecurityGroups may connect, beside the cluster's and its bastion's groups.
	// +optional
	SourceSecurityGroups []string `json:"sourceSecurityGroups,omitempty"`

	// public opens port 22 to the internet.
	// +optional
	Public bool `json:"public,omitempty"`
}
