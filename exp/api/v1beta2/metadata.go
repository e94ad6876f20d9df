package v1beta2

// The finalizers are CAPA's, so that either controller can finish a deletion.
const (
	MachinePoolFinalizer        = "awsmachinepool.infrastructure.cluster.x-k8s.io"
	ManagedMachinePoolFinalizer = "awsmanagedmachinepools.infrastructure.cluster.x-k8s.io"
)

// PoolMachineFinalizer keeps a deleted Machine's AWSPoolMachine until its instance has ended.
const PoolMachineFinalizer = "berth.cluster.x-k8s.io/instance"

const (
	// ExcludeZonesAnnotation, on a Cluster, lists zone names or ids, separated
	// by commas, that all its pools must leave.
	ExcludeZonesAnnotation = "berth.cluster.x-k8s.io/exclude-zones"

	// WaveLabel, on a Cluster, holds a number. A new image goes through the
	// clusters in that order, and through those without a number last.
	WaveLabel = "berth.cluster.x-k8s.io/wave"

	// ApprovePlacementAnnotation, set to "true" on an adopted pool, lets it move
	// to the subnets that the rules give, and take the settings that CAPA never applied.
	ApprovePlacementAnnotation = "berth.cluster.x-k8s.io/approve-placement"

	// PausedAnnotation, with any value, stops Berth's work on a pool. It is for
	// a handed-over pool, on which cluster.x-k8s.io/paused is taken.
	PausedAnnotation = "berth.cluster.x-k8s.io/paused"

	// ProtectAnnotation, with any value but "false", keeps a deleted pool's nodes
	// and AWS resources until it is removed.
	ProtectAnnotation = "berth.cluster.x-k8s.io/protect"

	// ReplaceNodesAnnotation, on a pool, lists Node names or instance ids,
	// separated by commas, that are to be replaced.
	ReplaceNodesAnnotation = "berth.cluster.x-k8s.io/replace-nodes"

	// RestartAnnotation, on a pool, holds a time in RFC 3339 form. The nodes that
	// were launched before it are replaced.
	RestartAnnotation = "berth.cluster.x-k8s.io/restart"

	// RestartNowAnnotation, while it equals RestartAnnotation, lets that restart pass
	// the pool's windows and the waits for a new image.
	RestartNowAnnotation = "berth.cluster.x-k8s.io/restart-now"

	// RetryAnnotation, on a pool, holds a time in RFC 3339 form. A rollout, a move, an upgrade
	// or a new image that had failed by then is tried again.
	RetryAnnotation = "berth.cluster.x-k8s.io/retry"

	// IgnoreWorkloadsAnnotation, on a pool, lists workloads as namespace/name,
	// separated by commas, whose pods do not stop a rollout when they are not ready.
	IgnoreWorkloadsAnnotation = "berth.cluster.x-k8s.io/ignore-workloads"

	// OriginAnnotation records whether Berth or CAPA reconciled a pool first.
	// Berth sets it, and adopts by name only for a pool that came from CAPA.
	OriginAnnotation = "berth.cluster.x-k8s.io/origin"
	// LeaseAnnotation holds the namespace/name of the Lease that the pool's manager renews. The manager writes it.
	LeaseAnnotation = "berth.cluster.x-k8s.io/manager-lease"
)

// The values of OriginAnnotation.
const (
	OriginBerth = "berth"
	OriginCAPA  = "capa"
)

// HandedOver is the value of the annotation cluster.x-k8s.io/paused on a pool
// that CAPA is to leave alone and Berth is to run.
const HandedOver = "berth"
