package pool

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

const (
	// DrainHook is the lifecycle hook that holds an instance while Berth drains its Node.
	DrainHook = "berth-drain"
	// DrainHookTimeout is how long the hook holds an instance without a heartbeat.
	DrainHookTimeout = 10 * time.Minute

	defaultJoinTimeout = 15 * time.Minute
)

// Disruption returns the pool's rules, which may all be defaults.
func (d *Desired) Disruption() v1beta2.Disruption {
	return ptr.Deref(d.Spec.Disruption, v1beta2.Disruption{})
}

// Drains says that the pool's policy is Drain.
func (d *Desired) Drains() bool {
	policy := d.Disruption().Policy
	return policy == v1beta2.DisruptionDrain || policy == "" && d.Settings.DrainByDefault
}

// JoinTimeout is how long an instance may take to become a Ready Node.
func (d *Desired) JoinTimeout() time.Duration {
	if timeout := d.Disruption().NodeJoinTimeout; timeout != nil {
		return timeout.Duration
	}
	return defaultJoinTimeout
}

// Limits returns maxSurge and maxUnavailable for a pool of so many nodes. They are not both zero.
func Limits(rules v1beta2.Disruption, nodes int) (surge, unavailable int) {
	// The CRD admits only numbers and percentages.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(rules.MaxSurge, new(intstr.FromInt32(1))), nodes, true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(rules.MaxUnavailable, new(intstr.FromInt32(0))), nodes, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, unavailable
}
