package replay

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const manifests = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: c}, spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: c}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, metadata: {name: c}, spec: {region: %[1]s, network: {vpc: {id: %[2]s}, subnets: %[3]s}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: p}
spec: {clusterName: c, template: {spec: {clusterName: c, bootstrap: {dataSecretName: s}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool, name: p}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachinePool, metadata: {name: p}, spec: {minSize: 1, maxSize: 1, awsLaunchTemplate: {instanceType: m5.large}, subnets: %[3]s}}
`

type planned struct {
	Pools []struct {
		Subnets []struct{ ID, Zone, Type string }
		Error   struct{ Message string }
	}
}

// plan runs bin/berth on a pool that names all the recorded subnets of a VPC.
func plan(t *testing.T, subnets []object, replies ...object) (result planned) {
	dir := t.TempDir()
	ids := "[" + strings.Join(each(subnets, func(s object) string { return "{id: " + s.text("SubnetId") + "}" }), ", ") + "]"
	zone := subnets[0].text("AvailabilityZone")
	files := map[string][]byte{"pool.yaml": fmt.Appendf(nil, manifests, zone[:len(zone)-1], subnets[0].text("VpcId"), ids)}
	for i, reply := range replies {
		files[fmt.Sprint(i, ".json")] = must(json.Marshal(reply))
	}
	for name, content := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "../../bin/berth", "plan", "-f", dir, "-o", "json")
	command.Stderr = &stderr
	out, err := command.Output()
	if json.Unmarshal(out, &result) != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return result
}

// isPublic follows the VPC guide: an associated table wins over the main one.
func isPublic(subnet object, tables []object) (public, known bool) {
	for _, isIts := range []func(object) bool{
		func(a object) bool { return a["SubnetId"] == subnet["SubnetId"] },
		func(a object) bool { return a["Main"] == true },
	} {
		for _, table := range tables {
			if table["VpcId"] == subnet["VpcId"] && slices.ContainsFunc(table.list("Associations"), isIts) {
				return slices.ContainsFunc(table.list("Routes"), func(r object) bool { return strings.HasPrefix(r.text("GatewayId"), "igw-") && r["State"] == "active" }), true
			}
		}
	}
	return false, false
}

func TestPlan(t *testing.T) {
	routes := map[string]object{}
	for _, r := range recordings(t, "ec2.DescribeRouteTables") {
		routes[filepath.Dir(r.path)] = r.Data
	}
	var plans, typed int
	for _, r := range recordings(t, "ec2.DescribeSubnets") {
		byVPC := map[string][]object{}
		for _, subnet := range r.Data.list("Subnets") {
			byVPC[subnet.text("VpcId")] = append(byVPC[subnet.text("VpcId")], subnet)
		}
		replies, tables := []object{r.Data}, routes[filepath.Dir(r.path)]
		if tables != nil {
			replies = append(replies, tables)
		}
		for subnets := range maps.Values(byVPC) {
			pool := plan(t, subnets, replies...).Pools[0]
			plans++
			var got []string
			for _, placed := range pool.Subnets {
				got = append(got, line(placed.ID, placed.Zone))
				subnet := subnets[slices.IndexFunc(subnets, func(s object) bool { return s["SubnetId"] == placed.ID })]
				if public, known := isPublic(subnet, tables.list("RouteTables")); known {
					equal(t, r, placed.ID+" is public", placed.Type == "public", public)
					typed++
				}
			}
			equal(t, r, "the subnets "+pool.Error.Message, got, each(subnets, func(s object) string { return line(s["SubnetId"], s["AvailabilityZone"]) }))
		}
	}
	t.Logf("%d plans, and the type of %d subnets", plans, typed)
}
