package openshift_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cluster-api-berth/berth/internal/cli/impossible"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/openshift"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
)

// Subnets of examples/shop/network.json.
const privateA, privateB, publicA = "subnet-03ebea2fe268669cf", "subnet-00be38e57bcad0c2f", "subnet-0e975fa82863d6b53"

func config(aws, rest string) string {
	return "platform: {aws: {region: us-east-1, amiID: ami-1, " + aws + "}}\npullSecret: hidden\n" + rest + "\n"
}

func zones(letters string) string {
	return "zones: [us-east-1" + strings.Join(strings.Split(letters, ""), ", us-east-1") + "]"
}

func machine(index int, zone, subnet string) string {
	return fmt.Sprintf(`---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata: {name: id-master-%d, labels: {machine.openshift.io/cluster-api-machine-role: master}}
spec: {providerSpec: {value: {custom: kept, placement: {region: us-east-1, availabilityZone: us-east-1%s}, subnet: %s}}}
`, index, zone, subnet)
}

func generate(t *testing.T, text string, withFacts bool, naming openshift.Naming) (*openshift.Result, error) {
	t.Helper()
	files := []manifest.File{{Name: "in.yaml", Text: []byte(text)}}
	if withFacts {
		facts, err := os.ReadFile("../../../examples/shop/network.json")
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, manifest.File{Text: facts})
	}
	set, err := manifest.Loader{Keep: openshift.Reads}.Load(t.Context(), files)
	if err != nil {
		return nil, err
	}
	input, err := openshift.Decode(set.Others, "id")
	if err != nil {
		return nil, err
	}
	return openshift.Generate(input, openshift.Options{InfraID: "id", Facts: plan.FromFiles(set.Descriptions)(nil), Naming: naming})
}

// outline gives the zone letters of the failure domains, and then each MachineSet's letter and size.
func outline(result *openshift.Result) string {
	text := ""
	for _, domain := range result.Items[0].Spec.Template.Machine.FailureDomains.AWS {
		text += strings.TrimPrefix(domain.Placement.AvailabilityZone, "us-east-1")
	}
	for _, set := range result.Items[1:] {
		text += fmt.Sprintf(" %s%d", strings.TrimPrefix(set.Metadata.Name, "id-worker-us-east-1"), set.Spec.Replicas)
	}
	return text
}

