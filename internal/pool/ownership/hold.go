package ownership

import (
	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
)

// HoldTag marks an adopted group that keeps the subnets it came with. It lives
// in AWS so that it outlasts the pool's status.
const HoldTag = "berth.cluster.x-k8s.io/held"

// HoldValue digests the fields whose edit lets an adopted group move.
func HoldValue(spec *v1beta2.AWSMachinePoolSpec, failureDomains []string) string {
	return digest.Of(struct {
		Request        v1beta2.SubnetRequest `json:"request"`
		FailureDomains []string              `json:"failureDomains,omitempty"`
	}{spec.SubnetRequest, failureDomains})
}

// Held says whether a pool's group, adopted or yet to be, keeps its subnets unless the move is approved.
func Held(spec *v1beta2.AWSMachinePoolSpec, failureDomains []string, groupTags map[string]string) bool {
	_, adopted := groupTags[OwnerTag]
	return !adopted || groupTags[HoldTag] == HoldValue(spec, failureDomains)
}
