package translate

import (
	"slices"
	"strings"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// The bounds that the CRDs put on a status.
const (
	mostExamples = 5
	mostHeldBack = 200
)

// Status is the form in which a decision is stored. It holds no count of free
// addresses, so it changes only when the decision does.
func Status(request placement.Request, decision placement.Decision) *infrav1.PlacementStatus {
	status := &infrav1.PlacementStatus{
		Strategy: string(decision.Strategy), Zones: strings.Join(decision.Zones(), ","),
		SubnetType: SubnetType(decision), Rejected: summarize(decision.Rejected), HeldBack: heldBack(request, decision),
	}
	for _, subnet := range decision.Subnets {
		status.Subnets = append(status.Subnets, infrav1.PlacedSubnet{ID: subnet.ID, Zone: subnet.Zone, Type: string(subnet.Type)})
	}
	for _, warning := range decision.Warnings {
		status.Warnings = append(status.Warnings, infrav1.PlacementWarning{Reason: string(warning.Reason), Message: warning.Message})
	}
	return status
}

// SubnetType is public, private or mixed after the chosen subnets, or "" if no type is known.
func SubnetType(decision placement.Decision) string {
	var found placement.SubnetType
	for _, subnet := range decision.Subnets {
		switch {
		case found == "":
			found = subnet.Type
		case subnet.Type != "" && subnet.Type != found:
			return "mixed"
		}
	}
	return string(found)
}

func summarize(rejections []placement.Rejection) []infrav1.RejectedSubnets {
	var groups []infrav1.RejectedSubnets
	for _, rejection := range rejections {
		at := slices.IndexFunc(groups, func(g infrav1.RejectedSubnets) bool { return g.Reason == string(rejection.Reason) })
		if at < 0 {
			at, groups = len(groups), append(groups, infrav1.RejectedSubnets{Reason: string(rejection.Reason)})
		}
		group := &groups[at]
		if group.Count++; group.Count <= mostExamples {
			group.Examples = append(group.Examples, rejection.SubnetID)
		}
	}
	slices.SortFunc(groups, func(a, b infrav1.RejectedSubnets) int { return strings.Compare(a.Reason, b.Reason) })
	return groups
}

// heldBack keeps the earlier list through a failure, which moves nothing and so decides nothing.
func heldBack(request placement.Request, decision placement.Decision) *infrav1.HeldBackSubnets {
	var ids []string
	if decision.Failure != nil {
		ids = request.HeldBack
	} else {
		for _, rejection := range decision.Rejected {
			if rejection.Reason == placement.TooFewAddresses {
				ids = append(ids, rejection.SubnetID)
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	floor := int32(request.MinFreeAddresses)
	return &infrav1.HeldBackSubnets{MinFreeAddresses: floor, SubnetIDs: slices.Clone(ids[:min(len(ids), mostHeldBack)])}
}
