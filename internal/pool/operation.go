package pool

import (
	"reflect"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/objectstore"
)

// Operation is what an action writes: one of the types below. Each has a case in execute and one in rehearse.
type Operation interface{ operation() }

// Type is the name of the action's operation. `berth plan` prints it, so the names are a public format.
func (a *Action) Type() string { return reflect.TypeOf(a.Operation).Name() }

// The operations on launch templates.
type (
	// CreateTemplate makes a template with its first version.
	CreateTemplate struct {
		Name    string
		Content Content
	}
	// AddTemplateVersion adds a version. With CopyOf, it has that version's settings.
	AddTemplateVersion struct {
		Template *Template
		Content  Content
		Stamp    launchtemplate.Stamp
		CopyOf   int64
	}
	// TagTemplate changes the tags of the template itself.
	TagTemplate struct {
		Template *Template
		Changes  ownership.TagChanges
	}
	// PruneTemplate deletes versions, unless a fresh read of the group or nodegroup shows one in use.
	PruneTemplate struct {
		Template  *Template
		Versions  []int64
		Group     *autoscaling.Group
		Nodegroup *eks.Nodegroup
		Bucket    *Bucket
	}
	// DeleteTemplate deletes a template and its bootstrap data.
	DeleteTemplate struct {
		Template *Template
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
	}
	// ConfigureGroup sets subnets, template and settings.
	ConfigureGroup struct {
		Group  *autoscaling.Group
		Config autoscaling.Config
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
	// BeginRollout tags the group with a Rollout whose After is the newest refresh at that time.
	BeginRollout struct {
		Group   *autoscaling.Group
		Rollout Rollout
	}
	// StartRefresh has Auto Scaling replace every instance.
	StartRefresh struct {
		Group       *autoscaling.Group
		Preferences *v1beta2.RefreshPreferences
	}
	// CancelRefresh stops the running refresh.
	CancelRefresh struct{ Group string }
	// DeleteGroup deletes a group. Unless WithInstances is set, a fresh read must show it empty.
	DeleteGroup struct {
		Group         *autoscaling.Group
		WithInstances bool
	}
)

// The operations on single nodes.
type (
	// CordonNode marks a Node as being drained.
	CordonNode struct{ Node string }
	// UncordonNode undoes CordonNode.
	UncordonNode struct{ Node string }
	// EvictPods asks once for the eviction of each pod on a Node.
	EvictPods struct {
		Node Node
		// Overdue says that a refusal is now worth a warning.
		Overdue bool
	}
	// TerminateInstance ends an instance. With Shrink the group, which must have Size then, gets smaller.
	TerminateInstance struct {
		Group    *autoscaling.Group
		Instance autoscaling.Instance
		Shrink   bool
		Size     int32
		// Unjoined has the executor confirm that the instance has no Node.
		Unjoined bool
	}
	// CompleteHook lets an instance that DrainHook holds go.
	CompleteHook struct {
		Group    string
		Instance autoscaling.Instance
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
		Slot      UpdateSlot
	}
	// UpgradeNodegroup starts an update that replaces them.
	UpgradeNodegroup struct {
		Nodegroup *eks.Nodegroup
		Release   eks.Release
	}
	// TagNodegroup changes tags.
	TagNodegroup struct {
		Nodegroup *eks.Nodegroup
		Changes   ownership.TagChanges
	}
	// DeleteNodegroup deletes a nodegroup. A fresh read must show Staying, if it is set, as it was,
	// and no instance in the Drained groups but those that were drained.
	DeleteNodegroup struct {
		Nodegroup, Staying *eks.Nodegroup
		Drained            []*autoscaling.Group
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

func (CreateTemplate) operation()     {}
func (AddTemplateVersion) operation() {}
func (TagTemplate) operation()        {}
func (PruneTemplate) operation()      {}
func (DeleteTemplate) operation()     {}
func (StoreBootstrapData) operation() {}
func (CreateGroup) operation()        {}
func (ResizeGroup) operation()        {}
func (ConfigureGroup) operation()     {}
func (TagGroup) operation()           {}
func (SuspendProcesses) operation()   {}
func (SetHooks) operation()           {}
func (BeginRollout) operation()       {}
func (StartRefresh) operation()       {}
func (CancelRefresh) operation()      {}
func (DeleteGroup) operation()        {}
func (CordonNode) operation()         {}
func (UncordonNode) operation()       {}
func (EvictPods) operation()          {}
func (TerminateInstance) operation()  {}
func (CompleteHook) operation()       {}
func (ExtendHook) operation()         {}
func (CreateNodegroup) operation()    {}
func (ConfigureNodegroup) operation() {}
func (UpgradeNodegroup) operation()   {}
func (TagNodegroup) operation()       {}
func (DeleteNodegroup) operation()    {}
func (CreateRole) operation()         {}
func (SetRolePolicies) operation()    {}
func (DeleteRole) operation()         {}
