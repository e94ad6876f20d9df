//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/stack"
)

const releaseVersion = "v0.1.0"

// release is clusterctl with Berth's release in a local repository.
type release struct {
	root, home string
	// imageFiles is the unpacked image.
	imageFiles string
}

func buildRelease(t *testing.T) release {
	r := release{root: must(filepath.Abs("../.."))(t), home: t.TempDir()}
	dir := filepath.Join(r.home, "infrastructure-berth", releaseVersion)
	must(stack.Run(t.Context(), os.Environ(), filepath.Join(r.root, "hack/release-manifests.sh"), dir, "example.com/berth:"+releaseVersion))(t)
	r.write(t, "clusterctl.yaml", "providers: [{name: berth, type: InfrastructureProvider, url: "+dir+"/infrastructure-components.yaml}]")
	r.imageFiles = unpackImage(t, packImage(t)).files
	return r
}

func (r release) write(t *testing.T, name, text string) (path string) {
	path = filepath.Join(r.home, name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r release) clusterctl(t *testing.T, variables []string, args ...string) string {
	t.Helper()
	env := append([]string{"HOME=" + r.home, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off"}, variables...)
	return must(stack.Run(t.Context(), env, filepath.Join(r.root, ".tools/bin/clusterctl"), append(args, "--config="+filepath.Join(r.home, "clusterctl.yaml"))...))(t)
}

// site is a management cluster with Cluster API's real manager and webhooks, a stand-in for CAPA's webhooks, and Berth from its release.
type site struct {
	*stack.Stack
	berth *stack.Process
}

const inventory = `apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Provider
metadata: {name: cluster-api, labels: {clusterctl.cluster.x-k8s.io: "", clusterctl.cluster.x-k8s.io/core: inventory}}
providerName: cluster-api
type: CoreProvider
version: v1.14.2
`

func startSite(t *testing.T, r release, endpoint string) site {
	clusterAPI := must(stack.ModuleDir("sigs.k8s.io/cluster-api"))(t)
	s := site{Stack: startStack(t, stack.Options{Configure: func(environment *envtest.Environment) {
		environment.CRDDirectoryPaths = nil
		for _, path := range []string{"core/config/crd/bases", "bootstrap/kubeadm/config/crd/bases", "controlplane/kubeadm/config/crd/bases", "cmd/clusterctl/config/manifest"} {
			environment.CRDDirectoryPaths = append(environment.CRDDirectoryPaths, filepath.Join(clusterAPI, path))
		}
		for _, kind := range []schema.GroupVersionKind{
			infrastructure("AWSClusterTemplate"), infrastructure("AWSManagedClusterTemplate"), infrastructure("AWSMachineTemplate"), infrastructure("AWSMachine"),
			controlPlane("AWSManagedControlPlaneTemplate"), bootstrap("NodeadmConfig"), bootstrap("NodeadmConfigTemplate"),
		} {
			environment.CRDs = append(environment.CRDs, stack.LooseCRD(kind))
		}
		environment.WebhookInstallOptions.Paths = []string{filepath.Join(clusterAPI, "core/config/webhook/manifests.yaml")}
		environment.WebhookInstallOptions.LocalServingHost = "127.0.0.1"
	}})}
	// This is what `clusterctl init` does besides starting Pods, which needs kubelets.
	s.kubectl(t, "label", "crd", "--all", "clusterctl.cluster.x-k8s.io=")
	s.kubectl(t, "label", "crd", "providers.clusterctl.cluster.x-k8s.io", "clusterctl.cluster.x-k8s.io-")
	s.kubectl(t, "label", "crd", "cluster.x-k8s.io/v1beta2=v1beta2", "--selector=!cluster.x-k8s.io/v1beta1")
	s.kubectl(t, "apply", "-f", r.write(t, "inventory.yaml", inventory))
	components := r.clusterctl(t, nil, "generate", "provider", "--infrastructure=berth:"+releaseVersion)
	s.kubectl(t, "apply", "--warnings-as-errors", "-f", r.write(t, "components.yaml", components))
	s.kubectl(t, "wait", "crd", "--all", "--for=condition=Established")

	webhooks := s.Environment.WebhookInstallOptions
	startManager(t, s.Stack, stack.Manager{Command: []string{
		filepath.Join(r.root, ".tools/bin/cluster-api"), "--feature-gates=ClusterTopology=true,ReconcilerRateLimiting=false",
		"--webhook-port=" + strconv.Itoa(webhooks.LocalServingPort), "--webhook-cert-dir=" + webhooks.LocalServingCertDir,
	}})
	serveCAPAWebhooks(t, s.Stack, withComponent)
	s.berth = startManager(t, s.Stack, s.asDeployed(t, r, endpoint))
	return s
}

// asDeployed runs the image's program with the command, the arguments and the service account of its Deployment.
func (s site) asDeployed(t *testing.T, r release, endpoint string) stack.Manager {
	var deployment appsv1.Deployment
	check(t, s.Client.Get(t.Context(), client.ObjectKey{Namespace: "berth-system", Name: "berth-manager"}, &deployment))
	pod := deployment.Spec.Template.Spec
	check(t, differ(pod.Containers[0].Image, "example.com/berth:"+releaseVersion))
	return stack.Manager{
		Command:    slices.Concat([]string{filepath.Join(r.imageFiles, pod.Containers[0].Command[0])}, pod.Containers[0].Command[1:], pod.Containers[0].Args, []string{"--poll-interval=1s", "--leader-elect-namespace=" + deployment.Namespace}),
		Env:        awsfake.Environ(endpoint),
		Kubeconfig: must(s.KubeconfigFor(strings.Join([]string{"system:serviceaccount", deployment.Namespace, pod.ServiceAccountName}, ":")))(t),
	}
}

func (s site) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return must(s.Kubectl(t.Context(), args...))(t)
}

func (s site) wantNothingForbidden(t *testing.T) {
	for line := range strings.Lines(s.berth.Log()) {
		if strings.Contains(line, "forbidden") {
			t.Errorf("the manager's RBAC lacks something: %s", line)
		}
	}
}
