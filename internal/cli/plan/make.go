package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/pool/forecast"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// Input is what a plan is made from.
type Input struct {
	Pools  []manifest.Pool
	Source Source
	// Running has an entry for each pool, nil if it has nothing in AWS. It is nil itself if AWS was not asked.
	Running []*Running
	// WithoutZones are taken to be lost.
	WithoutZones []string
	// PodAddresses, if set, overrides what the clusters say of their CNI.
	PodAddresses forecast.Mode
}

// Make places every pool, and forecasts the addresses that they need together.
func Make(input Input) (*Plan, error) {
	p := &Plan{Pools: make([]Pool, len(input.Pools)), Forecast: []Forecast{}, WithoutZones: input.WithoutZones}
	networks := map[*manifest.Cluster]*Network{}
	unknownZones := slices.Clone(input.WithoutZones)
	var claims []forecast.Pool
	for i := range input.Pools {
		pool := &input.Pools[i]
		n := networks[pool.Cluster]
		if n == nil {
			n = NewNetwork(pool.Cluster, input.Source(pool.Cluster))
			if err := n.checkRegion(pool.Cluster); err != nil {
				return nil, err
			}
			p.Notes = append(p.Notes, n.remarks(pool.Cluster)...)
			n.pods.Mode = cmp.Or(input.PodAddresses, n.pods.Mode)
			networks[pool.Cluster], unknownZones = n, slices.DeleteFunc(unknownZones, n.hasZone)
		}
		var claim forecast.Pool
		if p.Pools[i], claim = input.place(i, n); p.Pools[i].Error == nil {
			claims = append(claims, claim)
		}
	}
	if len(unknownZones) > 0 {
		return nil, fmt.Errorf("no cluster has a zone %q; a zone id needs EC2's zones or subnets", unknownZones[0])
	}
	p.addForecast(claims)
	p.Notes = slices.Compact(slices.Sorted(slices.Values(p.Notes)))
	return p, nil
}

// Translate returns a pool's request and status.
func Translate(pool *manifest.Pool) (translate.Pool, *infrav1.PoolStatus) {
	if pool.Group != nil {
		return translate.MachinePool(pool.Group, pool.MachinePool, pool.Cluster.Cluster), &pool.Group.Status.PoolStatus
	}
	return translate.ManagedMachinePool(pool.Nodegroup, pool.MachinePool, pool.Cluster.Cluster), &pool.Nodegroup.Status.PoolStatus
}

func (input *Input) place(index int, n *Network) (Pool, forecast.Pool) {
	pool := &input.Pools[index]
	translated, status := Translate(pool)
	request, nodes := &translated.Request, int(status.Replicas)
	var running *Running
	switch {
	case input.Running != nil:
		if running, nodes = input.Running[index], 0; running != nil {
			request.Current, nodes = running.SubnetIDs, len(running.Instances)
		}
	case status.Ready && status.Placement != nil:
		// Short of asking AWS, the last decision is the best sign of where the pool runs.
		for _, subnet := range status.Placement.Subnets {
			request.Current = append(request.Current, subnet.ID)
		}
	}
	lost := make([]string, len(input.WithoutZones))
	for i, zone := range input.WithoutZones {
		lost[i] = n.ZoneName(zone)
	}
	if len(lost) > 0 && input.Running == nil {
		if before := placement.Place(n.Network, *request); before.Failure == nil {
			running = supposeRunning(pool, before)
			request.Current = running.SubnetIDs
			if held := translate.Status(*request, before).HeldBack; held != nil {
				request.HeldBack = held.SubnetIDs
			}
		}
	}
	// A zone of another cluster's region would be taken for a mistyped exclusion.
	request.ExcludeZones = slices.Concat(request.ExcludeZones, slices.DeleteFunc(slices.Clone(lost), func(zone string) bool { return !n.hasZone(zone) }))

	decision := placement.Place(n.Network, *request)
	answer := poolOf(pool, decision)
	answer.Warnings = append(answer.Warnings, checkReplicas(pool)...)
	if answer.Error != nil && answer.Error.Reason == placement.NetworkUnknown && GetsDefaultLayout(pool.Cluster) && n.spec.Region == "" {
		answer.Error.Message = fmt.Sprintf("spec.region of %s %s is empty, so its zones are not known; set it", pool.Cluster.InfrastructureKind(), pool.Cluster.InfrastructureName)
	}
	answer.Request, answer.Network = *request, n
	claim := translated.Forecast(decision, n.pods, n.reported.InstanceTypes)
	claim.Name, claim.Scope, claim.Running = answer.Key(), n.Scope, nodes
	if input.Running != nil || len(lost) > 0 {
		answer.Change = compare(pool, n, running, decision, lost)
		claim.Added = answer.Change.Added
	}
	return answer, claim
}

func poolOf(pool *manifest.Pool, decision placement.Decision) Pool {
	answer := Pool{
		Namespace: pool.Namespace, Name: pool.Name, Kind: pool.Kind, Cluster: pool.Cluster.Name, Strategy: decision.Strategy,
		Subnets: make([]Subnet, len(decision.Subnets)), Rejected: make([]Rejection, len(decision.Rejected)),
		Warnings: make([]Finding, len(decision.Warnings)), Error: (*Finding)(decision.Failure),
	}
	for i, subnet := range decision.Subnets {
		answer.Subnets[i] = subnetOf(subnet)
	}
	for i, rejection := range decision.Rejected {
		answer.Rejected[i] = Rejection{ID: rejection.SubnetID, Reason: rejection.Reason, Message: rejection.Message}
	}
	for i, warning := range decision.Warnings {
		answer.Warnings[i] = Finding(warning)
	}
	return answer
}

func subnetOf(subnet placement.Subnet) Subnet {
	return Subnet{ID: subnet.ID, Zone: subnet.Zone, Type: subnet.Type}
}

// CompareSubnets orders subnets by zone and then id.
func CompareSubnets(a, b Subnet) int {
	return cmp.Or(strings.Compare(a.Zone, b.Zone), strings.Compare(a.ID, b.ID))
}

func (p *Plan) addForecast(claims []forecast.Pool) {
	shortfalls := map[string][]Finding{}
	for _, subnet := range forecast.Compute(claims) {
		entry := Forecast{
			ID: subnet.ID, Zone: subnet.Zone, Network: subnet.Scope, Room: subnet.Room, AtMaxSize: subnet.AtMaxSize,
			DuringUpdate: subnet.DuringUpdate, Short: subnet.Short(), LowerBound: subnet.LowerBound, Pools: make([]Share, len(subnet.Pools)),
		}
		var warning Finding
		if entry.Short {
			warning = Finding(subnet.Warning())
		}
		for i, share := range subnet.Pools {
			entry.Pools[i] = Share{Pool: share.Pool, AtMaxSize: share.AtMaxSize, DuringUpdate: share.DuringUpdate}
			if entry.Short {
				entry.Pools[i].FillsAt = &share.FillsAt
				shortfalls[share.Pool] = append(shortfalls[share.Pool], warning)
			}
		}
		p.Forecast = append(p.Forecast, entry)
	}
	for i := range p.Pools {
		if pool := &p.Pools[i]; pool.Error == nil {
			pool.Warnings = append(pool.Warnings, shortfalls[pool.Key()]...)
		}
	}
}
