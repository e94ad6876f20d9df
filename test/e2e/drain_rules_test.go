//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/stack"
)

func TestDrainFollowsClusterAPIsRulesAndWaitsForVolumes(t *testing.T) {
	t.Parallel()
	r := newRig(t, stack.Workload{Namespace: "team", Name: "web", Replicas: 2, MinAvailable: 1})
	pool := stack.NewPool("workers")
	pool.Spec.Disruption = &v1beta2.Disruption{Policy: v1beta2.DisruptionDrain}
	r.run(t, stack.Pool{Infrastructure: pool, Replicas: 1})
	node := r.cloud.Instances()[0].ID
	r.kubectl(t, "apply", "-f", "testdata/drain-rules.yaml")
	for name, label := range map[string]string{"cache": "app=cache", "agent": "cluster.x-k8s.io/drain=skip", "job": "cluster.x-k8s.io/drain=wait-completed"} {
		r.kubectl(t, "run", name, "--image=app", "--restart=Never", "--labels="+label, fmt.Sprintf(`--overrides={"spec": {"nodeName": %q}}`, node))
	}
	attach := func(volumes string) {
		r.kubectl(t, "patch", "node", node, "--subresource=status", "--type=merge", "-p", `{"status": {"volumesAttached": `+volumes+`}}`)
	}
	waitsFor := func(ending string) {
		eventually(t, "a drain that waits", func() error {
			message := r.kubectl(t, "get", "awsmachinepool", "workers", "-o", `jsonpath={.status.conditions[?(@.type=="NodesReady")].message}`)
			if !strings.HasSuffix(message, ending) {
				return fmt.Errorf("the pool says %q, not %q", message, ending)
			}
			return nil
		})
		r.locked(func() { check(t, differ(r.toll.nodesEnded, 0)) })
	}
	attach(`[{"name": "kubernetes.io/csi/ebs.csi.aws.com^vol-1", "devicePath": ""}]`)

	r.berth(t, "replace-node", node)
	waitsFor("which still has team/job")
	r.kubectl(t, "patch", "pod", "job", "--subresource=status", "--type=merge", "-p", `{"status": {"phase": "Succeeded"}}`)
	waitsFor("to detach from Node " + node)
	check(t, differ(r.kubectl(t, "get", "pods", "agent", "cache", "-o", "jsonpath={.items[*].metadata.deletionTimestamp}"), ""))
	attach("null")
	eventually(t, "the end of the instance", func() (err error) {
		r.locked(func() { err = differ(r.toll.nodesEnded, 1) })
		return err
	})
}
