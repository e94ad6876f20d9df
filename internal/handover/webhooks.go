package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var configurationKinds = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}

// Configuration is a webhook configuration of either kind.
type Configuration struct {
	Kind, Name string
	// PoolEntries holds CAPA's webhooks for the pool kinds. Both kinds of webhook agree in all that Berth reads.
	PoolEntries []admissionv1.ValidatingWebhook
}

func (c Configuration) key() string { return c.Kind + "/" + c.Name }

// ReadConfigurations lists every webhook configuration, since installers name CAPA's differently.
func ReadConfigurations(ctx context.Context, reader client.Reader) ([]Configuration, error) {
	var all []Configuration
	for _, kind := range configurationKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind + "List"))
		if err := reader.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("reading the webhook configurations: %w", err)
		}
		for i := range list.Items {
			var read admissionv1.ValidatingWebhookConfiguration
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, &read); err != nil {
				return nil, err
			}
			entries := slices.DeleteFunc(read.Webhooks, func(webhook admissionv1.ValidatingWebhook) bool { return !isPoolEntry(webhook.Name) })
			all = append(all, Configuration{Kind: kind, Name: read.Name, PoolEntries: entries})
		}
	}
	return all, nil
}

// isPoolEntry goes by CAPA's names, because a policy engine may have webhooks on pools too.
func isPoolEntry(name string) bool {
	_, rest, _ := strings.Cut(name, ".")
	return rest == "awsmachinepool.infrastructure.cluster.x-k8s.io" || rest == "awsmanagedmachinepool.infrastructure.cluster.x-k8s.io"
}
