//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

// autoscalerProviders says how a pool is set up for each of the cluster autoscaler's two.
var autoscalerProviders = map[string]struct {
	annotations map[string]string
	machines    bool
}{
	"aws":        {map[string]string{clusterv1.ReplicasManagedByAnnotation: "external-autoscaler"}, false},
	"clusterapi": {map[string]string{clusterv1.AutoscalerMinSizeAnnotation: "0", clusterv1.AutoscalerMaxSizeAnnotation: "20"}, true},
}

// cloudConfigFor names an endpoint for each service that the AWS provider calls. It does not heed AWS_ENDPOINT_URL.
func cloudConfigFor(endpoint string) string {
	var config strings.Builder
	for _, service := range []string{"autoscaling", "ec2", "eks"} {
		fmt.Fprintf(&config, "[ServiceOverride %q]\nService=%[1]s\nRegion=%[2]s\nSigningRegion=%[2]s\nURL=%[3]s\n", service, awsfake.DefaultRegion, endpoint)
	}
	return config.String()
}

// startAutoscaler runs one that has seconds of patience, where the default is minutes.
func (m *machineSite) startAutoscaler(t *testing.T, program, provider string) {
	flags := []string{
		"--cloud-provider=" + provider, "--kubeconfig=" + m.Kubeconfig, "--namespace=default", "--address=127.0.0.1:0", "--leader-elect=false", "--scan-interval=2s",
		"--max-node-provision-time=20s", "--scale-down-unneeded-time=20s", "--scale-down-delay-after-add=20s",
	}
	if provider == "aws" {
		flags = append(flags, "--cloud-config="+m.release.write(t, "cloud.conf", cloudConfigFor(m.endpoint)), "--nodes=0:20:workers", "--aws-use-static-instance-list")
	}
	// With the stand-in as its proxy, no request can leave the machine.
	env := append(slices.Clone(m.env), "HTTPS_PROXY="+m.endpoint, "HTTP_PROXY="+m.endpoint)
	process := must(stack.StartProcess(m.Path("autoscaler.log"), env, program, flags...))(t)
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
	const nodes, removals, patience = 10, 2, 12 * time.Minute
	for name, provider := range autoscalerProviders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, ctx := startMachineSite(t), t.Context()
			untilTheEnd(t, must(m.RunPodControllers())(t))
			region := m.cloud.Default()
			region.AddImage(awsfake.Image{ID: unjoinableImage, Name: "unjoinable"})
			pool := stack.NewPool("workers")
			pool.Annotations = map[string]string{clusterv1.PausedAnnotation: v1beta2.HandedOver}
			pool.Spec.MaxSize, pool.Spec.Machines = 20, &provider.machines
			must(m.cluster.CreatePool(ctx, stack.Pool{Infrastructure: pool, Replicas: nodes, Unowned: true, Edit: func(p *clusterv1.MachinePool) { p.Annotations = provider.annotations }}))(t)
			running(t, m.Stack, "default", 1)
			fillsANode := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1500m")}
			web := stack.Workload{Namespace: "default", Name: "web", Replicas: nodes, MinAvailable: nodes - 1, Requests: fillsANode}
			check(t, m.CreateWorkload(ctx, web))
			allServe := func() error {
				replicas := m.kubectl(t, "get", "machinepool", "workers", "-o", "jsonpath={.spec.replicas}")
				return errors.Join(differ(len(must(m.ReadyPods(ctx, web))(t)), nodes), differ(replicas, fmt.Sprint(nodes)))
			}
			eventually(t, "the pods", allServe)
			m.startAutoscaler(t, program, name)
			setImage := func(id string) {
				check(t, m.Client.Patch(ctx, pool, stack.MergePatch(`{"spec": {"awsLaunchTemplate": {"ami": {"id": %q}}}}`, id)))
			}

			setImage(unjoinableImage)
			check(t, stack.Wait(ctx, patience, func() error { return differ(len(region.Ends()), removals) }))
			m.kubectl(t, "wait", "awsmachinepool", "workers", `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=SuccessorRemoved`)
			var befell []string
			for _, end := range region.Ends() {
				check(t, differ(end.Instance.ImageID, unjoinableImage))
				befell = append(befell, end.Instance.ID+" ended with 0 pods")
			}
			m.wantHistory(t, "only the successors ended, and no Node was cordoned", befell...)
			eventually(t, "the pool as it was", allServe)

			setImage(awsfake.OtherImage)
			check(t, stack.Wait(ctx, patience, func() error {
				var images []string
				for _, instance := range m.cloud.Instances() {
					images = append(images, instance.ImageID)
				}
				return differ(images, slices.Repeat([]string{awsfake.OtherImage}, nodes))
			}))
			eventually(t, "the pool on a good image", allServe)
		})
	}
}
