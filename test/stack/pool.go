package stack

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// Pool describes a MachinePool and its infrastructure.
type Pool struct {
	// Infrastructure is an AWSMachinePool or AWSManagedMachinePool. The MachinePool takes its name.
	Infrastructure client.Object
	Replicas       int32
	// BootstrapData goes in the Secret <name>-bootstrap. By default it is a short cloud-config, or MIME for a nodegroup.
	BootstrapData string
	// Unowned leaves the infrastructure's owner and cluster label for Cluster API to set.
	Unowned bool
	// Edit may change the MachinePool before it is created.
	Edit func(*clusterv1.MachinePool)
}

// NewPool returns a small AWSMachinePool that the stand-in can run.
func NewPool(name string) *v1beta2.AWSMachinePool {
	pool := &v1beta2.AWSMachinePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.MaxSize = 10
	pool.Spec.AWSLaunchTemplate.InstanceType = "m5.large"
	pool.Spec.AWSLaunchTemplate.AMI.ID = awsfake.DefaultImage
	return pool
}

// NewManagedPool returns a small AWSManagedMachinePool that the stand-in can run.
func NewManagedPool(name string) *v1beta2.AWSManagedMachinePool {
	pool := &v1beta2.AWSManagedMachinePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.Scaling = &v1beta2.Scaling{MinSize: new(int32(0)), MaxSize: new(int32(10))}
	return pool
}

// MIME wraps a script as EKS wants the user data of a nodegroup that runs Amazon Linux.
func MIME(script string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n--//\nContent-Type: text/x-shellscript\n\n" + script + "\n--//--\n"
}

// CreatePool creates a bootstrap Secret, a MachinePool and its infrastructure in the cluster's namespace.
func (c *Cluster) CreatePool(ctx context.Context, pool Pool) (*clusterv1.MachinePool, error) {
	name := pool.Infrastructure.GetName()
	kind, err := c.stack.Client.GroupVersionKindFor(pool.Infrastructure)
	if err != nil {
		return nil, err
	}
	usual := "#cloud-config\nruncmd: [kubeadm join]\n"
	if _, managed := pool.Infrastructure.(*v1beta2.AWSManagedMachinePool); managed {
		usual = MIME("nodeadm init")
	}
	data := map[string][]byte{"format": []byte("cloud-config"), "value": []byte(cmp.Or(pool.BootstrapData, usual))}
	if err := c.CreateSecret(ctx, name+"-bootstrap", data); err != nil {
		return nil, err
	}
	machinePool := &clusterv1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: clusterv1.MachinePoolSpec{
			ClusterName: c.Name,
			Replicas:    &pool.Replicas,
			Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
				ClusterName:       c.Name,
				Version:           KubernetesVersion,
				Bootstrap:         clusterv1.Bootstrap{DataSecretName: new(name + "-bootstrap")},
				InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name},
			}},
		},
	}
	if pool.Edit != nil {
		pool.Edit(machinePool)
	}
	if pool.Unowned {
		// Cluster API is slow to look again for infrastructure that it did not find.
		pool.Infrastructure.SetNamespace(c.Namespace)
		if err := c.stack.Client.Create(ctx, pool.Infrastructure); err != nil {
			return nil, err
		}
		return machinePool, c.createOwned(ctx, c.Cluster, machinePool)
	}
	if err := c.createOwned(ctx, c.Cluster, machinePool); err != nil {
		return nil, err
	}
	return machinePool, c.createOwned(ctx, machinePool, pool.Infrastructure)
}
