//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// otherProviders plays CAPA and the kubeadm providers: it reports each of their objects as built.
type otherProviders struct {
	site
	network awsfake.Network
	// workload is the kubeconfig of the API server that holds the Nodes.
	workload []byte
}

var (
	infrastructure = capa.InfrastructureGroupVersion.WithKind
	controlPlane   = capa.ControlPlaneGroupVersion.WithKind
	bootstrap      = schema.GroupVersion{Group: "bootstrap.cluster.x-k8s.io", Version: "v1beta2"}.WithKind
)

func clusterOf(object client.Object) string { return object.GetLabels()[clusterv1.ClusterNameLabel] }

const endpointField = `"controlPlaneEndpoint": {"host": "127.0.0.1", "port": 1}`

func (p otherProviders) start(t *testing.T) {
	builders := map[schema.GroupVersionKind]func(context.Context, client.Object) error{
		infrastructure(capa.AWSClusterKind):           p.buildNetwork,
		infrastructure("AWSManagedCluster"):           p.buildNetwork,
		controlPlane(capa.AWSManagedControlPlaneKind): p.buildEKS,
		controlPlane("KubeadmControlPlane"):           p.buildControlPlane,
		bootstrap("NodeadmConfig"):                    p.buildBootstrapData,
		bootstrap("KubeadmConfig"):                    p.buildBootstrapData,
	}
	ctx, done := t.Context(), make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			for kind, build := range builders {
				if err := p.buildAll(ctx, kind, build); client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
					t.Errorf("playing the provider of %s: %v", kind.Kind, err)
					return
				}
			}
		}
	}()
}

func (p otherProviders) buildAll(ctx context.Context, kind schema.GroupVersionKind, build func(context.Context, client.Object) error) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	if err := p.Client.List(ctx, list); err != nil {
		return err
	}
	for i := range list.Items {
		if object := &list.Items[i]; object.Object["status"] == nil && clusterOf(object) != "" {
			if err := build(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p otherProviders) buildNetwork(ctx context.Context, object client.Object) error {
	network := capa.Network{VPC: capa.VPC{ID: p.network.VPCID}}
	for _, subnet := range slices.Concat(p.network.Private, p.network.Public) {
		network.Subnets = append(network.Subnets, capa.Subnet{ID: subnet.Tags["Name"], ResourceID: subnet.ID, AvailabilityZone: subnet.Zone, IsPublic: &subnet.Public})
	}
	text, err := json.Marshal(network)
	if err != nil {
		return err
	}
	if err := p.Client.Patch(ctx, object, stack.MergePatch(`{"spec": {%s, "network": %s}}`, endpointField, text)); err != nil {
		return err
	}
	return p.Client.Status().Patch(ctx, object, stack.ReadyStatus(p.network))
}

func (p otherProviders) buildEKS(ctx context.Context, object client.Object) error {
	return errors.Join(
		p.createSecret(ctx, object, clusterOf(object)+"-kubeconfig", p.workload),
		p.Client.Patch(ctx, object, stack.MergePatch(`{"spec": {"eksClusterName": %q}}`, clusterOf(object))),
		p.buildNetwork(ctx, object),
		p.Client.Status().Patch(ctx, object, stack.MergePatch(`{"status": {"initialized": true, "externalManagedControlPlane": true, "version": %q}}`, stack.KubernetesVersion)),
	)
}

func (p otherProviders) buildControlPlane(ctx context.Context, object client.Object) error {
	return errors.Join(
		p.createSecret(ctx, object, clusterOf(object)+"-kubeconfig", p.workload),
		p.Client.Status().Patch(ctx, object, stack.MergePatch(`{"status": {"initialization": {"controlPlaneInitialized": true},
			"version": %q, "replicas": 1, "readyReplicas": 1, "availableReplicas": 1, "upToDateReplicas": 1}}`, stack.KubernetesVersion)),
	)
}

func (p otherProviders) buildBootstrapData(ctx context.Context, object client.Object) error {
	return errors.Join(
		p.createSecret(ctx, object, object.GetName(), []byte("#cloud-config\n")),
		p.Client.Status().Patch(ctx, object, stack.MergePatch(`{"status": {"dataSecretName": %q, "ready": true, "initialization": {"dataSecretCreated": true}}}`, object.GetName())),
	)
}

func (p otherProviders) createSecret(ctx context.Context, owner client.Object, name string, value []byte) error {
	secret := &corev1.Secret{Type: clusterv1.ClusterSecretType, Data: map[string][]byte{"value": value}, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: clusterOf(owner)},
	}}
	if err := controllerutil.SetControllerReference(owner, secret, p.Scheme); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, secret))
}
