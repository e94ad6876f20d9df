package pool

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// RolloutTag holds a Rollout on the group, so that no restart loses or repeats a refresh.
const RolloutTag = "berth.cluster.x-k8s.io/rollout"

// Rollout is how far a group's instances have come.
type Rollout struct {
	// Settled is the configuration that all instances last had. It speaks for
	// those whose version or template no longer exists.
	Settled string
	// Target is the configuration that a refresh is rolling to, if any. Refreshes newer than the one named in After serve it.
	Target, After string
}

func (r Rollout) String() string {
	if r.Target == "" {
		return "settled=" + r.Settled
	}
	return "settled=" + r.Settled + " target=" + r.Target + " after=" + r.After
}

// RolloutIn reads a group's tags.
func RolloutIn(tags map[string]string) Rollout {
	values := map[string]string{}
	for field := range strings.FieldsSeq(tags[RolloutTag]) {
		key, value, _ := strings.Cut(field, "=")
		values[key] = value
	}
	return Rollout{values["settled"], values["target"], values["after"]}
}

// Respotted counts the instances that Auto Scaling replaces to reach another share of Spot.
func Respotted(group *autoscaling.Group, next *autoscaling.Mix) int {
	size := min(int(group.Desired), len(group.Instances))
	onDemand := func(mix *autoscaling.Mix) int {
		share := ptr.Deref(mix, autoscaling.Mix{OnDemandPercentage: 100})
		base := min(int(share.OnDemandBase), size)
		return base + ((size-base)*int(share.OnDemandPercentage)+99)/100
	}
	if next == nil {
		return 0
	}
	return max(onDemand(group.Mix)-onDemand(next), onDemand(next)-onDemand(group.Mix))
}
