package decide

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// mostReplicas is the length of the longest providerIDList in Cluster API's contract.
const mostReplicas = 10000

// bounds returns those that the pool sets.
func bounds(want *pool.Desired) (lowest, highest *int32) {
	if want.Group != nil {
		return &want.Group.MinSize, &want.Group.MaxSize
	}
	scaling := ptr.Deref(want.Nodegroup.Scaling, v1beta2.Scaling{})
	return scaling.MinSize, scaling.MaxSize
}

// CheckReplicas refuses a size that the pool's bounds or Cluster API do not allow.
func CheckReplicas(want *pool.Desired) *pool.Obstacle {
	lowest, highest := bounds(want)
	replicas, bound := want.MachinePool.Replicas, ""
	switch {
	case want.MachinePool.Autoscaled:
		return nil
	case lowest != nil && replicas < *lowest:
		bound = fmt.Sprint("below minSize ", *lowest)
	case highest != nil && replicas > *highest:
		bound = fmt.Sprint("above maxSize ", *highest)
	case replicas > mostReplicas:
		bound = fmt.Sprint("above Cluster API's limit of ", mostReplicas, " for a pool")
	default:
		return nil
	}
	return pool.Refuse(v1beta2.ReplicasOutOfBoundsReason, "MachinePool %s asks for %d replicas, %s; change one of them", want.MachinePool.Name, replicas, bound)
}

// wantedSize takes the size that the pool has, without any surge, or nil if it is new.
// A bound that the pool leaves open gives way.
func (d *decision) wantedSize(running *autoscaling.Size) (autoscaling.Size, *pool.Obstacle) {
	size := ptr.Deref(running, autoscaling.Size{Min: 1, Max: 1})
	if obstacle := CheckReplicas(d.want); obstacle != nil {
		return size, obstacle
	}
	lowest, highest := bounds(d.want)
	if running == nil || !d.want.MachinePool.Autoscaled {
		size.Desired = d.want.MachinePool.Replicas
	}
	size.Desired = max(size.Desired, ptr.Deref(lowest, 0))
	size.Desired = min(size.Desired, ptr.Deref(highest, size.Desired))
	size.Min, size.Max = ptr.Deref(lowest, min(size.Min, size.Desired)), ptr.Deref(highest, max(size.Max, size.Desired))
	return size, nil
}

// mirrorReplicas tells the MachinePool the size that an autoscaler chose.
func (d *decision) mirrorReplicas(size int32) {
	if d.want.MachinePool.Autoscaled && size != d.want.MachinePool.Replicas {
		d.plan.Replicas = &size
	}
}

func sizeCause(old, next autoscaling.Size) pool.Cause {
	switch {
	case old.Desired != next.Desired:
		return pool.Cause{Field: "replicas", Old: fmt.Sprint(old.Desired), New: fmt.Sprint(next.Desired)}
	case old.Min != next.Min:
		return pool.Cause{Field: "minSize", Old: fmt.Sprint(old.Min), New: fmt.Sprint(next.Min)}
	}
	return pool.Cause{Field: "maxSize", Old: fmt.Sprint(old.Max), New: fmt.Sprint(next.Max)}
}
