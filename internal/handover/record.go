package handover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// RecordName names the ConfigMap that keeps the Record.
	RecordName = "berth-handover"
	recordKey  = "configurationsWithPoolWebhooks"
)

// Record lists the webhook configurations that had CAPA's pool entries when
// they were last seen. Auto means All exactly when it is empty.
type Record []string

// RecordNamespace is where a manager keeps its record. One that runs outside a pod has no namespace of its own.
func RecordNamespace(stateNamespace string) string {
	return cmp.Or(stateNamespace, metav1.NamespaceSystem)
}

// After brings a record up to date. A missing configuration stays as it was last seen.
func (r Record) After(present []Configuration) Record {
	after := slices.Clone(r)
	for _, configuration := range present {
		after = slices.DeleteFunc(after, func(key string) bool { return key == configuration.key() })
		if len(configuration.PoolEntries) > 0 {
			after = append(after, configuration.key())
		}
	}
	slices.Sort(after)
	return after
}

// ReadRecord returns the record of the managers in a namespace. It is empty if they never saw CAPA.
func ReadRecord(ctx context.Context, reader client.Reader, stateNamespace string) (Record, error) {
	stored := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	key := client.ObjectKey{Namespace: RecordNamespace(stateNamespace), Name: RecordName}
	if err := reader.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the ConfigMap %s: %w", key, err)
	}
	text, _, err := unstructured.NestedString(stored.Object, "data", recordKey)
	return strings.Fields(text), err
}

// write applies, because RBAC can limit only that way of creating to one name.
func (r Record) write(ctx context.Context, writer client.Writer, stateNamespace string) error {
	configMap := corev1apply.ConfigMap(RecordName, RecordNamespace(stateNamespace)).WithData(map[string]string{recordKey: strings.Join(r, "\n")})
	return writer.Apply(ctx, configMap, client.FieldOwner("berth"), client.ForceOwnership)
}
