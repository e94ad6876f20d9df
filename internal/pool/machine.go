package pool

import (
	"path"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// Machine is a Machine of the pool's and its infrastructure machine, which have one name. Either may be missing.
type Machine struct {
	Name, ProviderID string
	// OfCAPA says that the infrastructure machine is an AWSMachine. Nothing is read of those.
	OfCAPA         bool
	Core           CoreMachine
	Infrastructure InfrastructureMachine
}

// CoreMachine is what Berth reads of Cluster API's Machine.
type CoreMachine struct {
	Exists, Deleting bool
	// Retiring says that Berth has paused it, to remove it without touching its Node.
	Retiring bool
	// Drained says that Cluster API has got past its drain, or was told to skip it.
	// It gives a drain up if the AWSPoolMachine is deleted too, as in a foreground deletion.
	Drained bool
	// DeleteFirst says that it is marked to go when the pool shrinks.
	DeleteFirst bool
	// Unhealthy says that a MachineHealthCheck asks for its replacement, and Recovered that one did and no longer does.
	Unhealthy, Recovered bool
	Timeouts             clusterv1.MachineDeletionSpec
}

// InfrastructureMachine is what Berth reads of an AWSPoolMachine.
type InfrastructureMachine struct {
	Exists, Deleting bool
	Status           v1beta2.AWSPoolMachineStatus
}

// Doomed says that someone has deleted the Machine, so that Cluster API is draining its Node.
func (m *Machine) Doomed() bool { return m.Core.Deleting && !m.Core.Retiring }

// Released says that Cluster API has finished with a doomed Machine's Node, and waits for the instance to end.
func (m *Machine) Released() bool { return m.Doomed() && m.Infrastructure.Deleting }

// HasMachines says that the pool is to have a Machine for each instance.
func (d *Desired) HasMachines() bool {
	return d.Group != nil && ptr.Deref(d.Group.Machines, d.Settings.MachinesByDefault)
}

// MayHaveMachines says that the pool's Machines must be read: it asks for them, has had them, or may have CAPA's.
func (d *Desired) MayHaveMachines() bool {
	return d.Group != nil && (d.HasMachines() || d.Notes.Applied.Machines || d.Owner.FromCAPA || d.Last.MachineKind != "")
}

// MachineName is short enough for the value of a label.
func (d *Desired) MachineName(providerID string) string {
	const longestPrefix = 40
	return strings.TrimRight(d.Owner.Name[:min(len(d.Owner.Name), longestPrefix)], ".-") + "-" + path.Base(providerID)
}

// SyncMachines changes the pool's Machines. It ends no instance.
type SyncMachines struct {
	// Create and Describe write AWSPoolMachines.
	Create, Describe []Machine
	// SetTimeouts and ClearVerdict write Machines.
	SetTimeouts, ClearVerdict []Machine
	// Remove holds those whose instance has ended. Cluster API then deletes the Node.
	Remove []Machine
	// Retire holds those that must go while their instance and Node stay as they are.
	Retire []Machine
	// Restore holds AWSPoolMachines that were deleted without their Machine. They are let go, to be made again.
	Restore []Machine
}

// Count is the number of changes.
func (s *SyncMachines) Count() int {
	return len(s.Create) + len(s.Describe) + len(s.SetTimeouts) + len(s.ClearVerdict) + len(s.Remove) + len(s.Retire) + len(s.Restore)
}

func (SyncMachines) operation() {}
