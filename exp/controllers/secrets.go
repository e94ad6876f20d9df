package controllers

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/internal/workload"
)

// The keys of a bootstrap or kubeconfig Secret.
const (
	dataKey   = "value"
	formatKey = "format"
)

// secretValue is what Berth reads of one version of a Secret.
type secretValue struct {
	resourceVersion, format string
	// data is nil if the Secret lacks the key.
	data []byte
}

// readSecret returns nil for a Secret that does not exist. Only the metadata of Secrets is watched,
// so that no key of a cluster's reaches the manager: the content of one that a pool needs is read when it changes.
func (in *objectReader) readSecret(ctx context.Context, name string, evenUnlabelled bool) (*secretValue, error) {
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	watched, err := in.get(ctx, in.id.Namespace, name, metadata)
	if err != nil || !watched && !evenUnlabelled {
		return nil, err
	}
	key := input{kindOf(metadata), client.ObjectKey{Namespace: in.id.Namespace, Name: name}}
	if held, ok := in.inputs.secrets.Load(key); ok && watched && held.(*secretValue).resourceVersion == metadata.ResourceVersion {
		return held.(*secretValue), nil
	}
	if !watched {
		// A Secret without the cluster's label is not watched.
		in.next.within(in.PollInterval)
	}
	var secret corev1.Secret
	if err := in.live.Get(ctx, key.key, &secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	value := &secretValue{resourceVersion: secret.ResourceVersion, format: string(secret.Data[formatKey])}
	if data, present := secret.Data[dataKey]; present {
		value.data = append([]byte{}, data...)
	}
	in.inputs.secrets.Store(key, value)
	return value, nil
}

// readBootstrapData takes an empty dataSecretName to mean that nodes need no data.
func (in *objectReader) readBootstrapData(ctx context.Context) (pool.Bootstrap, error) {
	missing := func(format string, args ...any) (pool.Bootstrap, error) {
		return pool.Bootstrap{Missing: pool.Wait(v1beta2.WaitingForBootstrapDataReason, format, args...)}, nil
	}
	machinePool := in.objects.MachinePool
	name := machinePool.Spec.Template.Spec.Bootstrap.DataSecretName
	if name == nil {
		return missing("MachinePool %s has no bootstrap.dataSecretName yet", machinePool.Name)
	}
	if *name == "" {
		return pool.Bootstrap{}, nil
	}
	switch secret, err := in.readSecret(ctx, *name, true); {
	case err != nil:
		return pool.Bootstrap{}, err
	case secret == nil:
		return missing("Secret %s does not exist", *name)
	case secret.data == nil:
		return missing("Secret %s has no key %q", *name, dataKey)
	default:
		return translate.Bootstrap(in.id.Namespace+"/"+*name, secret.data, secret.format), nil
	}
}

func (in *objectReader) readWorkload(ctx context.Context) (workload.Target, error) {
	objects := in.objects
	target := workload.Target{Pool: in.id, Cluster: objects.Cluster, Machine: &clusterv1.Machine{}}
	if target.Cluster == nil {
		target.Cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: in.id.Namespace, Name: objects.ClusterName}}
	}
	// Drain rules select Machines, so they get the labels that one of this pool would have.
	target.Machine.Namespace, target.Machine.Labels = in.id.Namespace, map[string]string{clusterv1.ClusterNameLabel: objects.ClusterName}
	if machinePool := objects.MachinePool; machinePool != nil {
		maps.Copy(target.Machine.Labels, machinePool.Spec.Template.Labels)
		target.Machine.Labels[clusterv1.MachinePoolNameLabel] = format.MustFormatValue(machinePool.Name)
	}
	if in.DryRun {
		return target, nil
	}
	secret, err := in.readSecret(ctx, objects.ClusterName+"-kubeconfig", false)
	if secret != nil {
		target.Kubeconfig = secret.data
	}
	return target, err
}
