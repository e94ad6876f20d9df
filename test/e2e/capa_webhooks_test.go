//go:build e2e

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/stack"
)

// Two kustomizations of the names in CAPA's components.
const unpatched, withComponent = "testdata/unpatched", "testdata/hand-over"

// serveCAPAWebhooks installs the pool entries of a kustomization, or replaces them, and answers for them.
func serveCAPAWebhooks(t *testing.T, s *stack.Stack, kustomization string) {
	server := httptest.NewTLSServer(http.HandlerFunc(admitAsCAPA))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for document := range strings.SplitSeq(kustomize(t, kustomization), "\n---\n") {
		var configuration registrationv1.ValidatingWebhookConfiguration
		if check(t, yaml.Unmarshal([]byte(document), &configuration)); len(configuration.Webhooks) == 0 {
			continue
		}
		configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, func(w registrationv1.ValidatingWebhook) bool { return !strings.Contains(w.Name, "machinepool.") })
		for i := range configuration.Webhooks {
			webhook := &configuration.Webhooks[i]
			parts := strings.Split(webhook.Name, ".")
			webhook.AdmissionReviewVersions, webhook.SideEffects = []string{"v1"}, new(registrationv1.SideEffectClassNone)
			webhook.ClientConfig = registrationv1.WebhookClientConfig{URL: new(server.URL + "/" + parts[0] + "/" + parts[1]), CABundle: authority}
			webhook.Rules = []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{v1beta2.GroupVersion.Group}, APIVersions: []string{"v1beta2"}, Resources: []string{parts[1] + "s"}},
			}}
		}
		// Both kinds of configuration have these fields, so the one type serves.
		object := &metav1.PartialObjectMetadata{TypeMeta: configuration.TypeMeta, ObjectMeta: configuration.ObjectMeta}
		apply := client.RawPatch("application/apply-patch+yaml", must(json.Marshal(configuration))(t))
		check(t, s.Client.Patch(t.Context(), object, apply, client.FieldOwner("capa")))
	}
}

// admitAsCAPA has the rules that matter to Berth: a nodegroup gets a name, and keeps its zones.
func admitAsCAPA(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var pool, old v1beta2.AWSManagedMachinePool
	_ = json.Unmarshal(review.Request.Object.Raw, &pool)
	isUpdate := json.Unmarshal(review.Request.OldObject.Raw, &old) == nil
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	switch {
	case r.URL.Path == "/default/awsmanagedmachinepool" && pool.Spec.EKSNodegroupName == "":
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = []byte(`[{"op": "add", "path": "/spec/eksNodegroupName", "value": "` + review.Request.Namespace + "_" + pool.Name + `"}]`)
	case r.URL.Path == "/validation/awsmanagedmachinepool" && isUpdate && !slices.Equal(pool.Spec.AvailabilityZones, old.Spec.AvailabilityZones):
		response.Allowed, response.Result = false, &metav1.Status{Message: "spec.availabilityZones: field is immutable"}
	}
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}
