package plan

import (
	"fmt"

	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// checkReplicas warns of a size that the controllers would refuse.
func checkReplicas(pool *manifest.Pool) []Finding {
	var lowest, highest *int32
	if pool.Group != nil {
		lowest, highest = &pool.Group.Spec.MinSize, &pool.Group.Spec.MaxSize
	} else if scaling := pool.Nodegroup.Spec.Scaling; scaling != nil {
		lowest, highest = scaling.MinSize, scaling.MaxSize
	}
	replicas, bound := pool.MachinePool.Spec.Replicas, ""
	switch {
	case replicas == nil || annotations.ReplicasManagedByExternalAutoscaler(pool.MachinePool):
		return nil
	case lowest != nil && *replicas < *lowest:
		bound = fmt.Sprint("below minSize ", *lowest)
	case highest != nil && *replicas > *highest:
		bound = fmt.Sprint("above maxSize ", *highest)
	default:
		return nil
	}
	return []Finding{{
		Reason:  placement.Reason(infrav1.ReplicasOutOfBoundsReason),
		Message: fmt.Sprintf("MachinePool %s asks for %d replicas, %s; change one of them", pool.MachinePool.Name, *replicas, bound),
	}}
}
