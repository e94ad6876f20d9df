package decide

import (
	"reflect"
	"slices"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

func (d *decision) knownMachines() []pool.Machine {
	if d.seen.Machines == nil || d.seen.Machines.Err != nil {
		return nil
	}
	return d.seen.Machines.Value
}

// machinesFailure says why the pool's Machines are not known.
func (d *decision) machinesFailure() *pool.Obstacle {
	if d.seen.Machines == nil || d.seen.Machines.Err == nil {
		return nil
	}
	err := d.seen.Machines.Err
	return d.retry(&pool.Obstacle{Kind: pool.Failed, Reason: v1beta2.KubernetesErrorReason, Message: "The pool's Machines cannot be read: " + err.Error(), Err: err})
}

// markMachines marks the nodes that a health check has failed, and those whose Machine is being deleted.
func (d *decision) markMachines(f *fleet) {
	for _, n := range f.staying() {
		switch {
		case n.doomed():
			// Cluster API drains it, whatever the pool's limits say.
			n.flaw, n.cause, n.ours, n.excused = requested, pool.Cause{Field: "Machine " + n.machine.Name, New: "deleted"}, false, false
		case n.machine != nil && n.machine.Core.Unhealthy && d.want.HasMachines() && d.seen.Nodes.Known():
			n.mark(unhealthy, pool.Cause{Field: "Machine " + n.machine.Name, New: "unhealthy"}, true)
			n.urgency = max(n.urgency, repair)
		}
	}
}

// syncMachines gives each instance a Machine, if the pool asks for that, and takes every other Machine away.
func (d *decision) syncMachines(f *fleet) {
	report, wanted := &d.plan.Report, d.want.HasMachines()
	if report.MachineKind = ""; wanted {
		report.MachineKind, d.applied.Machines = v1beta2.AWSPoolMachineKind, true
	}
	var sync pool.SyncMachines
	machines, members, failure := d.knownMachines(), setOf(report.ProviderIDList), d.machinesFailure()
	for _, m := range machines {
		_, member := slices.BinarySearch(members, m.ProviderID)
		d.tendMachine(&sync, m, member)
	}
	if wanted && d.seen.Machines != nil && failure == nil {
		d.describeMachines(&sync, f, machines)
	}
	if sync.Count() > 0 || report.MachineKind != d.want.Last.MachineKind {
		d.do(pool.Action{
			Operation: sync, Summary: describeMachineKind(report.MachineKind), Condition: v1beta2.MachinesReadyCondition,
			Cause: pool.Cause{Field: "machines", Old: d.want.Last.MachineKind, New: report.MachineKind}, Routine: report.MachineKind == d.want.Last.MachineKind,
		})
	}
	// Cluster API may make one more Machine from what its cache still holds.
	if !wanted && d.applied.Machines && len(machines) == 0 && failure == nil && d.lasted("no machines", d.want.Settings.ReadLag) {
		d.applied.Machines = false
	}
	if d.report(v1beta2.MachinesReadyCondition, failure); !wanted && failure == nil {
		d.plan.Conditions[v1beta2.MachinesReadyCondition] = nil
	}
}

func describeMachineKind(kind string) string {
	if kind == "" {
		return "Remove the pool's Machines, and leave their nodes as they are"
	}
	return "Keep a Machine for each node"
}

// tendMachine takes a Machine that exists. member says that its instance is still the pool's.
func (d *decision) tendMachine(sync *pool.SyncMachines, m pool.Machine, member bool) {
	switch {
	case m.Doomed() && (m.OfCAPA || member || !m.Infrastructure.Exists):
		// Its deletion takes its course.
	case m.OfCAPA || m.Core.Retiring || member && !d.want.HasMachines():
		sync.Retire = append(sync.Retire, m)
	case m.ProviderID == "":
		// Cluster API made it for an AWSPoolMachine that the cache does not show: a new one, or one that is gone.
		if d.include(pool.FreshMachines) {
			sync.Retire = append(sync.Retire, m)
		}
	case !member:
		sync.Remove = append(sync.Remove, m)
	case m.Infrastructure.Deleting:
		// Only the deletion of a Machine asks for its instance to end. That of the CRD, for one, must not.
		if d.include(pool.FreshMachines) {
			sync.Restore = append(sync.Restore, m)
		}
	case m.Core.Exists:
		timeouts := d.want.MachinePool.Deletion
		if timeouts.NodeDeletionTimeoutSeconds == nil {
			// Cluster API has a default for it.
			timeouts.NodeDeletionTimeoutSeconds = m.Core.Timeouts.NodeDeletionTimeoutSeconds
		}
		if !reflect.DeepEqual(timeouts, m.Core.Timeouts) {
			m.Core.Timeouts = timeouts
			sync.SetTimeouts = append(sync.SetTimeouts, m)
		}
		if m.Core.Recovered {
			sync.ClearVerdict = append(sync.ClearVerdict, m)
		}
	}
}

// describeMachines asks EC2 only about instances whose AWSPoolMachine lacks what EC2 knows.
func (d *decision) describeMachines(sync *pool.SyncMachines, f *fleet, machines []pool.Machine) {
	byName := make(map[string]pool.Machine, len(machines))
	for _, m := range machines {
		byName[m.Name] = m
	}
	for _, n := range f.staying() {
		name := d.want.MachineName(n.ProviderID())
		m := byName[name]
		if m.Core.Deleting || m.Core.Retiring || m.Infrastructure.Deleting {
			continue
		}
		status := m.Infrastructure.Status
		if status.SubnetID == "" && !d.include(pool.InstanceDetails) {
			continue
		}
		if details, known := d.seen.Instances.Value[n.ID]; known {
			status.SubnetID, status.InstanceType, status.Market = details.SubnetID, details.Type, v1beta2.MarketTypeOnDemand
			if details.Spot {
				status.Market = v1beta2.MarketTypeSpot
			} else if details.CapacityBlock {
				status.Market = v1beta2.MarketTypeCapacityBlock
			}
		}
		status.Initialization.Provisioned, status.FailureDomain = true, n.Zone
		if !f.unsure || !m.Infrastructure.Exists {
			status.UpToDate = n.flaw != outdated && n.flaw != misplaced
		}
		next := pool.Machine{Name: name, ProviderID: n.ProviderID(), Infrastructure: pool.InfrastructureMachine{Status: status}}
		if !m.Infrastructure.Exists {
			sync.Create = append(sync.Create, next)
		} else if status != m.Infrastructure.Status {
			sync.Describe = append(sync.Describe, next)
		}
	}
}

// dropMachines is the last step of a deletion. It returns nil once no Machine of the pool's needs Berth.
func (d *decision) dropMachines() *pool.Obstacle {
	if d.seen.Machines == nil {
		return nil
	}
	d.plan.Report.MachineKind = ""
	fresh := d.include(pool.FreshMachines)
	var sync pool.SyncMachines
	for _, m := range d.knownMachines() {
		d.tendMachine(&sync, m, false)
	}
	if failure := d.machinesFailure(); failure != nil || fresh && sync.Count() == 0 {
		return failure
	}
	if fresh {
		d.do(pool.Action{Operation: sync, Summary: "Remove the pool's Machines", Routine: true})
	}
	return pool.Wait(v1beta2.DeletingReason, "Berth is removing the pool's Machines")
}
