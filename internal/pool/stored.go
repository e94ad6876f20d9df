package pool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/notices"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// The annotations that hold the StoredState.
const (
	tagsAnnotation      = "sigs.k8s.io/cluster-api-provider-aws-last-applied-tags"
	hooksAnnotation     = "berth.cluster.x-k8s.io/lifecycle-hooks"
	nodegroupAnnotation = "berth.cluster.x-k8s.io/nodegroup"
	appliedAnnotation   = "berth.cluster.x-k8s.io/applied"
	rolloutAnnotation   = "berth.cluster.x-k8s.io/replacements"
	turnAnnotation      = "berth.cluster.x-k8s.io/turn"
	imageAnnotation     = "berth.cluster.x-k8s.io/image"
	// HomeAnnotation is the one that a user removes to abandon a pool's resources.
	HomeAnnotation = "berth.cluster.x-k8s.io/home"
)

// StoredKeys returns the annotations that hold the StoredState.
func StoredKeys() []string {
	return []string{tagsAnnotation, hooksAnnotation, nodegroupAnnotation, appliedAnnotation, rolloutAnnotation, turnAnnotation, imageAnnotation, HomeAnnotation}
}

// StoredState is what Berth keeps in a pool's annotations, which outlast its status.
// It is stored before the actions of the same plan are executed.
type StoredState struct {
	// Tags and Hooks are the pool's to remove. An entry is written before the thing exists, and dropped after it is gone.
	Tags  map[string]string
	Hooks []string
	// Nodegroup is the first of the nodegroup's two names. It keeps it in sight when eksNodegroupName is edited.
	Nodegroup string
	Home      Home
	Turn      Turn
	Applied   Applied
	Rollout   Rollout
	Image     ImageTrack
}

// Home is where a pool's resources are.
type Home struct {
	Cluster    string `json:"cluster,omitempty"`
	EKSCluster string `json:"eksCluster,omitempty"`
	Region     string `json:"region,omitempty"`
	Account    string `json:"account,omitempty"`
}

// Turn marks a pool that is replacing nodes for a change that nobody asked for.
type Turn string

// The states of a turn.
const (
	TurnRolling Turn = "rolling"
	TurnFailed  Turn = "failed"
)

// Applied records which requests gave the pool what it runs with. That tells an edit, which is
// acted on at once, from a change in AWS, which has to last. Each step of a decision keeps one part.
type Applied struct {
	TemplateState
	SubnetState
	ReasonState
	BackendState
	// Machines says that the pool may have some.
	Machines bool `json:"machines,omitempty"`
	// AutoscalerTags holds the keys of those that are the pool's to remove.
	AutoscalerTags []string `json:"autoscalerTags,omitempty"`
	// Surge is of format 2, and becomes a Rollout.
	Surge Surge `json:"surge,omitzero"`
}

// LeftOut returns the pool's subnets that its group may lack for a time.
func (a *Applied) LeftOut() []string { return slices.Concat(a.FullSubnets, a.NarrowedFrom) }

// TemplateState is what gave the launch template its content.
type TemplateState struct {
	Image          AppliedImage          `json:"image,omitzero"`
	SecurityGroups AppliedSecurityGroups `json:"securityGroups,omitzero"`
	// KeptTemplate digests the request that differed from CAPA's template at adoption.
	KeptTemplate string `json:"keptTemplate,omitempty"`
}

// SubnetState is what gave the pool its subnets.
type SubnetState struct {
	Subnets *SubnetRequest `json:"subnets,omitempty"`
	// FactsComplete says that the pool was once placed with no check skipped.
	FactsComplete bool                     `json:"factsComplete,omitempty"`
	HeldBack      *v1beta2.HeldBackSubnets `json:"heldBack,omitempty"`
	// FullSubnets are the pool's, and may be left out of its group for want of addresses.
	FullSubnets []string `json:"fullSubnets,omitempty"`
	// LooseReservation is the capacity reservation that the pool had, in several zones, when Berth first saw it run.
	LooseReservation string `json:"looseReservation,omitempty"`
}

