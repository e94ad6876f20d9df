package ownership

import (
	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
)

// HoldTag marks an adopted group that keeps the subnets it came with. It lives
// in AWS so that it outlasts the pool's status.
const HoldTag = "berth.cluster.x-k8s.io/held"

// HoldValue digests the fields whose edit lets an adopted group move.
func HoldValue(pool *v1beta2.AWSMachinePool, failureDomains []string) string {
	return digest.Of(struct {
		Request        v1beta2.SubnetRequest `json:"request"`
		FailureDomains []string              `json:"failureDomains,omitempty"`
	}{pool.Spec.SubnetRequest, failureDomains})
}

// Held says whether a pool's group, adopted or yet to be, keeps its subnets.
func Held(pool *v1beta2.AWSMachinePool, failureDomains []string, groupTags map[string]string) bool {
	if pool.Annotations[v1beta2.ApprovePlacementAnnotation] == "true" {
		return false
	}
	_, adopted := groupTags[OwnerTag]
	return !adopted || groupTags[HoldTag] == HoldValue(pool, failureDomains)
}
