package pool

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Census is what runs in a workload cluster.
type Census struct {
	// Tenants is by the name of each of the pool's Nodes.
	Tenants map[string]Tenants
	// Workloads holds those that have a pod anywhere in the cluster.
	Workloads sets.Set[string]
	// Unready holds, by workload, the pods anywhere in the cluster that are not ready, or have only just recovered.
	Unready map[string][]UnreadyPod
	// Unplaced holds the volumes of the pods that the scheduler has found no Node for.
	Unplaced []ZonalVolume
	// Balanced says that a Service has the type LoadBalancer or NodePort, so that nodes may get traffic from outside.
	Balanced bool
	// UnidentifiedNodes says that some Nodes have no provider id, so that any instance may be one of them.
	UnidentifiedNodes bool
}

// Tenants sums up the pods of a Node. A workload is named as namespace/name of the pods' controller, or of its Deployment.
type Tenants struct {
	// Pods counts those that a drain would move.
	Pods int
	// Ready holds the workloads that have a ready one of those, but for Jobs.
	Ready []string
	// Daemons says, for each DaemonSet with a pod here, whether that is ready.
	Daemons map[string]bool
	// Volumes holds those of the pods that a drain would move.
	Volumes []ZonalVolume
	// Blocker says what would keep a pod from leaving now, if anything.
	Blocker string
	// Undisturbed names a pod that has the annotation do-not-disrupt.
	Undisturbed string
	// AskToStay says that a pod has that, or is not safe to evict.
	AskToStay bool
}

// ZonalVolume is a PersistentVolume that only one zone can mount, and a pod that uses it.
type ZonalVolume struct {
	// Zone is a name or an id. Workload is the pod's own name if it has no controller.
	Name, Zone, Pod, Workload string
}

// UnreadyPod is one that should run, and does not.
type UnreadyPod struct {
	// Node is empty if the scheduler has found none. State is the cluster's word for it, such as CrashLoopBackOff.
	Name, Node, State string
	// Since is when it was made, or when its readiness last changed.
	Since    time.Time
	Restarts int
}

// Unscheduled says that the scheduler has found no Node for it.
func (p UnreadyPod) Unscheduled() bool { return p.Node == "" }
