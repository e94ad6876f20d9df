// Package spread assigns control-plane machines to failure domains.
package spread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/internal/cli/impossible"
)

// MostReplicas is far above any control plane's size.
const MostReplicas = 1000

// Request describes a control plane.
type Request struct {
	Replicas int
	Zones    []string
	// Existing holds each present machine's zone by index, or "" where there is no machine.
	Existing []string
	// ControlPlaneZones, if any, are the only ones that machines may use. They override OmitZone.
	ControlPlaneZones []string
	// OmitZone leaves the machines' zones to the cloud.
	OmitZone bool
}

// Result is a public format.
type Result struct {
	Machines       []Machine       `json:"machines"`
	FailureDomains []FailureDomain `json:"failureDomains"`
	Warnings       []string        `json:"-"`
}

// Machine is one machine's place. Moved says that it exists in another zone.
type Machine struct {
	Index int    `json:"index"`
	Zone  string `json:"zone"`
	Moved bool   `json:"moved"`
}

// FailureDomain is a zone. Workers may use it whatever ControlPlane says.
type FailureDomain struct {
	Name         string `json:"name"`
	ControlPlane bool   `json:"controlPlane"`
}

// Spread places the machines.
func Spread(request Request) (Result, error) {
	zones := sortedSet(request.Zones)
	eligible := sortedSet(request.ControlPlaneZones)
	omitted := request.OmitZone && len(eligible) == 0
	unlisted := slices.IndexFunc(eligible, func(zone string) bool { return !slices.Contains(zones, zone) })
	switch {
	case request.Replicas < 1 || request.Replicas > MostReplicas:
		return Result{}, fmt.Errorf("replicas must be from 1 to %d", MostReplicas)
	case len(zones) == 0 && !omitted:
		return Result{}, impossible.Errorf("there is no zone to spread over")
	case unlisted >= 0:
		return Result{}, fmt.Errorf("the control-plane zone %s is not among the zones %s", eligible[unlisted], strings.Join(zones, ", "))
	case len(eligible) == 0 && !omitted:
		eligible = zones
	}

	result := Result{Machines: make([]Machine, request.Replicas), FailureDomains: make([]FailureDomain, len(zones))}
	for i, zone := range zones {
		result.FailureDomains[i] = FailureDomain{Name: zone, ControlPlane: slices.Contains(eligible, zone)}
	}
	existing := make([]string, request.Replicas)
	if copy(existing, request.Existing) < len(request.Existing) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the machines from index %d on are surplus, and are left out", request.Replicas))
	}
	for i := range result.Machines {
		result.Machines[i].Index = i
	}
	if omitted {
		result.Warnings = append(result.Warnings, "CAPA puts all control-plane machines that have no zone in one subnet, so one zone's loss takes them all")
		return result, nil
	}
	counts := map[string]int{}
	for i, zone := range assign(existing, eligible) {
		result.Machines[i].Zone, result.Machines[i].Moved = zone, existing[i] != "" && existing[i] != zone
		// Half of the machines is enough to take the majority from the rest.
		if counts[zone]++; request.Replicas > 1 && counts[zone] == (request.Replicas+1)/2 {
			result.Warnings = append(result.Warnings, "the loss of "+zone+" would cost the control plane its quorum")
		}
	}
	return result, nil
}

// assign deals out one slot for each machine, round-robin. Machines that stay
// trade slots to get one in their own zone, and the rest take what they then hold.
// The slots are those of OpenShift's control-plane-machine-set operator.
func assign(existing, zones []string) []string {
	inUse := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return !slices.Contains(existing, zone) })
	unused := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return slices.Contains(existing, zone) })
	order := slices.Concat(inUse, unused)
	slots := make([]string, len(existing))
	for i := range slots {
		slots[i] = order[i%len(order)]
	}

	share := (len(existing) + len(zones) - 1) / len(zones)
	assigned, staying := make([]string, len(existing)), map[string]int{}
	for i, zone := range existing {
		if !slices.Contains(zones, zone) || staying[zone] == share {
			continue
		}
		assigned[i] = zone
		staying[zone]++
		if own := slices.Index(slots, zone); own >= 0 {
			slots[own], slots[i] = slots[i], ""
		}
	}
	for i := range assigned {
		if assigned[i] == "" {
			assigned[i] = slots[i]
		}
	}
	return assigned
}

func sortedSet(items []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(items))), func(item string) bool { return item == "" })
}
