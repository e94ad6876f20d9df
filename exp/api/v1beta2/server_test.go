package v1beta2_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/stack"
)

const group, nodegroup = "AWSMachinePool", "AWSManagedMachinePool"

// server refuses unknown fields, as kubectl has it do.
var server client.Client

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	s, err := stack.Start(stack.Options{AWSClusterOnly: true})
	if err == nil {
		server = client.WithFieldValidation(s.Client, "Strict")
		m.Run()
		err = s.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// object makes one of a kind from the YAML of its spec and status.
func object(t *testing.T, kind, body string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(body), &o.Object))
	o.SetGroupVersionKind(v1beta2.GroupVersion.WithKind(kind))
	o.SetNamespace("default")
	o.SetGenerateName("pool-")
	return o
}

// withSpec puts the fields of a spec, in YAML's flow style, where the kind has them.
func withSpec(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	if strings.HasPrefix(kind, group) && !strings.Contains(fields, "awsLaunchTemplate") {
		fields = "awsLaunchTemplate: {}, " + fields
	}
	if strings.HasSuffix(kind, "Template") {
		fields = "template: {spec: {" + fields + "}}"
	}
	return object(t, kind, "spec: {"+fields+"}")
}

func merge(t *testing.T, body string) client.Patch {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(body))
	must(t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

// wantCopiesAccepted creates a stored object anew, as clusterctl move does and as a Go client would.
func wantCopiesAccepted(t *testing.T, stored *unstructured.Unstructured) {
	t.Helper()
	typed, err := server.Scheme().New(stored.GroupVersionKind())
	must(t, err)
	for _, read := range []client.Object{stored.DeepCopy(), typed.(client.Object)} {
		must(t, server.Get(t.Context(), client.ObjectKeyFromObject(stored), read))
		read.SetName("")
		read.SetResourceVersion("")
		if err := server.Create(t.Context(), read, client.DryRunAll); err != nil {
			t.Errorf("read back as %T: %v", read, err)
		}
	}
}
