package pool

import (
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// Rollout is Berth's record of the nodes that it is replacing or ending in one group. It is empty while the pool is at rest.
// Each entry is stored before the call that it describes is made.
type Rollout struct {
	Group string `json:"group,omitempty"`
	// PoolSize is the number of nodes that the user or the autoscaler asks for, and PoolMax the bound. Neither includes a surge.
	PoolSize int32 `json:"poolSize,omitempty"`
	PoolMax  int32 `json:"poolMax,omitempty"`
	// GroupSize is the desired size that the group has, unless someone else has changed it.
	GroupSize int32 `json:"groupSize,omitempty"`
	// SizeBefore is the desired size that it had before a resize which has not been seen yet.
	SizeBefore *int32 `json:"sizeBefore,omitempty"`

	Replacements []Replacement `json:"replacements,omitempty"`
	Terminations []Termination `json:"terminations,omitempty"`

	// Began is when the first successor was asked for.
	Began time.Time `json:"began,omitzero"`
	// Target digests what successors are to be. It is empty if the group only shrinks.
	Target string `json:"target,omitempty"`
	// TargetSince is when the first replacement began for it, or zero.
	TargetSince time.Time `json:"targetSince,omitzero"`
	// Doubts counts the successors since then that were out of date, and were taken for launches from before.
	Doubts   int      `json:"doubts,omitempty"`
	Launches Launches `json:"launches,omitzero"`
	// Zone is that of the old node that was chosen last.
	Zone string `json:"zone,omitempty"`
	// Proven says that the first replacement with this target did no harm, and PodsFailed that moved pods have failed at some time.
	Proven     bool `json:"proven,omitempty"`
	PodsFailed bool `json:"podsFailed,omitempty"`
	// Moved holds the workloads whose pods were moved for it.
	Moved []MovedWorkload `json:"moved,omitempty"`
	// SetAside holds the old nodes whose drain was stuck, and that therefore go last.
	SetAside []string `json:"setAside,omitempty"`
	// Unneeded holds the successors that came up in a zone where they can take over from no node.
	Unneeded []string `json:"unneeded,omitempty"`
	// CountedOut holds the marked nodes for which the MachinePool's replicas have been lowered.
	CountedOut []string `json:"countedOut,omitempty"`
	// OutgoingFull says that the nodegroup which a move leaves has failed to launch, and gets no more of a scale-out.
	OutgoingFull bool `json:"outgoingFull,omitempty"`
	// Setbacks counts the successors in a row that others removed. None is launched before RetryAt.
	Setbacks int       `json:"setbacks,omitempty"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// Open says that the record is in use.
func (r *Rollout) Open() bool { return r.Group != "" }

// Clone returns a record that may be changed.
func (r Rollout) Clone() Rollout {
	r.Replacements, r.Terminations = slices.Clone(r.Replacements), slices.Clone(r.Terminations)
	r.Moved, r.SetAside, r.Unneeded = slices.Clone(r.Moved), slices.Clone(r.SetAside), slices.Clone(r.Unneeded)
	r.CountedOut = slices.Clone(r.CountedOut)
	return r
}

// Replacement pairs an old node with its successor. It lasts until the one is gone and the other is usable.
type Replacement struct {
	// Old and Successor are instance ids. Successor is empty until that instance shows.
	Old       string `json:"old"`
	Successor string `json:"successor,omitempty"`
	// Surge says that the group is one larger until the old node ends. Without it, the old node ends first.
	Surge bool `json:"surge,omitempty"`
	// Subnet is set if Berth launches the successor there itself, for the present target. Token is that call's, until AWS has answered.
	Subnet string `json:"subnet,omitempty"`
	Token  string `json:"token,omitempty"`
	// Rejected says that an autoscaler lowered the MachinePool's replicas for a node that was beyond them.
	Rejected bool `json:"rejected,omitempty"`
	// Undone says that the edit was taken back: Old was launched as a successor, and Successor is the node that stays after all.
	Undone bool `json:"undone,omitempty"`
	// Postponed says that the old node is gone, and the group is one smaller until RetryAt.
	Postponed bool `json:"postponed,omitempty"`
}

// MovedWorkload had a pod on a node that Berth took.
type MovedWorkload struct {
	Name string `json:"name"`
	// FailedBefore counts its pods that had failed before that.
	FailedBefore int `json:"failedBefore,omitempty"`
	// Failure describes a pod that has failed since. It stays until the workload runs on a new node, or is gone.
	Failure string `json:"failure,omitempty"`
	// Retry is the pool's retry annotation at the time of the failure. Another ends the failure.
	Retry string `json:"retry,omitempty"`
	// GivenBackAmong is set if the pod fitted nowhere, and got its old node back. It counts the pool's nodes then, and only more of them end the failure.
	GivenBackAmong int `json:"givenBackAmong,omitempty"`
}

// Termination is a call that ends an instance. It is kept until no lagging read can show the instance in service.
type Termination struct {
	InstanceID string `json:"id"`
	Shrinks    bool   `json:"shrinks,omitempty"`
	// Seen says that a read has shown its effect, and GroupSize allows for it.
	Seen bool `json:"seen,omitempty"`
	// Entry is for the pool's history, once a read shows the end.
	Entry *v1beta2.EndedNode `json:"entry,omitempty"`
}

// RolloutTag holds a GroupConfig on the group.
const RolloutTag = "berth.cluster.x-k8s.io/rollout"

// GroupConfig says what a group's instances run.
type GroupConfig struct {
	// Settled is the configuration that all instances last had. It speaks for
	// those whose version or template no longer exists.
	Settled string
	// In formats 1 and 2, RefreshTarget is the configuration that an instance refresh of Berth's
	// was to reach. Refreshes newer than the one named in RefreshAfter serve it.
	RefreshTarget, RefreshAfter string
}

// SettledTag returns the value of RolloutTag for a group whose instances have that configuration.
func SettledTag(config string) string { return "settled=" + config }

// GroupConfigIn reads a group's tags.
func GroupConfigIn(tags map[string]string) GroupConfig {
	values := map[string]string{}
	for field := range strings.FieldsSeq(tags[RolloutTag]) {
		key, value, _ := strings.Cut(field, "=")
		values[key] = value
	}
	return GroupConfig{values["settled"], values["target"], values["after"]}
}

// ReplacedBySpotChange counts the instances that Auto Scaling replaces to reach another share of Spot.
func ReplacedBySpotChange(group *autoscaling.Group, next *autoscaling.Mix) int {
	if next == nil {
		return 0
	}
	size := min(int(group.Desired), len(group.Instances))
	onDemand := func(mix *autoscaling.Mix) int {
		share := ptr.Deref(mix, autoscaling.Mix{OnDemandPercentage: 100})
		base := min(int(share.OnDemandBase), size)
		return base + ((size-base)*int(share.OnDemandPercentage)+99)/100
	}
	difference := onDemand(group.Mix) - onDemand(next)
	return max(difference, -difference)
}
