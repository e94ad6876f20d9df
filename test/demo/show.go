package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/placement"
	"github.com/cluster-api-berth/berth/test/stack"
)

// change runs a kubectl command and prints it, but not its output.
func (d *demo) change(ctx context.Context, args ...string) error {
	_, err := d.kubectl(ctx, args)
	return err
}

func (d *demo) show(ctx context.Context, args ...string) error {
	out, err := d.kubectl(ctx, args)
	fmt.Print(out)
	return err
}

func (d *demo) kubectl(ctx context.Context, args []string) (string, error) {
	line := "$ kubectl"
	for _, arg := range args {
		if strings.Contains(arg, "{") {
			arg = "'" + arg + "'"
		}
		line += " " + arg
	}
	fmt.Println(line)
	return d.Kubectl(ctx, args...)
}

// pool is one pool's status, beside what the stand-in holds for it.
type pool struct {
	name, resource string
	status         v1beta2.PoolStatus
	subnetIDs      []string
	group          string
}

func (d *demo) readPools(ctx context.Context) ([]pool, error) {
	var groups v1beta2.AWSMachinePoolList
	var managed v1beta2.AWSManagedMachinePoolList
	if err := errors.Join(d.Client.List(ctx, &groups), d.Client.List(ctx, &managed)); err != nil {
		return nil, err
	}
	var pools []pool
	for _, item := range groups.Items {
		p := pool{name: item.Name, status: item.Status.PoolStatus, group: item.Status.GroupName}
		if group := d.region.Group(p.group); group != nil {
			p.resource, p.subnetIDs = "group "+p.group, strings.Split(*group.VPCZoneIdentifier, ",")
		}
		pools = append(pools, p)
	}
	for _, item := range managed.Items {
		p := pool{name: item.Name, status: item.Status.PoolStatus}
		if nodegroup := d.region.Nodegroup(namespace+"_search", item.Status.NodegroupName); nodegroup != nil && nodegroup.Resources != nil {
			p.resource, p.subnetIDs, p.group = "nodegroup "+*nodegroup.NodegroupName, nodegroup.Subnets, *nodegroup.Resources.AutoScalingGroups[0].Name
		}
		pools = append(pools, p)
	}
	return pools, nil
}

func (p pool) readiness() v1beta2.Condition {
	for _, condition := range p.status.Conditions {
		if condition.Type == v1beta2.ReadyCondition {
			return condition
		}
	}
	return v1beta2.Condition{}
}

func (d *demo) subnetNames(ids []string) string {
	var names []string
	for _, id := range ids {
		names = append(names, d.subnets[id].Tags["Name"])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// settle reports progress until AWS and Cluster API both show the layout, and then prints what AWS holds.
func (d *demo) settle(ctx context.Context, want layout) error {
	var pools []pool
	err := stack.Wait(ctx, 2*time.Minute, func() (err error) {
		if pools, err = d.readPools(ctx); err != nil {
			return err
		}
		for _, p := range pools {
			d.report(p)
			err = errors.Join(err, d.check(ctx, p, want[p.name]))
		}
		if count := len(d.region.Groups()); count != len(want) {
			err = errors.Join(err, fmt.Errorf("AWS has %d groups, not %d", count, len(want)))
		}
		return err
	})
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nREAD BACK FROM AWS\tSUBNETS\tINSTANCES")
	for _, p := range pools {
		if p.resource != "" {
			fmt.Fprintf(table, "%s\t%s\t%s\n", p.resource, d.subnetNames(p.subnetIDs), d.spread(p.group))
		}
	}
	return table.Flush()
}

func (d *demo) report(p pool) {
	reason := p.readiness().Reason
	if line := fmt.Sprintf("  %-9s %s, %d instances", p.name, reason, p.status.Replicas); reason != "" && line != d.reported[p.name] {
		d.reported[p.name] = line
		fmt.Println(line)
	}
}

func (d *demo) check(ctx context.Context, p pool, wantSubnets string) error {
	if got := d.subnetNames(p.subnetIDs); got != wantSubnets {
		return fmt.Errorf("%s is in [%s], not [%s]: %s", p.name, got, wantSubnets, p.readiness().Message)
	}
	if wantSubnets == "" {
		if string(p.readiness().Reason) != string(placement.ZoneHasNoSubnet) {
			return fmt.Errorf("%s gives the reason %q", p.name, p.readiness().Reason)
		}
		return nil
	}
	var providerIDs []string
	for _, instance := range d.region.GroupInstances(p.group) {
		if !slices.Contains(p.subnetIDs, instance.SubnetID) {
			return fmt.Errorf("%s still has an instance in %s", p.name, instance.SubnetID)
		}
		providerIDs = append(providerIDs, instance.ProviderID())
	}
	var machinePool clusterv1.MachinePool
	if err := d.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: p.name}, &machinePool); err != nil {
		return err
	}
	slices.Sort(providerIDs)
	if p.readiness().Reason != v1beta2.ReadyReason || !stack.Running(&machinePool) || !slices.Equal(providerIDs, slices.Sorted(slices.Values(machinePool.Spec.ProviderIDList))) {
		return fmt.Errorf("%s is %s, and its MachinePool is %s with %v", p.name, p.readiness().Reason, machinePool.Status.Phase, machinePool.Spec.ProviderIDList)
	}
	return nil
}

func (d *demo) spread(group string) string {
	counts := map[string]int{}
	for _, instance := range d.region.GroupInstances(group) {
		counts[strings.TrimPrefix(instance.Zone, d.region.Name)]++
	}
	var parts []string
	for _, zone := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d in %s", counts[zone], zone))
	}
	return strings.Join(parts, ", ")
}
