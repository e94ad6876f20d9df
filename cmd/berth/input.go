package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/live"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/stored"
)

// clusterFlags find a management cluster.
type clusterFlags struct{ kubeconfig, context string }

func (f *clusterFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "the management cluster's kubeconfig `file` (default $KUBECONFIG or ~/.kube/config)")
	command.Flags().StringVar(&f.context, "context", "", "the kubeconfig context to use")
}

// awsFlags find an AWS account.
type awsFlags struct{ profile, region string }

func (f *awsFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.profile, "profile", "", "the AWS profile (default $AWS_PROFILE)")
	command.Flags().StringVar(&f.region, "region", "", "the AWS region, where no cluster names one (default $AWS_REGION)")
}

func (f *awsFlags) open(command *cobra.Command) (*live.Account, error) {
	return live.Open(command.Context(), f.profile, f.region)
}

// read completes a plan's input from AWS.
func (f *awsFlags) read(command *cobra.Command, input *plan.Input, fromCluster bool) error {
	account, err := f.open(command)
	if err != nil {
		return err
	}
	notes, err := account.Read(command.Context(), input, fromCluster)
	note(command, notes...)
	return err
}

// objectFlags say where Kubernetes objects come from.
type objectFlags struct {
	clusterFlags
	files       []string
	namespace   string
	fromCluster bool
	// expandClasses is off where the pools are looked up by name, since those of a ClusterClass get random ones.
	expandClasses bool
}

func (f *objectFlags) add(command *cobra.Command) {
	addFilesFlag(command, &f.files, "manifests and EC2 descriptions")
	command.Flags().BoolVar(&f.fromCluster, "from-cluster", false, "read the objects of the management cluster; those of -f take their place")
	command.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the namespace of objects that name none, and the only one that --from-cluster reads")
	f.clusterFlags.add(command)
}

func (f *objectFlags) given() bool { return len(f.files) > 0 || f.fromCluster }

func (f *objectFlags) load(command *cobra.Command) (*manifest.Set, *manifest.Resolved, error) {
	switch {
	case !f.given():
		return nil, nil, errors.New("no input; give manifests with -f, or use --from-cluster")
	case !f.fromCluster && f.clusterFlags != clusterFlags{}:
		return nil, nil, errors.New("--kubeconfig and --context need --from-cluster")
	}
	set, err := loadFiles(command, f.files, nil)
	if err != nil {
		return nil, nil, err
	}
	if f.expandClasses && !f.fromCluster {
		if err := set.ExpandClasses(command.Context()); err != nil {
			return nil, nil, err
		}
	}
	namespace := f.namespace
	if f.fromCluster {
		cluster, err := stored.Connect(f.kubeconfig, f.context)
		if err != nil {
			return nil, nil, err
		}
		objects, err := cluster.PlacementObjects(command.Context(), f.namespace)
		if err != nil {
			return nil, nil, err
		}
		if err := set.AddStored(command.Context(), objects); err != nil {
			return nil, nil, err
		}
		namespace = cmp.Or(namespace, cluster.Namespace)
	}
	resolved, err := set.Resolve(namespace)
	if err != nil {
		return nil, nil, err
	}
	note(command, resolved.Notes...)
	return set, resolved, nil
}

// loadCluster reads files for a command that works on one cluster, which is nil if they have none.
func loadCluster(command *cobra.Command, paths []string, name string) (*manifest.Set, *manifest.Cluster, error) {
	set, err := loadFiles(command, paths, nil)
	if err != nil {
		return nil, nil, err
	}
	resolved, err := set.Resolve("")
	if err != nil {
		return nil, nil, err
	}
	cluster, err := resolved.Cluster(name)
	return set, cluster, err
}

func loadFiles(command *cobra.Command, paths []string, keep func(map[string]any) bool) (*manifest.Set, error) {
	files, err := manifest.ReadFiles(paths, command.InOrStdin())
	if err != nil {
		return nil, err
	}
	return manifest.Loader{Variables: os.LookupEnv, Keep: keep}.Load(command.Context(), files)
}

// completes says that loading would not wait for a keyboard that is busy with a command line.
func (f *objectFlags) completes() bool { return !slices.Contains(f.files, "-") }
