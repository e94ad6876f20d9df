package pin

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/impossible"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
)

var effects = map[infrav1.TaintEffect]corev1.TaintEffect{
	infrav1.TaintNoSchedule: corev1.TaintEffectNoSchedule, infrav1.TaintNoExecute: corev1.TaintEffectNoExecute,
	infrav1.TaintPreferNoSchedule: corev1.TaintEffectPreferNoSchedule,
}

// NewTarget selects the named pools by the labels that they share or, for no
// names, the managed pools that match selector. placed is the plan of pools.
func NewTarget(selector map[string]string, names []string, pools []manifest.Pool, placed *plan.Plan) (Target, error) {
	chosen, err := choose(selector, names, pools, placed)
	if err != nil {
		return Target{}, err
	}
	target := Target{NodeSelector: map[string]string{}}
	if len(names) > 0 {
		maps.Copy(target.NodeSelector, pools[chosen[0]].Nodegroup.Spec.Labels)
	}
	for _, i := range chosen {
		if failure := placed.Pools[i].Error; failure != nil {
			return Target{}, impossible.Errorf("the pool %s cannot be placed: %s", pools[i].Name, failure.Message)
		}
		target.add(&pools[i].Nodegroup.Spec, &placed.Pools[i])
	}
	if len(names) > 0 && len(target.NodeSelector) == 0 {
		return Target{}, impossible.Errorf("the pools %q have no label in common to select them by; give them one in spec.labels", target.Pools)
	}
	for key, value := range selector {
		if own, set := target.NodeSelector[key]; set && own != value {
			return Target{}, impossible.Errorf("no node would match: the pools have %s=%s, not %s", key, own, value)
		}
		target.NodeSelector[key] = value
	}
	slices.Sort(target.Zones)
	if target.Zones = slices.Compact(target.Zones); slices.Contains(target.Zones, "") {
		return Target{}, impossible.Errorf("the zones of the pools %q are not known; add the output of `aws ec2 describe-subnets` with -f", target.Pools)
	}
	return target, nil
}

func (t *Target) add(spec *infrav1.AWSManagedMachinePoolSpec, placed *plan.Pool) {
	maps.DeleteFunc(t.NodeSelector, func(key, value string) bool { return !hasLabels(spec, map[string]string{key: value}) })
	t.Pools = append(t.Pools, placed.Name)
	for _, subnet := range placed.Subnets {
		t.Zones = append(t.Zones, subnet.Zone)
	}
	for _, taint := range spec.Taints {
		t.Tolerations = append(t.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: effects[taint.Effect]})
	}
}

func hasLabels(spec *infrav1.AWSManagedMachinePoolSpec, labels map[string]string) bool {
	for key, value := range labels {
		if own, set := spec.Labels[key]; !set || own != value {
			return false
		}
	}
	return true
}

func choose(selector map[string]string, names []string, pools []manifest.Pool, placed *plan.Plan) ([]int, error) {
	var keys []string
	for _, name := range names {
		part, err := placed.Only(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(part.Pools, func(pool plan.Pool) bool { return pool.Kind == infrav1.AWSManagedMachinePoolKind }) {
			return nil, fmt.Errorf("%s is an AWSMachinePool, whose labels are in its bootstrap configuration; use --node-selector", name)
		}
		keys = append(keys, part.Pools[0].Key())
	}
	var chosen []int
	for i := range pools {
		nodegroup := pools[i].Nodegroup
		if nodegroup != nil && (slices.Contains(keys, placed.Pools[i].Key()) || len(names) == 0 && len(selector) > 0 && hasLabels(&nodegroup.Spec, selector)) {
			chosen = append(chosen, i)
		}
	}
	return chosen, nil
}
