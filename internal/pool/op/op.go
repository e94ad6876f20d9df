// Package op holds the writes that a plan can make. Each has a case in execute and one in rehearse.
// Those that end nodes take what only the gate can make.
package op

import (
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/objectstore"
)

// The operations on launch templates.
type (
	// CreateTemplate makes a template with its first version.
	CreateTemplate struct {
		Name    string
		Content Content
	}
	// AddTemplateVersion adds a version. With CopyOf, it has that version's settings.
	AddTemplateVersion struct {
		Template *pool.Template
		Content  Content
		Stamp    launchtemplate.Stamp
		CopyOf   int64
	}
	// TagTemplate changes the tags of the template itself.
	TagTemplate struct {
		Template *pool.Template
		Changes  ownership.TagChanges
	}
	// PruneTemplate deletes versions, unless a fresh read of the group or nodegroup shows one in use.
	PruneTemplate struct {
		Template  *pool.Template
		Versions  []int64
		Group     *autoscaling.Group
		Nodegroup *eks.Nodegroup
		Bucket    *Bucket
	}
	// DeleteTemplate deletes a template and its bootstrap data.
	DeleteTemplate struct {
		Template *pool.Template
		Bucket   *Bucket
	}
	// StoreBootstrapData puts an object in the cluster's bucket.
	StoreBootstrapData struct {
		Folder objectstore.Folder
		Hash   string
		Data   []byte
	}
)

// Content is a version's content. With Pointer, the executor makes its user data, since signing a URL needs credentials.
type Content struct {
	launchtemplate.Content
	Pointer *Pointer
}

// Pointer describes an Ignition configuration that only fetches the real one.
type Pointer struct {
	Folder   objectstore.Folder
	Ignition v1beta2.Ignition
	// Validity is zero unless the URL is presigned.
	Validity time.Duration
}

// Bucket is where a template's bootstrap data may be.
type Bucket struct {
	Name       string
	BestEffort bool
}

// The operations on Auto Scaling groups.
type (
	// CreateGroup makes a group.
	CreateGroup struct {
		Group autoscaling.Group
		Hooks []autoscaling.Hook
	}
	// ResizeGroup sets the bounds and the size. With Confirm, a fresh read must still show the group as it was.
	ResizeGroup struct {
		Group   *autoscaling.Group
		Size    autoscaling.Size
		Confirm bool
		// Ends must be granted for a size below the number of instances.
		Ends gate.Batch
	}
	// LaunchNodes adds instances in one subnet. Repeat says that the same request may have been sent before.
	LaunchNodes struct {
		Group   *autoscaling.Group
		Request autoscaling.LaunchRequest
		Repeat  bool
	}
	// ConfigureGroup sets subnets, template and settings.
	ConfigureGroup struct {
		Group  *autoscaling.Group
		Config autoscaling.Config
		// Move must be granted for other subnets, and SpotChange for a share of Spot that replaces instances.
		Move, SpotChange gate.Batch
	}
	// TagGroup changes tags. With Propagate, new instances get them.
	TagGroup struct {
		Group     *autoscaling.Group
		Changes   ownership.TagChanges
		Propagate bool
	}
	// SuspendProcesses suspends those named, and resumes the rest.
	SuspendProcesses struct {
		Group     *autoscaling.Group
		Processes *v1beta2.SuspendProcesses
	}
	// SetHooks brings hooks from Have to Want, and deletes only those in Managed.
	SetHooks struct {
		Group      string
		Have, Want []autoscaling.Hook
		Managed    []string
	}
	// DeleteGroup deletes a group. Unless Ends is granted, a fresh read must show it empty.
	DeleteGroup struct {
		Group *autoscaling.Group
		Ends  gate.Batch
	}
)

