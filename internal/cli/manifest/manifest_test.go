package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

const clean = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: c}
spec:
  infrastructureRef: {kind: AWSManagedCluster, name: c}
  controlPlaneRef: {kind: AWSManagedControlPlane, name: c}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: c}
spec:
  region: us-east-1
  network:
    subnets:
    - {id: subnet-1, availabilityZone: us-east-1a, isPublic: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: p}
spec:
  clusterName: c
  failureDomains: [us-east-1b]
  template: {spec: {infrastructureRef: {kind: AWSManagedMachinePool, name: p}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata: {name: p}
spec:
  availabilityZones: [us-east-1a]
  availabilityZoneSubnetType: public
  instanceType: m6i.large
`

func edited(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(clean) }

func variables(name string) (string, bool) {
	value, set := map[string]string{"ZONE": "us-east-1a", "ZONES": "[us-east-1a]", "TYPE": "PUBLIC"}[name]
	return value, set
}

func load(t testing.TB, text string) (*manifest.Set, error) {
	t.Helper()
	files, err := manifest.ReadFiles([]string{"-"}, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	files[0].Name = "in.yaml"
	return manifest.Loader{Variables: variables}.Load(t.Context(), files)
}

func resolve(t testing.TB, text string) (*manifest.Resolved, error) {
	t.Helper()
	set, err := load(t, text)
	if err != nil {
		return nil, err
	}
	return set.Resolve("")
}

func asJSON(t *testing.T) []string {
	t.Helper()
	var values []string
	for document := range strings.SplitSeq(clean, "---\n") {
		value, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, string(value))
	}
	return values
}

func TestFormsThatPeopleHave(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF":               edited("\n", "\r\n"),
		"CR":                 edited("\n", "\r"),
		"JSON, then YAML":    `{"Subnets": []}` + "\n" + clean,
		"PowerShell":         utf16,
		"files joined":       "\uFEFF" + edited("---\n", "\uFEFF---\n"),
		"directives":         "%YAML 1.2\n---\n" + edited("---\n", "...\n%YAML 1.1\n---\n"),
		"Helm":               "---\n# Source: a.yaml\n\n---\n" + edited("---\n", "--- # next\n# Source: b.yaml\n"),
		"JSON values":        strings.Join(asJSON(t), "\n"),
		"a List":             `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(asJSON(t), ",") + "]}",
		"twice":              clean + "---\n" + clean,
		"v1beta1":            edited("v1beta2", "v1beta1") + "  updateConfig: {maxUnavailablePrecentage: 10}\n",
		"YAML 1.1":           edited("isPublic: true", "isPublic: yes"),
		"empty fields":       clean + "  subnets:\n  placement:\n",
		"merged keys":        edited("  instanceType:", "  <<: {instanceType: t3.small}\n  instanceType:"),
		"one namespace":      edited("metadata: {name: c}", "metadata: {name: c, namespace: team}"),
		"old EKS references": edited("kind: AWSManagedCluster", "kind: AWSManagedControlPlane", "  controlPlaneRef:", "  #"),
		"kubectl get": edited("{name: p}\n", "{name: p, uid: a1, creationTimestamp: 2026-01-01T00:00:00Z, managedFields: [{manager: m, fieldsV1: {'f:spec': {}}}]}\n") +
			"status: {ready: true, fieldOfTomorrow: 1}\n",
		"other kinds": clean + "---\napiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: c}\n" +
			"---\napiVersion: v1\nkind: ConfigMap\ndata: {a: '1', a: '2', script: '${array[@]} ${ ${HOME'}\n---\n- op: add\n",
		"variables":       edited("[us-east-1a]", "${ZONES}", "Zone: us-east-1a", "Zone: ${ ZONE }", "Type: public", "Type: ${TYPE,,}"),
		"defaults":        edited("[us-east-1a]", "[${OTHER:=${ZONE}}]", "m6i.large", "${SIZE:-m6i.large}"),
		"unset elsewhere": edited("name: c", "name: ${CLUSTER}", "Name: c", "Name: ${CLUSTER}") + "  diskSize: ${DISK}\n  taints: [{key: k, value: ${V}, effect: no-execute}]\n",
	} {
		t.Run(name, func(t *testing.T) {
			resolved, err := resolve(t, text)
			if err != nil || len(resolved.Pools) != 1 {
				t.Fatalf("want one pool, got %+v, %v", resolved, err)
			}
			pool := resolved.Pools[0]
			want := placement.Request{
				Zones: []string{"us-east-1a"}, FailureDomains: []string{"us-east-1b"}, Type: placement.Public,
				InstanceTypes: []string{"m6i.large"}, Nodegroup: true, ExcludeZones: []string{},
			}
			if diff := cmp.Diff(want, translate.ManagedMachinePool(pool.Nodegroup, pool.MachinePool, pool.Cluster.Cluster).Request); diff != "" {
				t.Error(diff)
			}
			if s := translate.Facts(pool.Cluster.Infrastructure).Declared[0]; s.ID != "subnet-1" || s.Zone != "us-east-1a" || s.Type != placement.Public {
				t.Errorf("the cluster declares %+v", s)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const subnet = `{"Subnets": [{"SubnetId": "subnet-1", "VpcId": "vpc-1"}]}`
	for _, c := range [][2]string{
		{edited("  region:", "   region: x\n  region:"), "in.yaml:12: not valid YAML"},
		{edited("  instanceType", "\tinstanceType"), "not tabs"},
		{clean + "{{- if .Values.x }}\n", "helm template"},
		{clean + "  instanceType: t3.small\n", `in.yaml:32: not valid YAML or JSON: key "instanceType" already set`},
		{edited("---\n", ""), "put --- between two objects"},
		{edited("availabilityZones", "availabilityZone"), "in.yaml:25: AWSManagedMachinePool p: spec.availabilityZone: unknown field; did you mean availabilityZones?"},
		{clean + "  subnets: [{filters: [{name: a, value: b}]}]\n", "spec.subnets[0].filters[0].value: unknown field; did you mean values?"},
		{clean + "placement: {}\n", "p: placement: unknown field"},
		{edited("Type: public", "Type: Public"), `spec.availabilityZoneSubnetType: Unsupported value: "Public": supported values: "public", "private", "all"`},
		{edited("[us-east-1a]", "us-east-1a"), "spec.availabilityZones: must be of type array"},
		{clean + "  placement: {minZones: 3, maxZones: 2}\n", "spec.placement: minZones must not exceed maxZones"},
		{edited("name: p", "name: My_Pool"), "metadata.name: want lowercase"},
		{edited("failureDomains", "failureDomain"), "MachinePool p: spec.failureDomain: unknown field; did you mean failureDomains?"},
		{edited("[us-east-1b]", "us-east-1b"), "spec.failureDomains: want a list, not this string"},
		{edited("isPublic", "ispublic"), "spec.network.subnets[0].ispublic: unknown field; did you mean isPublic?"},
		{edited("isPublic: true", `isPublic: "true"`), "spec.network.subnets.isPublic: want true or false"},
		{edited("infrastructure.cluster.x-k8s.io/v1beta2", "infrastructure.cluster.x-k8s.io/v1alpha4"), "apiVersion: want"},
		{edited("[us-east-1a]", "[${UNSET}]"), "spec.availabilityZones[0]: the variable UNSET is not set"},
		{edited("id: subnet-1", "id: subnet-${N}"), "spec.network.subnets[0].id: the variable N is not set"},
		{edited("Name: c", "Name: d"), `MachinePool p: spec.clusterName: no Cluster "d" in namespace default`},
		{edited("ControlPlane, name: c", "ControlPlane, name: d"), `Cluster c: spec.controlPlaneRef: no AWSManagedControlPlane "d"`},
		{edited("Pool, name: p", "Pool, name: q"), `infrastructureRef: no AWSManagedMachinePool "q"`},
		{edited("{name: c}", "{name: c, namespace: a}", "{name: p}", "{name: p, namespace: b}"), "there is one in namespace a"},
		{edited("kind: MachinePool", "kind: MachineDeployment"), "no MachinePool in namespace default refers to it"},
		{clean + "---\n" + edited("m6i", "m7i"), "defined differently at in.yaml:25"},
		{`{"Subnets": [], "NextToken": "abc"}`, "only part of a list"},
		{`{"Subnets": [{"SubnetId": "subnet-1"}]}`, "Subnets[0].VpcId is missing"},
		{subnet + strings.Replace(subnet, "vpc-1", "vpc-2", 1), "subnet-1 is described differently"},
		{subnet + "\n" + subnet[:20], "in.yaml:2: not valid YAML or JSON"},
		{`[{"SubnetId": "subnet-1"}]`, "no --query"},
	} {
		if _, err := resolve(t, c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v\nwant %s", err, c[1])
		}
	}
}

func TestAnUnsetSizeIsPointedOut(t *testing.T) {
	resolved, err := resolve(t, clean+"  scaling: {maxSize: ${MOST}}\n")
	if err != nil || len(resolved.Notes) != 1 || !strings.Contains(resolved.Notes[0], "spec.scaling.maxSize: the variable MOST is not set") {
		t.Errorf("got %+v, %v", resolved, err)
	}
}

func TestEC2TagsAreNotTemplates(t *testing.T) {
	set, err := load(t, "Subnets:\n- {SubnetId: s, VpcId: v, Tags: [{Key: k, Value: '${ZONE}'}]}\n")
	if err != nil || set.EC2.ReportedSubnets()[0].Tags["k"] != "${ZONE}" {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestFilesGoOverStoredObjects(t *testing.T) {
	stored := edited("{name: c}", "{name: c, namespace: default}", "{name: p}", "{name: p, namespace: default}", "id: subnet-1", "id: subnet-1, resourceID: subnet-real") +
		"  eksNodegroupName: made\nstatus: {replicas: 3}\n" +
		"---\napiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: AWSMachinePool\nmetadata: {name: orphan, namespace: default}\n"
	var objects []map[string]any
	for document := range strings.SplitSeq(stored, "---\n") {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	set, err := load(t, edited("m6i", "m7i"))
	if err != nil {
		t.Fatal(err)
	}
	if err := set.AddStored(t.Context(), objects); err != nil {
		t.Fatal(err)
	}
	resolved, err := set.Resolve("default")
	if err != nil || len(resolved.Pools) != 1 || len(resolved.Notes) != 1 {
		t.Fatalf("want one pool, and a note on the orphan; got %+v, %v", resolved, err)
	}
	pool := resolved.Pools[0]
	got := []any{pool.Nodegroup.Spec.InstanceType, pool.Nodegroup.Spec.EKSNodegroupName, pool.Nodegroup.Status.Replicas, pool.Cluster.Infrastructure.Network.Subnets[0].ResourceID}
	if diff := cmp.Diff([]any{"m7i.large", "made", int32(3), "subnet-real"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFolders(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.yaml", "deep/er/b.YML", "c.json", "notes.txt", ".git/d.yaml", "._a.yaml"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, err := manifest.ReadFiles([]string{root, filepath.Join(root, "a.yaml")}, nil)
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file.Name))
	}
	if got := strings.Join(names, " "); err != nil || got != "a.yaml c.json b.YML" {
		t.Errorf("read %s, %v", got, err)
	}

	if err := os.Truncate(filepath.Join(root, "c.json"), manifest.SizeLimit+1); err != nil {
		t.Fatal(err)
	}
	if _, err := manifest.ReadFiles([]string{root}, nil); err == nil || !strings.Contains(err.Error(), "c.json takes the input past the limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}

// FuzzLoad holds that any input gives an error that names the file, or pools that can be placed.
func FuzzLoad(f *testing.F) {
	f.Add(clean)
	f.Add(edited("[us-east-1a]", "[${A:=${B}}]") + "  subnets: [{filters: [{name: tag-key, values: ['*']}]}]\n  labels: {${K}: $$}\n")
	f.Add(`{"kind": "List", "items": [{"Subnets": [{"SubnetId": "s", "VpcId": "v"}], "RouteTables": [{"RouteTableId": "r", "Routes": []}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		resolved, err := resolve(t, text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "in.yaml") {
				t.Errorf("no file is named in: %v", err)
			}
			return
		}
		for _, pool := range resolved.Pools {
			if (pool.Group == nil) == (pool.Nodegroup == nil) || pool.MachinePool == nil || pool.Cluster.Infrastructure == nil {
				t.Errorf("incomplete: %+v", pool)
			}
		}
	})
}
