package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
)

// The keys of a bootstrap Secret.
const (
	dataKey   = "value"
	formatKey = "format"
)

// bootstrapData is what a bootstrap provider made. The zero value stands for none.
type bootstrapData struct {
	// secret is the Secret's namespace/name, and hash the data's SHA-256.
	secret, hash string
	data         []byte
	isIgnition   bool
}

// readBootstrapData takes an empty dataSecretName to mean that nodes need no data.
func (p *pass) readBootstrapData(ctx context.Context) (bootstrapData, error) {
	bootstrap := p.machinePool.Spec.Template.Spec.Bootstrap
	if bootstrap.DataSecretName == nil {
		return bootstrapData{}, waiting(v1beta2.WaitingForBootstrapDataReason, "MachinePool %s has no bootstrap.dataSecretName yet", p.machinePool.Name)
	}
	key := client.ObjectKey{Namespace: p.id.Namespace, Name: *bootstrap.DataSecretName}
	if key.Name == "" {
		return bootstrapData{}, nil
	}
	var secret corev1.Secret
	found, err := p.get(ctx, key.Namespace, key.Name, &secret)
	if err == nil && !found {
		// A Secret without the cluster's label is neither cached nor watched.
		p.returnIn(p.PollInterval)
		if err = p.live.Get(ctx, key, &secret); apierrors.IsNotFound(err) {
			return bootstrapData{}, waiting(v1beta2.WaitingForBootstrapDataReason, "Secret %s does not exist", key.Name)
		}
		err = fromAPI(err)
	}
	if err != nil {
		return bootstrapData{}, err
	}
	data, present := secret.Data[dataKey]
	if !present {
		return bootstrapData{}, waiting(v1beta2.WaitingForBootstrapDataReason, "Secret %s has no key %q", key.Name, dataKey)
	}
	return bootstrapData{secret: key.String(), hash: digest.Bytes(data), data: data, isIgnition: string(secret.Data[formatKey]) == "ignition"}, nil
}
