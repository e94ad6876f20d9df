package controllers

import (
	"context"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awsclient"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool/forecast"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

var (
	poolLabels = []string{"kind", "namespace", "name"}

	viewAgeMetric = prometheus.NewDesc("berth_aws_view_age_seconds",
		"Time since an account's Auto Scaling groups were last read in full.", []string{"identity", "region"}, nil)
	unplacedMetric = prometheus.NewDesc("berth_pool_unplaced",
		"1 if the placement rules give no subnets for the pool.", poolLabels, nil)
	driftMetric = prometheus.NewDesc("berth_pool_subnet_drift",
		"1 if the pool runs in other subnets than the rules give.", poolLabels, nil)
	schemaMetric = prometheus.NewDesc("berth_crd_outdated",
		"1 if the installed CRD lacks Berth's fields, which stops all work on its kind.", []string{"kind"}, nil)
	neededMetric = prometheus.NewDesc("berth_subnet_addresses_needed",
		"Addresses that a subnet's pools need together, at max_size or in a rolling_update.", []string{"subnet", "zone", "at"}, nil)
	roomMetric = prometheus.NewDesc("berth_subnet_addresses_room",
		"Addresses that a subnet's pools can have: those free, and those that their nodes hold.", []string{"subnet", "zone"}, nil)
	fillsMetric = prometheus.NewDesc("berth_subnet_full_at_nodes",
		"The size of a pool at which a subnet fills, for subnets that are short.", []string{"subnet", "zone", "pool"}, nil)
)

// poolGauge is what the metrics say of one pool.
type poolGauge struct {
	unplaced, drifted bool
	claim             *forecast.Pool
	freeAddresses     func(subnetID string) *int
}

func (g poolGauge) withConditions(status *v1beta2.PoolStatus) *poolGauge {
	if condition := conditionOf(status.Conditions, v1beta2.PlacedCondition); condition != nil && condition.Status == metav1.ConditionFalse {
		g.drifted = slices.Contains([]v1beta2.ConditionReason{v1beta2.SubnetDriftReason, v1beta2.MovingReason, v1beta2.MoveFailedReason}, condition.Reason)
		g.unplaced = !g.drifted && condition.Reason != v1beta2.AWSErrorReason
	}
	if g.claim != nil {
		g.claim.Running = int(status.Replicas)
	}
	return &g
}

// gauges holds what the last pass of each pool found.
type gauges struct {
	mu            sync.Mutex
	pools         map[view.Pool]*poolGauge
	schemaIsWhole map[string]bool
}

// set with nil forgets a pool.
func (g *gauges) set(pool view.Pool, gauge *poolGauge) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pools == nil {
		g.pools = map[view.Pool]*poolGauge{}
	}
	if g.pools[pool] = gauge; gauge == nil {
		delete(g.pools, pool)
	}
}

func (g *gauges) setSchema(kind string, whole bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.schemaIsWhole == nil {
		g.schemaIsWhole = map[string]bool{}
	}
	g.schemaIsWhole[kind] = whole
}

// serveMetrics offers the metrics for as long as the manager leads.
func (s *shared) serveMetrics(ctx context.Context) error {
	for _, collector := range append(awsclient.Metrics(), poolCollector{s}) {
		// Of several managers in one process, the first is heard.
		if metrics.Registry.Register(collector) == nil {
			defer metrics.Registry.Unregister(collector)
		}
	}
	<-ctx.Done()
	return nil
}

type poolCollector struct{ *shared }

func (poolCollector) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{viewAgeMetric, unplacedMetric, driftMetric, schemaMetric, neededMetric, roomMetric, fillsMetric} {
		out <- metric
	}
}

func (s poolCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
	}
	for source, age := range s.view.Ages() {
		gauge(viewAgeMetric, age.Seconds(), source.Identity, source.Region)
	}
	s.gauges.mu.Lock()
	defer s.gauges.mu.Unlock()
	for kind, whole := range s.gauges.schemaIsWhole {
		gauge(schemaMetric, oneIf(!whole), kind)
	}
	var claims []forecast.Pool
	for pool, state := range s.gauges.pools {
		gauge(unplacedMetric, oneIf(state.unplaced), pool.Kind, pool.Namespace, pool.Name)
		gauge(driftMetric, oneIf(state.drifted), pool.Kind, pool.Namespace, pool.Name)
		if state.claim != nil {
			claim := *state.claim
			claim.Subnets, claim.PodSubnets = state.recount(claim.Subnets), state.recount(claim.PodSubnets)
			claims = append(claims, claim)
		}
	}
	for _, subnet := range forecast.Compute(claims) {
		gauge(neededMetric, float64(subnet.AtMaxSize), subnet.ID, subnet.Zone, "max_size")
		gauge(neededMetric, float64(subnet.DuringUpdate), subnet.ID, subnet.Zone, "rolling_update")
		if subnet.Room != nil {
			gauge(roomMetric, float64(*subnet.Room), subnet.ID, subnet.Zone)
		}
		if subnet.Short() {
			for _, share := range subnet.Pools {
				gauge(fillsMetric, float64(share.FillsAt), subnet.ID, subnet.Zone, share.Pool)
			}
		}
	}
}

func (g *poolGauge) recount(subnets []placement.Subnet) []placement.Subnet {
	subnets = slices.Clone(subnets)
	for i := range subnets {
		subnets[i].FreeAddresses = g.freeAddresses(subnets[i].ID)
	}
	return subnets
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
