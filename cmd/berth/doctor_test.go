package main

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/doctor"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

func provider(name string, arguments ...string) *appsv1.Deployment {
	labels := map[string]string{clusterv1.ProviderNameLabel: name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "manager", Image: "manager", Args: arguments}}},
		}},
	}
}

func TestDoctor(t *testing.T) {
	s := newCAPASite(t)
	do := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	patch := func(text string) client.Patch { return client.RawPatch(types.JSONPatchType, []byte(text)) }

	berth("", "doctor").want(t, 0, "crds ok", "webhooks ok", "no Deployment of Berth's manager", "pools skipped")
	manager, capa := provider("infrastructure-berth"), provider("infrastructure-aws", "--feature-gates=EKS=true,MachinePool=false")
	do(s.Client.Create(ctx, manager))
	do(s.Client.Create(ctx, capa))
	berth("", "doctor").want(t, exitFailed, "has no available replica")
	manager.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	do(s.Client.Status().Update(ctx, manager))
	berth("", "doctor", "--live").want(t, 0, "controllers ok", "credentials ok", "pools ok")

	do(s.Client.Patch(ctx, s.cluster.Cluster, patch(`[{"op": "add", "path": "/metadata/annotations", "value": {"`+infrav1.ExcludeZonesAnnotation+`": "us-east-1a"}}]`)))
	berth("", "doctor", "--live").want(t, 0, "team/group runs in subnet-", "(Hold)", "Fix: name its present subnets")

	// What an upgrade of CAPA puts back, and some other trouble.
	do(s.Client.Patch(ctx, s.cluster.Infrastructure, patch(`[{"op": "add", "path": "/spec/identityRef", "value": {"kind": "AWSClusterRoleIdentity", "name": "gone"}}]`)))
	do(s.Client.Patch(ctx, capa, patch(`[{"op": "remove", "path": "/spec/template/spec/containers/0/args"}]`)))
	do(s.Client.Create(ctx, provider("cluster-api", "--feature-gates", "MachinePool=false")))
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: doctor.CRDName(infrav1.AWSMachinePoolKind)}}
	do(s.Client.Patch(ctx, crd, patch(`[
		{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/placement"},
		{"op": "add", "path": "/spec/versions/-", "value": {"name": "v1beta1", "served": false, "storage": false, "schema": {"openAPIV3Schema": {"type": "object"}}}}]`)))
	do(s.Client.Status().Patch(ctx, crd, patch(`[{"op": "add", "path": "/status/storedVersions/-", "value": "v1beta1"}]`)))
	do(s.Client.Create(ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "capa-mutating-webhook-configuration"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "default.awsmachinepool.infrastructure.cluster.x-k8s.io", AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(admissionv1.SideEffectClassNone), ClientConfig: admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:1")},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{infrav1.GroupVersion.Group}, APIVersions: []string{"v1beta2"}, Resources: []string{"awsmachinepools"}},
			}},
		}},
	}))
	s.cloud.SetHook(func(awsfake.Call) awsfake.Fault { return awsfake.AccessDenied })
	berth("", "doctor", "--live").want(t, exitFailed,
		"AWSMachinePool lacks spec.placement,", "stored as v1beta1", "capa-mutating-webhook-configuration still has default.awsmachinepool",
		"CAPA (default/infrastructure-aws) reconciles pools too", "own MachinePool gate is off", "AWSClusterRoleIdentity gone, which does not exist",
		"credentials problem AWS in us-east-1", "pools skipped")
}
