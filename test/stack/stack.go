// Package stack runs Berth's surroundings on loopback: a real kube-apiserver and etcd, Cluster API's
// MachinePool reconciler, and a kubelet for the instances of an AWS stand-in.
//
// Start one Stack for a package, and give each test a namespace and a Cloud of its own:
//
//	cloud := s.NewCloud(awsfake.Options{})
//	cluster, err := s.CreateCluster(ctx, stack.ClusterOptions{Region: cloud.Default()})
//	machinePool, err := cluster.CreatePool(ctx, stack.Pool{Infrastructure: stack.NewPool("workers"), Replicas: 2})
//
// RunClusterAPI and RunKubelet take the MachinePool on to Running. For pods, add RunPodControllers,
// and StartKubelet with RunPods in place of RunKubelet.
package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

// Options configure a Stack.
type Options struct {
	// AWSClusterOnly leaves out CAPA's EKS and identity CRDs.
	AWSClusterOnly bool
	// Configure may change the environment before it starts, for other CRDs, webhooks or flags.
	Configure func(*envtest.Environment)
}

// Stack is a running API server with the CRDs of Berth, Cluster API and CAPA.
type Stack struct {
	Config *rest.Config
	Scheme *runtime.Scheme
	// Client is an administrator's, and has no cache.
	Client client.WithWatch
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig  string
	Environment *envtest.Environment
	// Root is the repository, and ClusterAPIRoot is Cluster API's module.
	Root, ClusterAPIRoot string

	clouds atomic.Int64
}

// Start starts the API server from KUBEBUILDER_ASSETS or, without that, from what hack/install.sh fetches.
func Start(options Options) (*Stack, error) {
	s := &Stack{Scheme: runtime.NewScheme()}
	schemes := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme, v1beta2.AddToScheme, capa.AddToScheme)
	if err := schemes.AddToScheme(s.Scheme); err != nil {
		return nil, err
	}
	var err error
	if s.Root, err = ModuleDir(berthModule); err != nil {
		return nil, err
	}
	if s.ClusterAPIRoot, err = ModuleDir("sigs.k8s.io/cluster-api"); err != nil {
		return nil, err
	}
	assets, err := Install("envtest")
	if err != nil {
		return nil, err
	}
	s.Environment = &envtest.Environment{
		BinaryAssetsDirectory:    assets,
		UseExistingCluster:       new(false),
		CRDs:                     capaCRDs(options.AWSClusterOnly),
		CRDDirectoryPaths:        []string{filepath.Join(s.Root, "config/crd/bases")},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ErrorIfCRDPathMissing:    true,
		ControlPlaneStartTimeout: 2 * time.Minute,
		// The API server gives a request in flight up to a minute.
		ControlPlaneStopTimeout: 2 * time.Minute,
	}
	for _, plural := range []string{"clusters", "machinepools", "machines", "machinedrainrules"} {
		path := filepath.Join(s.ClusterAPIRoot, "core/config/crd/bases/cluster.x-k8s.io_"+plural+".yaml")
		s.Environment.CRDDirectoryPaths = append(s.Environment.CRDDirectoryPaths, path)
	}
	// Otherwise an open watch holds up the shutdown for a minute.
	s.Environment.ControlPlane.GetAPIServer().Configure().
		Set("shutdown-watch-termination-grace-period", "1s").Set("shutdown-send-retry-after", "true")
	if options.Configure != nil {
		options.Configure(s.Environment)
	}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Stack) start() (err error) {
	if s.Config, err = s.Environment.Start(); err != nil {
		return fmt.Errorf("starting the API server: %w", err)
	}
	if s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: s.Scheme}); err != nil {
		return err
	}
	s.Kubeconfig = s.Path("admin.kubeconfig")
	return os.WriteFile(s.Kubeconfig, s.Environment.KubeConfig, 0o600)
}

// Stop stops the API server and etcd, and removes their files.
func (s *Stack) Stop() error { return s.Environment.Stop() }

// Path names a file in a directory that Stop removes.
func (s *Stack) Path(name string) string {
	return filepath.Join(s.Environment.ControlPlane.GetAPIServer().CertDir, name)
}

// NewCloud returns an AWS stand-in whose instance ids no other Cloud of the Stack has. Nodes are named after them.
func (s *Stack) NewCloud(options awsfake.Options) *awsfake.Cloud {
	options.FirstID = int(s.clouds.Add(1)) << 32
	return awsfake.New(options)
}

const berthModule = "github.com/cluster-api-berth/berth"

// ModuleDir is the directory of a module that Berth builds with.
func ModuleDir(module string) (string, error) {
	return output("go", "list", "-m", "-f", "{{.Dir}}", module)
}

// Install returns the directory that holds a program which hack/install.sh knows, and fetches it if need be.
func Install(program string) (string, error) {
	root, err := ModuleDir(berthModule)
	if err != nil {
		return "", err
	}
	return output(filepath.Join(root, "hack/install.sh"), program)
}

func output(name string, args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), name, args...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Wait calls check until it returns nil. After timeout it returns check's last error.
func Wait(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.After(timeout)
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-deadline:
			return fmt.Errorf("after %s: %w", timeout, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
