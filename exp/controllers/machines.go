package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/machines"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// machinesTimeout bounds the wait for a cache that cannot start, as for want of a permission.
const machinesTimeout = 20 * time.Second

// machinesInput stands for all the Machines and AWSPoolMachines that have one value of the label cluster.x-k8s.io/pool-name.
func machinesInput(namespace, poolLabel string) input {
	return input{"Machines", client.ObjectKey{Namespace: namespace, Name: poolLabel}}
}

func (in *objectReader) machineWriter() machines.Writer {
	return machines.Writer{Client: in.client, Live: in.live, Owner: machines.Owner{Pool: in.objects.Meta(), Cluster: in.objects.ClusterName}}
}

// readMachines returns nil for a pool that cannot have any. The two kinds are watched from the first pool that may.
func (in *objectReader) readMachines(ctx context.Context, desired *pool.Desired, reads pool.Reads) *pool.Read[[]pool.Machine] {
	if !desired.MayHaveMachines() || in.DryRun {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, machinesTimeout)
	defer cancel()
	owner, read := in.machineWriter().Owner, &pool.Read[[]pool.Machine]{}
	in.note(machinesInput(in.id.Namespace, format.MustFormatValue(owner.MachinePool())))
	for _, kind := range []client.Object{&clusterv1.Machine{}, &v1beta2.AWSPoolMachine{}} {
		if err := in.inputs.watch(ctx, kind); err != nil && !meta.IsNoMatchError(err) {
			return &pool.Read[[]pool.Machine]{Err: err}
		}
	}
	var reader client.Reader = in.client
	if reads.Has(pool.FreshMachines) {
		reader = in.live
	}
	read.Value, read.Err = machines.Read(ctx, reader, owner)
	return read
}

// abandonMachines is for a pool whose finalizer a user removed. Those of its AWSPoolMachines would stay for ever.
func (r *reconciler) abandonMachines(ctx context.Context, id view.Pool) error {
	return machines.Writer{Client: r.client, Live: r.live, Owner: machines.Owner{Pool: &metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name}}}.RetireAll(ctx)
}
