package pin_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/pin"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: tenant}
spec:
  selector:
    matchLabels: &labels
      app: api
  template:
    metadata:
      labels: *labels
    spec:
      tolerations:
        - key: own # Mine.
          operator: Exists

      # The server.
      containers:
        - {name: api, image: "api:1"}
`

func run(t *testing.T, text string, options pin.Options) (*pin.Result, error) {
	t.Helper()
	options.ControlPlaneKey, options.ClusterKey, options.ColocationKey = pin.DefaultControlPlaneKey, pin.DefaultClusterKey, pin.DefaultColocationKey
	return pin.Files([]manifest.File{{Name: "in.yaml", Text: []byte(text)}}, &options)
}

func TestDefaults(t *testing.T) {
	withCount := strings.Replace(deployment, "spec:\n", "spec:\n  replicas: 2\n  strategy: {rollingUpdate: {maxSurge: 2}}\n", 1)
	asJSON, err := yaml.YAMLToJSON([]byte(deployment))
	if err != nil {
		t.Fatal(err)
	}
	type outcome struct {
		Replicas                    int32
		AcrossZones, NoSurge, Warns bool
	}
	for _, c := range []struct {
		name, input string
		options     pin.Options
		want        outcome
	}{
		{"one replica", deployment, pin.Options{}, outcome{1, false, false, false}},
		{"highly available", deployment, pin.Options{HighlyAvailable: true}, outcome{3, true, true, false}},
		{"its own count wins", withCount, pin.Options{HighlyAvailable: true}, outcome{2, true, true, true}},
		{"and a given count over that", withCount, pin.Options{Replicas: new(1)}, outcome{1, false, false, false}},
		{"a StatefulSet", strings.Replace(deployment, "Deployment", "StatefulSet", 1), pin.Options{HighlyAvailable: true}, outcome{3, true, false, false}},
		{"JSON", string(asJSON), pin.Options{HighlyAvailable: true}, outcome{3, true, true, false}},
		{"CRLF", strings.ReplaceAll(deployment, "\n", "\r\n"), pin.Options{}, outcome{1, false, false, false}},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, err := run(t, c.input, c.options)
			if err != nil {
				t.Fatal(err)
			}
			var got appsv1.Deployment
			if err := yaml.UnmarshalStrict([]byte(result.Text), &got); err != nil {
				t.Fatal(err)
			}
			pod, rollout := got.Spec.Template.Spec, got.Spec.Strategy.RollingUpdate
			noSurge := rollout != nil && rollout.MaxSurge.IntValue() == 0 && rollout.MaxUnavailable.IntValue() == 1 && got.Spec.Strategy.Type == "RollingUpdate"
			if diff := cmp.Diff(c.want, outcome{*got.Spec.Replicas, pod.Affinity.PodAntiAffinity != nil, noSurge, len(result.Warnings) > 0}); diff != "" {
				t.Error(diff)
			}
			if len(got.Spec.Selector.MatchLabels) != 1 || got.Spec.Template.Labels[pin.DefaultColocationKey] != "tenant" || len(pod.Tolerations) != 3 {
				t.Errorf("wrong selector, labels or tolerations:\n%s", result.Text)
			}
			if again, err := run(t, result.Text, c.options); err != nil || again.Text != result.Text {
				t.Errorf("a second run gives %+v, %v", again, err)
			}
		})
	}
}

func TestEveryOtherLineStays(t *testing.T) {
	plain := strings.NewReplacer(" &labels", "", " *labels", "\n        app: api").Replace(deployment)
	list := "kind: List\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(plain), "\n", "\n  ") + "\n- kind: Service\n"
	input := "# Top.\n---\nkind: Secret\ndata:   {a: '${B}'}\n--- # Next.\n" + plain + "---\n" + list
	result, err := run(t, input, pin.Options{HighlyAvailable: true})
	if err != nil {
		t.Fatal(err)
	}
	rest := result.Text
	for line := range strings.Lines(input) {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("%q is lost from:\n%s", line, result.Text)
		}
	}
	if strings.Count(result.Text, "replicas: 3") != 2 || len(result.Objects) != 4 {
		t.Errorf("want two workloads among four objects:\n%s", result.Text)
	}
}

func TestAnotherClusterTakesThePlaceOfTheFirst(t *testing.T) {
	first, err := run(t, deployment, pin.Options{Cluster: "first"})
	if err != nil {
		t.Fatal(err)
	}
	second, err := run(t, first.Text, pin.Options{Cluster: "second"})
	if err != nil || strings.Contains(second.Text, "first") {
		t.Errorf("got %+v, %v", second, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{", namespace: tenant", "", "in.yaml:1: Deployment api: it has no namespace"},
		{"  selector:", "  other:", "spec.selector: required"},
		{"  selector:", "  replicas: ${N}\n  selector:", "spec.replicas: want a whole number"},
		{"      # The server.", "      affinity: none", "affinity: want a map"},
		{"Deployment", "DaemonSet", "no Deployment or StatefulSet"},
	} {
		if _, err := run(t, strings.Replace(deployment, c[0], c[1], 1), pin.Options{}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}
