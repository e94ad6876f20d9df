package controllers

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// placed is the engine's answer. If err is set, nothing may be created or moved.
type placed struct {
	err error
	placement.Decision
	// subnetIDs is sorted.
	subnetIDs []string
	network   *placement.Network
}

// place asks the engine, and reports its answer. current lists the subnets that the pool runs in.
func (p *pass) place(ctx context.Context, pool translate.Pool, current []string, settings *v1beta2.AWSLaunchTemplate) placed {
	pool.Request.Current = current
	facts := translate.Facts(&p.infra.ClusterSpec)
	known, err := p.aws.Network(ctx, facts, pool.Request)
	if err != nil {
		// A condition Placed without a placement would pass for a pruned pool.
		if p.status.Placement == nil {
			p.status.Placement = &v1beta2.PlacementStatus{}
		}
		p.report(v1beta2.PlacedCondition, err)
		return placed{err: err}
	}
	result := placed{Decision: placement.Place(known, pool.Request), network: known}
	result.subnetIDs = slices.Sorted(slices.Values(result.SubnetIDs()))
	earlier := p.status.Placement
	p.status.Placement = translate.Status(pool.Request, result.Decision)

	if failure := result.Failure; failure != nil {
		result.err = blocked(failure.Reason, "%s", failure.Message)
		if pool.Request.MinFreeAddresses > 0 {
			// A change of free addresses wakes nobody.
			p.returnIn(p.PollInterval)
		}
	} else if result.err = checkEnclaves(settings, result.Subnets); result.err == nil {
		p.setCondition(v1beta2.PlacedCondition, metav1.ConditionTrue, v1beta2.PlacedReason, "")
		p.forecast(ctx, pool, facts, result)
	}
	p.report(v1beta2.PlacedCondition, result.err)
	for _, warning := range p.status.Placement.Warnings {
		if earlier == nil || !slices.Contains(earlier.Warnings, warning) {
			p.newWarnings = append(p.newWarnings, warning)
		}
	}
	return result
}

func checkEnclaves(settings *v1beta2.AWSLaunchTemplate, subnets []placement.Subnet) error {
	if settings == nil || settings.EnclaveOptions == nil || settings.EnclaveOptions.Enabled == nil || !*settings.EnclaveOptions.Enabled {
		return nil
	}
	for _, subnet := range subnets {
		if subnet.Edge {
			return blocked(v1beta2.InvalidSpecReason, "Nitro Enclaves do not run in Local Zones, Wavelength Zones or Outposts, such as %s in %s. Leave that zone out, or turn off awsLaunchTemplate.enclaveOptions",
				subnet.ID, subnet.Zone)
		}
	}
	return nil
}

// differsFrom says that the pool is placed, and in other subnets than these, which are sorted.
func (pl placed) differsFrom(subnetIDs []string) bool {
	return pl.err == nil && !slices.Equal(pl.subnetIDs, subnetIDs)
}

// changeFrom describes the difference, as in "add subnet-1 and remove subnet-2".
func (pl placed) changeFrom(subnetIDs []string) string {
	var parts []string
	if added := without(pl.subnetIDs, subnetIDs); len(added) > 0 {
		parts = append(parts, "add "+strings.Join(added, ", "))
	}
	if removed := without(subnetIDs, pl.subnetIDs); len(removed) > 0 {
		parts = append(parts, "remove "+strings.Join(removed, ", "))
	}
	return strings.Join(parts, " and ")
}

// forecast hands the pool's claim on addresses to the metrics.
func (p *pass) forecast(ctx context.Context, pool translate.Pool, facts placement.Facts, result placed) {
	pods := translate.Pods(&p.infra.ClusterSpec, p.infra.isEKS(), result.network)
	var types map[string]network.InstanceType
	if p.infra.isEKS() {
		// Without them the forecast is a lower bound, which is no reason to fail the pool.
		types, _ = p.aws.InstanceTypes(ctx, pool.Request.InstanceTypes)
	}
	claim := pool.Forecast(result.Decision, pods, types)
	claim.Name = p.id.Kind + "/" + p.id.Namespace + "/" + p.id.Name
	p.gauge.claim, p.gauge.freeAddresses = &claim, p.aws.FreeAddresses(facts)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(each string) bool { return slices.Contains(some, each) })
}

func (pl placed) vpcID() string {
	if pl.network == nil {
		return ""
	}
	return pl.network.VPCID()
}