// ReasonState is how far the nodes have been checked.
type ReasonState struct {
	// CheckedSubnets digests the group's subnets as they were when every instance was seen in one.
	CheckedSubnets string `json:"checkedSubnets,omitempty"`
	// Moving says that Berth removed subnets, and is to replace the nodes in them.
	Moving bool `json:"moving,omitempty"`
	// Restart is the last restart that was completed.
	Restart string `json:"restart,omitempty"`
	// ScheduledEnds and SpotNotices are the nodes' own, as last read. They hold while a read fails.
	ScheduledEnds notices.ByInstance `json:"scheduledEnds,omitempty"`
	SpotNotices   notices.ByInstance `json:"spotNotices,omitempty"`
	// GivenUp bounds the replacement of instances that never join.
	GivenUp GivenUp `json:"givenUp,omitzero"`
}

// GivenUp holds the instances that are replaced for having no Node, since a node last joined.
type GivenUp struct {
	IDs []string `json:"ids,omitempty"`
	// Last is when the last of them was given up, and Config digests what they were launched with.
	Last   time.Time `json:"last,omitzero"`
	Config string    `json:"config,omitempty"`
}

// BackendState is what only one kind of pool keeps.
type BackendState struct {
	// Refresh is of format 2: the group's rollout tag, and the id of the refresh that served it. AWS forgets that after six weeks.
	Refresh string `json:"refresh,omitempty"`
	// NarrowedFrom are the pool's subnets while its group is narrowed to one zone for a launch.
	NarrowedFrom []string `json:"narrowedFrom,omitempty"`
	// Predecessor is set while a nodegroup has a successor, for which Subnets then speaks.
	Predecessor Predecessor `json:"predecessor,omitzero"`
	// AskedVersion is the Kubernetes version that the MachinePool last asked for and that was not behind the nodegroup's.
	AskedVersion string `json:"askedVersion,omitempty"`
	// Upgrade is the cause of the one that EKS was last asked for, until that is over.
	Upgrade Cause `json:"upgrade,omitzero"`
	// SuspendedRebalance says that Berth suspended AZRebalance in a nodegroup's group, and is to resume it.
	SuspendedRebalance bool `json:"suspendedRebalance,omitempty"`
	// TemplateID is the pool's own template that its nodegroup was seen on, or that was made for its successor.
	TemplateID string `json:"templateID,omitempty"`
	// DormantHooks digests each hook that an adopted nodegroup had in its spec.
	DormantHooks []string `json:"dormantHooks,omitempty"`
	// RoleMadeFor is the pool for which Berth made the node role, if this one shares it.
	RoleMadeFor string `json:"roleMadeFor,omitempty"`
	// Roles names the node roles that the pool has had made or has moved between, until the unused ones are deleted.
	Roles []string `json:"roles,omitempty"`
}

// Predecessor is a nodegroup that is being replaced, and the request that placed it.
type Predecessor struct {
	Name    string         `json:"name"`
	Subnets *SubnetRequest `json:"subnets"`
	// MinSize and MaxSize were its own. They stand for any that the pool leaves open.
	MinSize int32 `json:"minSize,omitempty"`
	MaxSize int32 `json:"maxSize,omitempty"`
	// Gradual is false for a move of format 2, whose successor began at the pool's full size.
	Gradual bool `json:"gradual,omitempty"`
	// Returning says that the move is undone, so that the nodes go back to it.
	Returning bool `json:"returning,omitempty"`
	// SuccessorFailsPods says that failing pods have stopped the way on, and NoWayBack that the way back for a further edit has failed.
	SuccessorFailsPods bool `json:"successorFailsPods,omitempty"`
	NoWayBack          bool `json:"noWayBack,omitempty"`
}

// Restores says that a replacement takes back a node that was only on trial, and so sets no standard for its successor.
func (n *StoredState) Restores(r Replacement) bool {
	move := n.Applied.Predecessor
	return r.Undone || move.Returning && move.SuccessorFailsPods
}

// AppliedImage is an image and a digest of the request that gave it.
type AppliedImage struct {
	Request string `json:"request"`
	ID      string `json:"id"`
	// Driver is the one that a lookup of EKS's image went by. It is empty for a pool that keeps an image without the one it needs.
	Driver Driver `json:"driver,omitempty"`
}

