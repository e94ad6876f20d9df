package controllers_test

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/test/stack"
)

// This API server is the test's own, and lacks CAPA's EKS and identity CRDs too.
func TestManagerStopsWhileItsCRDIsCAPAs(t *testing.T) {
	own, err := stack.Start(stack.Options{AWSClusterOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := own.Stop(); err != nil {
			t.Error(err)
		}
	})
	w := newWorld(t, setting{stack: own})
	plain, narrowed := stack.NewPool("plain"), stack.NewPool("narrowed")
	narrowed.Spec.Placement = &v1beta2.Placement{ExcludeZones: []string{"us-east-1a"}}
	w.add(plain, 1)
	w.add(narrowed, 1)
	w.awaitReady(plain)
	w.awaitReady(narrowed)
	w.forgetCalls()

	var crd apiextensionsv1.CustomResourceDefinition
	w.must(w.Client.Get(t.Context(), client.ObjectKey{Name: "awsmachinepools.infrastructure.cluster.x-k8s.io"}, &crd))
	whole := crd.Spec.DeepCopy()
	for _, part := range []string{"spec", "status"} {
		delete(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[part].Properties, "placement")
	}
	w.must(w.Client.Update(t.Context(), &crd))
	w.await(plain, v1beta2.ReadyCondition, v1beta2.SchemaOutdatedReason, "apply its CRDs again")
	w.patch(w.machinePoolOf(plain), `{"spec": {"replicas": 2}}`)
	// Anyone's write now stores the pool without its placement.
	edits := 0
	w.eventually(func() error {
		edits++
		w.patch(narrowed, `{"metadata": {"labels": {"edit": "%d"}}}`, edits)
		w.reload(narrowed)
		return differs("placement", narrowed.Spec.Placement, nil)
	})
	w.wantWrites()

	w.must(w.Client.Get(t.Context(), client.ObjectKeyFromObject(&crd), &crd))
	crd.Spec = *whole
	w.must(w.Client.Update(t.Context(), &crd))
	w.await(narrowed, v1beta2.ReadyCondition, v1beta2.SchemaOutdatedReason, "lost spec.placement")
	w.awaitReady(plain)
	w.wantWrites("UpdateAutoScalingGroup")
	w.patch(narrowed, `{"spec": {"placement": {"excludeZones": ["us-east-1a"]}}}`)
	w.awaitReady(narrowed)
	w.wantWrites()

	// An edit that takes the field away is no pruning.
	w.patch(narrowed, `{"spec": {"placement": null}}`)
	w.awaitSubnets("narrowed", w.cluster.Network.Private...)

	w.patch(w.cluster.Infrastructure, `{"spec": {"identityRef": {"kind": %q, "name": "any"}}}`, capa.RoleIdentityKind)
	w.await(plain, v1beta2.ReadyCondition, v1beta2.IdentityUnusableReason, "any does not exist")
}