// The operations on single nodes.
type (
	// CordonNode marks a Node as being drained, and takes it out of load balancers. A fresh read must show all instances of the Groups in service still.
	CordonNode struct {
		Node   gate.Admitted
		Groups []*autoscaling.Group
	}
	// MarkNode sets Berth's marks on a Node, and takes off those that are not given.
	MarkNode struct {
		Node  string
		Marks pool.NodeMarks
	}
	// UncordonNode undoes CordonNode.
	UncordonNode struct{ Node string }
	// EvictPods asks once for the eviction of each pod on a Node.
	EvictPods struct{ Node gate.Admitted }
	// TerminateInstance ends an instance. With Shrink the group, which must have Size then, gets smaller.
	TerminateInstance struct {
		Group *autoscaling.Group
		// Others are the pool's other groups, whose instances a fresh read must show in service still.
		Others []*autoscaling.Group
		Node   gate.Admitted
		Shrink bool
		Size   int32
		// Unjoined has the executor confirm that the instance has no Node.
		Unjoined bool
	}
	// CompleteHook lets an instance that DrainHook holds go.
	CompleteHook struct {
		Node     gate.Admitted
		Unjoined bool
	}
	// ExtendHook keeps DrainHook from timing out.
	ExtendHook struct{ Group, InstanceID string }
)

// UpdateSlot names one of the status's records of an update.
type UpdateSlot int

// The slots.
const (
	ConfigUpdate UpdateSlot = iota
	VersionUpdate
	SuccessorUpdate
)

// In returns the slot's record.
func (s UpdateSlot) In(updates *v1beta2.NodegroupUpdates) *v1beta2.NodegroupUpdate {
	return [...]*v1beta2.NodegroupUpdate{&updates.Config, &updates.Version, &updates.Successor}[s]
}

// The operations on nodegroups and their roles.
type (
	// CreateNodegroup makes a nodegroup.
	CreateNodegroup struct{ Nodegroup *eks.Nodegroup }
	// ConfigureNodegroup starts an update that keeps the nodes.
	ConfigureNodegroup struct {
		Nodegroup *eks.Nodegroup
		Config    eks.Config
		// BoundsOnly leaves the desired size to an autoscaler.
		BoundsOnly bool
		Slot       UpdateSlot
	}
	// UpgradeNodegroup starts an update that replaces them.
	UpgradeNodegroup struct {
		Nodegroup *eks.Nodegroup
		Release   eks.Release
		Ends      gate.Batch
		// Force has EKS end nodes whatever the budgets say. Target is what the status records of the attempt.
		Force  bool
		Target string
	}
	// TagNodegroup changes tags.
	TagNodegroup struct {
		Nodegroup *eks.Nodegroup
		Changes   ownership.TagChanges
	}
	// DeleteNodegroup deletes a nodegroup. A fresh read must show that the Drained groups have not grown.
	DeleteNodegroup struct {
		Nodegroup *eks.Nodegroup
		Drained   []*autoscaling.Group
		Ends      gate.Batch
	}
	// CreateRole makes a node role.
	CreateRole struct{ Role noderole.Role }
	// SetRolePolicies brings a role's policies from Have to Want.
	SetRolePolicies struct {
		Role       string
		Have, Want []string
	}
	// DeleteRole deletes a role, if a fresh read shows the same owner.
	DeleteRole struct{ Role noderole.Role }
)

func (CreateTemplate) IsOperation()     {}
func (AddTemplateVersion) IsOperation() {}
func (TagTemplate) IsOperation()        {}
func (PruneTemplate) IsOperation()      {}
func (DeleteTemplate) IsOperation()     {}
func (StoreBootstrapData) IsOperation() {}
func (CreateGroup) IsOperation()        {}
func (ResizeGroup) IsOperation()        {}
func (LaunchNodes) IsOperation()        {}
func (ConfigureGroup) IsOperation()     {}
func (TagGroup) IsOperation()           {}
func (SuspendProcesses) IsOperation()   {}
func (SetHooks) IsOperation()           {}
func (DeleteGroup) IsOperation()        {}
func (CordonNode) IsOperation()         {}
func (UncordonNode) IsOperation()       {}
func (EvictPods) IsOperation()          {}
func (TerminateInstance) IsOperation()  {}
func (CompleteHook) IsOperation()       {}
func (ExtendHook) IsOperation()         {}
func (CreateNodegroup) IsOperation()    {}
func (ConfigureNodegroup) IsOperation() {}
func (UpgradeNodegroup) IsOperation()   {}
func (TagNodegroup) IsOperation()       {}
func (DeleteNodegroup) IsOperation()    {}
func (CreateRole) IsOperation()         {}
func (SetRolePolicies) IsOperation()    {}
func (DeleteRole) IsOperation()         {}

func (MarkNode) IsOperation()      {}
func (SyncMachines) IsOperation()  {}
func (DeleteMachine) IsOperation() {}
