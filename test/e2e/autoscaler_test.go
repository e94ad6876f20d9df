//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// autoscalerProvider is how a pool and the cluster autoscaler are set up for one another.
type autoscalerProvider struct {
	annotations map[string]string
	machines    bool
	flags       []string
}

var autoscalerProviders = map[string]autoscalerProvider{
	"aws": {
		annotations: map[string]string{clusterv1.ReplicasManagedByAnnotation: "external-autoscaler"},
		// Without the static list it would ask EC2 for every instance type.
		flags: []string{"--nodes=0:20:workers", "--aws-use-static-instance-list"},
	},
	"clusterapi": {
		annotations: map[string]string{clusterv1.AutoscalerMinSizeAnnotation: "0", clusterv1.AutoscalerMaxSizeAnnotation: "20"},
		machines:    true,
	},
}

// startAutoscaler runs one that has seconds of patience, where the default is minutes.
func (r *rig) startAutoscaler(t *testing.T, program, provider string) {
	flags := []string{
		"--cloud-provider=" + provider, "--kubeconfig=" + r.Kubeconfig, "--namespace=default", "--address=127.0.0.1:0", "--leader-elect=false", "--scan-interval=2s",
		"--max-node-provision-time=20s", "--scale-down-unneeded-time=20s", "--scale-down-delay-after-add=20s",
	}
	// Berth's policy does not bind the key that stands for others.
	env := append(slices.Clone(r.env), "AWS_ACCESS_KEY_ID="+capaKey)
	process := must(stack.StartProcess(r.Path("autoscaler.log"), env, program, slices.Concat(flags, autoscalerProviders[provider].flags)...))(t)
	t.Cleanup(func() {
		defer process.Kill()
		if err := process.Exited(); err != nil || t.Failed() {
			t.Errorf("The autoscaler's log ends (%v):\n%s", err, process.Tail(30))
		}
	})
}

func TestImageThatNeverJoinsCostsNoNodeBesideTheAutoscaler(t *testing.T) {
	program := os.Getenv("BERTH_AUTOSCALER")
	if program == "" {
		t.Skip("BERTH_AUTOSCALER is not set")
	}
	const nodes, removals = 10, 2
	for name, provider := range autoscalerProviders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fillsANode := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1500m")}
			r := newRig(t, stack.Workload{Namespace: "team", Name: "web", Replicas: nodes, MinAvailable: nodes - 1, Requests: fillsANode})
			r.cloud.Default().AddImage(awsfake.Image{ID: unjoinableImage, Name: "unjoinable"})
			pool := stack.NewPool("workers")
			pool.Spec.MaxSize, pool.Spec.Machines = 20, &provider.machines
			r.run(t, stack.Pool{Infrastructure: pool, Replicas: nodes, Edit: func(m *clusterv1.MachinePool) { m.Annotations = provider.annotations }})
			r.startAutoscaler(t, program, name)
			setImage := func(id string) func() {
				return r.doing(t, "patch", "awsmachinepool", "workers", "--type=merge", "-p", fmt.Sprintf(`{"spec": {"awsLaunchTemplate": {"ami": {"id": %q}}}}`, id))
			}

			r.locked(func() { r.toll = toll{fewestReady: nodes} })
			setImage(unjoinableImage)()
			var cost toll
			check(t, stack.Wait(t.Context(), 10*time.Minute, func() error {
				r.locked(func() { cost = r.toll })
				return differ(cost.nodesEnded >= removals, true)
			}))
			for _, end := range r.cloud.Default().Ends() {
				check(t, differ(end.Instance.ImageID, unjoinableImage))
			}
			check(t, differ(cost.fewestReady, nodes))
			eventually(t, "Berth's word on the removals", func() error {
				return differ(r.kubectl(t, "get", "awsmachinepool", "workers", "-o", `jsonpath={.status.conditions[?(@.type=="Ready")].reason}`), "SuccessorRemoved")
			})
			check(t, differ(r.kubectl(t, "get", "machinepool", "workers", "-o", "jsonpath={.spec.replicas}"), fmt.Sprint(nodes)))

			r.spares(t, change{
				name: "a good image", make: setImage(awsfake.OtherImage), size: nodes, ended: anyNumber,
				wrong: func(i *awsfake.Instance) bool { return i.ImageID != awsfake.OtherImage },
			})
		})
	}
}
