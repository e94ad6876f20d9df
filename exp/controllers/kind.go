package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// poolKind is what differs between the two kinds of pool.
type poolKind struct {
	name, crd, finalizer string
	// condition reports on the group or the nodegroup.
	condition v1beta2.ConditionType
	newObject func() client.Object
	steps     func(*pass) poolSteps
}

// poolSteps is one kind's part of a pass.
type poolSteps interface {
	common() (*v1beta2.PoolSpec, *v1beta2.PoolStatus)
	// ownFields names the fields in use that CAPA's CRD lacks.
	ownFields() []string
	// apply brings AWS towards the spec. Its result is that of the kind's condition.
	apply(context.Context) error
	// remove deletes the pool's resources, and returns nil once a read shows
	// none. With confirm, that read goes to AWS.
	remove(ctx context.Context, confirm bool) error
}

var (
	groupKind = poolKind{
		name: "AWSMachinePool", crd: "awsmachinepools." + v1beta2.GroupVersion.Group,
		finalizer: v1beta2.MachinePoolFinalizer, condition: v1beta2.ASGReadyCondition,
		newObject: func() client.Object { return &v1beta2.AWSMachinePool{} },
		steps:     func(p *pass) poolSteps { return &groupPass{pass: p, pool: p.object.(*v1beta2.AWSMachinePool)} },
	}
	nodegroupKind = poolKind{
		name: "AWSManagedMachinePool", crd: "awsmanagedmachinepools." + v1beta2.GroupVersion.Group,
		finalizer: v1beta2.ManagedMachinePoolFinalizer, condition: v1beta2.EKSNodegroupReadyCondition,
		newObject: func() client.Object { return &v1beta2.AWSManagedMachinePool{} },
		steps: func(p *pass) poolSteps {
			return &nodegroupPass{pass: p, pool: p.object.(*v1beta2.AWSManagedMachinePool)}
		},
	}
)

// withStatusOf returns a copy of a pool that has another's status.
func withStatusOf(pool, other client.Object) client.Object {
	switch copied := pool.DeepCopyObject().(type) {
	case *v1beta2.AWSMachinePool:
		other.(*v1beta2.AWSMachinePool).Status.DeepCopyInto(&copied.Status)
		return copied
	case *v1beta2.AWSManagedMachinePool:
		other.(*v1beta2.AWSManagedMachinePool).Status.DeepCopyInto(&copied.Status)
		return copied
	}
	panic("not a pool")
}

func statusOf(pool client.Object) *v1beta2.PoolStatus {
	if group, ok := pool.(*v1beta2.AWSMachinePool); ok {
		return &group.Status.PoolStatus
	}
	return &pool.(*v1beta2.AWSManagedMachinePool).Status.PoolStatus
}