// AppliedSecurityGroups holds all of a pool's groups, those of them that are
// the cluster's, and a digest of the request that gave the rest.
type AppliedSecurityGroups struct {
	Request string   `json:"request"`
	IDs     []string `json:"ids,omitempty"`
	Cluster []string `json:"cluster,omitempty"`
}

// SubnetRequest is the part of a placement request that users write.
type SubnetRequest struct {
	SubnetIDs        []string             `json:"ids,omitempty"`
	Filters          []placement.Filter   `json:"filters,omitempty"`
	Zones            []string             `json:"zones,omitempty"`
	FailureDomains   []string             `json:"failureDomains,omitempty"`
	Type             placement.SubnetType `json:"type,omitempty"`
	ExcludeZones     []string             `json:"excludeZones,omitempty"`
	InstanceTypes    []string             `json:"instanceTypes,omitempty"`
	Reservation      string               `json:"reservation,omitempty"`
	PublicIP         *bool                `json:"publicIP,omitempty"`
	MinFreeAddresses int                  `json:"minFreeAddresses,omitempty"`
	OnePerZone       bool                 `json:"onePerZone,omitempty"`
	MaxZones         int                  `json:"maxZones,omitempty"`
	Extra            []placement.Selector `json:"extra,omitempty"`
	PlacementGroup   string               `json:"placementGroup,omitempty"`
	// ReportOnly marks a nodegroup that was not allowed to move.
	ReportOnly bool `json:"reportOnly,omitempty"`
}

// Surge is how much of a group's desired size Berth added for a rollout.
type Surge struct {
	Nodes int32 `json:"nodes,omitempty"`
	// While AWS may not show the last change yet, SizeBefore is the desired size that had NodesBefore.
	SizeBefore  *int32 `json:"sizeBefore,omitempty"`
	NodesBefore int32  `json:"nodesBefore,omitempty"`
}

// In returns the surge that a desired size includes.
func (s Surge) In(size int32) int32 {
	if s.SizeBefore == nil {
		return min(s.Nodes, size)
	}
	return min(max(s.NodesBefore+size-*s.SizeBefore, min(s.NodesBefore, s.Nodes)), max(s.NodesBefore, s.Nodes), size)
}

// StoredIn reads a pool's annotations. One that does not parse counts as absent, which claims nothing and hurries nothing.
func StoredIn(annotations map[string]string) StoredState {
	return StoredState{
		Tags: decode[map[string]string](annotations[tagsAnnotation]), Hooks: strings.Fields(annotations[hooksAnnotation]),
		Nodegroup: annotations[nodegroupAnnotation], Turn: TurnIn(annotations),
		Home: decode[Home](annotations[HomeAnnotation]), Applied: decode[Applied](annotations[appliedAnnotation]),
		Rollout: decode[Rollout](annotations[rolloutAnnotation]), Image: ImageTrackIn(annotations),
	}
}

// ImageTrackIn reads one part, for a look at many pools.
func ImageTrackIn(annotations map[string]string) ImageTrack {
	return decode[ImageTrack](annotations[imageAnnotation])
}

// TurnIn is like ImageTrackIn.
func TurnIn(annotations map[string]string) Turn { return Turn(annotations[turnAnnotation]) }

// Store writes the notes into annotations.
func (n *StoredState) Store(annotations map[string]string) {
	if !maps.Equal(n.Tags, decode[map[string]string](annotations[tagsAnnotation])) {
		tags := map[string]string{}
		maps.Copy(tags, n.Tags)
		annotations[tagsAnnotation] = encode(tags)
	}
	for key, value := range map[string]string{
		hooksAnnotation: strings.Join(slices.Compact(slices.Sorted(slices.Values(n.Hooks))), " "), nodegroupAnnotation: n.Nodegroup,
		turnAnnotation: string(n.Turn), HomeAnnotation: encode(n.Home), appliedAnnotation: encode(n.Applied),
		rolloutAnnotation: encode(n.Rollout), imageAnnotation: encode(n.Image),
	} {
		annotations[key] = value
		if value == "" || value == "{}" {
			delete(annotations, key)
		}
	}
}

func decode[T any](text string) T {
	var value, none T
	if text == "" || json.Unmarshal([]byte(text), &value) != nil {
		return none
	}
	return value
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // Plain values always encode.
	return string(text)
}
