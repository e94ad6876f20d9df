package manifest

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/internal/capa"
)

// appliedOver returns a file's object with what would survive of the stored
// one if the file were applied: its status, and what controllers wrote into it.
func (o *object) appliedOver(stored *object) *object {
	merged := *o
	merged.meta = keepMetadata(o.meta, stored.meta)
	switch {
	case o.cluster != nil:
		merged.cluster = &clusterSpec{
			InfrastructureRef: cmp.Or(o.cluster.InfrastructureRef, stored.cluster.InfrastructureRef),
			ControlPlaneRef:   cmp.Or(o.cluster.ControlPlaneRef, stored.cluster.ControlPlaneRef),
		}
	case o.infrastructure != nil:
		merged.infrastructure = keepNetwork(*o.infrastructure, stored.infrastructure)
	case o.group != nil:
		pool := o.group.DeepCopy()
		pool.ObjectMeta, pool.Status = keepMetadata(pool.ObjectMeta, stored.group.ObjectMeta), stored.group.Status
		pool.Spec.ProviderID = cmp.Or(pool.Spec.ProviderID, stored.group.Spec.ProviderID)
		merged.group = pool
	case o.nodegroup != nil:
		pool := o.nodegroup.DeepCopy()
		pool.ObjectMeta, pool.Status = keepMetadata(pool.ObjectMeta, stored.nodegroup.ObjectMeta), stored.nodegroup.Status
		pool.Spec.EKSNodegroupName = cmp.Or(pool.Spec.EKSNodegroupName, stored.nodegroup.Spec.EKSNodegroupName)
		merged.nodegroup = pool
	}
	return &merged
}

func keepMetadata(file, stored metav1.ObjectMeta) metav1.ObjectMeta {
	merged := *stored.DeepCopy()
	if merged.Annotations == nil {
		merged.Annotations = map[string]string{}
	}
	maps.Copy(merged.Annotations, file.Annotations)
	return merged
}

// keepNetwork keeps the ids of what CAPA created, which the files never hold.
func keepNetwork(file capa.ClusterSpec, stored *capa.ClusterSpec) *capa.ClusterSpec {
	file.EKSClusterName = cmp.Or(file.EKSClusterName, stored.EKSClusterName)
	file.Network.VPC.ID = cmp.Or(file.Network.VPC.ID, stored.Network.VPC.ID)
	if len(file.Network.Subnets) == 0 {
		file.Network.Subnets = stored.Network.Subnets
	}
	file.Network.Subnets = slices.Clone(file.Network.Subnets)
	for i := range file.Network.Subnets {
		subnet := &file.Network.Subnets[i]
		if at := slices.IndexFunc(stored.Network.Subnets, func(s capa.Subnet) bool { return s.ID == subnet.ID }); at >= 0 {
			subnet.ResourceID = cmp.Or(subnet.ResourceID, stored.Network.Subnets[at].ResourceID)
		}
	}
	return &file
}