func TestGenerate(t *testing.T) {
	threeZones := "defaultMachinePlatform: {" + zones("abc") + "}"
	for _, c := range []struct {
		name, input, outline string
		facts                bool
		naming               openshift.Naming
		has, lacks           []string
	}{{
		name: "more zones than replicas", outline: "abcde a1 b1 c1 d0 e0",
		input: config("defaultMachinePlatform: {"+zones("abcde")+"}", ""),
		has: []string{
			`"subnet":{"type":"Filters","filters":[{"name":"tag:Name","values":["id-subnet-private-us-east-1e","id-private-us-east-1e"]}]}`,
			`"name":"id-ext"`, `"state":"Inactive"`,
		},
		lacks: []string{`"id":""`, "hidden"},
	}, {
		name: "a pool's zones come first, in their order", outline: "abc c3 a2",
		input: config(threeZones, "publish: Internal\ncompute: [{name: worker, replicas: 5, platform: {aws: {"+zones("cac")+"}}}, {name: edge}]"),
		has:   []string{`"name":"id-int"`}, lacks: []string{"id-ext"},
	}, {
		name: "supplied subnets", facts: true, outline: "ab a2 b1",
		input: config("subnets: ["+privateB+", "+publicA+", "+privateA+"]", ""),
		has:   []string{`"subnet":{"type":"ID","id":"` + privateA + `"}`, `"subnet":{"id":"` + privateB + `"}`}, lacks: []string{publicA},
	}, {
		name: "subnets with roles", facts: true, outline: "b b3",
		input: config("vpc: {subnets: [{id: "+privateA+", roles: [{type: ControlPlaneInternalLB}]}, {id: "+privateB+", roles: [{type: ClusterNode}]}]}", ""),
	}, {
		name: "the zones that offer the type", facts: true, outline: "abc a2 b1",
		input: config("", "compute: [{platform: {aws: {type: g5.xlarge}}}]"),
	}, {
		name: "older names", naming: openshift.Legacy, outline: "abc a1 b1 c1", input: config(threeZones, ""),
		has: []string{`["id-private-us-east-1a"]`, `["id-master-sg"]`}, lacks: []string{"id-subnet-", "id-node"},
	}, {
		name: "current names", naming: openshift.Current, outline: "abc a1 b1 c1", input: config(threeZones, ""),
		has: []string{`["id-subnet-private-us-east-1a"]`, `["id-controlplane"]`}, lacks: []string{"id-private-", "-sg"},
	}, {
		name: "settings merge with the default platform's", outline: "a a3",
		input: config("defaultMachinePlatform: {"+zones("a")+", rootVolume: {size: 200, kmsKeyARN: k}}",
			"controlPlane: {replicas: 5, architecture: arm64, platform: {aws: {iamProfile: p, rootVolume: {type: io1, iops: 4000}}}}"),
		has: []string{`{"volumeType":"io1","volumeSize":200,"iops":4000,"encrypted":true,"kmsKey":{"arn":"k"}}`, "m6g.xlarge", `{"id":"p"}`, `"replicas":5`},
	}, {
		name: "existing machines", outline: "abc a1 b1 c1",
		input: config(threeZones, "") + machine(0, "a", `{id: "", filters: [{name: tag, values: [own]}]}`) + machine(1, "b", "{id: s}") + machine(4, "b", "{id: s}"),
		has: []string{
			`"value":{"custom":"kept","placement":{"region":"us-east-1"}}`, `{"type":"Filters","filters":[{"name":"tag","values":["own"]}]}`,
			`"index":0,"from":"us-east-1a","zone":"us-east-1a","moved":false`, `"index":4,"from":"us-east-1b","zone":"us-east-1c","moved":true`,
		},
	}, {
		name: "a machine in another subnet moves", facts: true, outline: "a a3",
		input: config("subnets: ["+privateA+"]", "") + machine(0, "a", "{id: old}"),
		has:   []string{`"zone":"us-east-1a","moved":true`},
	}} {
		t.Run(c.name, func(t *testing.T) {
			result, err := generate(t, c.input, c.facts, c.naming)
			if err != nil {
				t.Fatal(err)
			}
			if got := outline(result); got != c.outline {
				t.Errorf("got %s, want %s", got, c.outline)
			}
			text, err := json.Marshal(result)
			if err != nil {
				t.Fatal(err)
			}
			for _, part := range c.has {
				if !strings.Contains(string(text), part) {
					t.Errorf("no %s in %s", part, text)
				}
			}
			for _, part := range c.lacks {
				if strings.Contains(string(text), part) {
					t.Errorf("%s is in %s", part, text)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		input, says       string
		facts, impossible bool
	}{
		{config("", ""), "names no zones", false, true},
		{config("", "controlPlane: {replicas: 1}"), "has 3 or 5", true, true},
		{config("subnets: ["+privateA+"]", ""), "describe-subnets", false, true},
		{config("subnets: ["+privateA+"], defaultMachinePlatform: {"+zones("ab")+"}", ""), "us-east-1b has no private subnet", true, true},
		{config("defaultMachinePlatform: {type: g5.xlarge, "+zones("ac")+"}", ""), "us-east-1c does not offer g5.xlarge", true, true},
		{config("defaultMachinePlatform: {zones: [us-east-1]}", ""), "not the name of a zone", false, true},
		{config("", "publish: Public"), "publish: want External or Internal", true, false},
		{config("", "controlPlane: {replicas: three}"), "controlPlane.replicas: want a whole number", true, false},
		{"platform: {gcp: {}}", "only AWS", false, false},
		{machine(0, "a", "{}"), "no install-config", false, false},
	} {
		if _, err := generate(t, c.input, c.facts, ""); err == nil || !strings.Contains(err.Error(), c.says) || impossible.Is(err) != c.impossible {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}
