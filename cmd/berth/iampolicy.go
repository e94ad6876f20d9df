package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/iampolicy"
)

var clusterName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

func newIAMPolicyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "iam-policy [manager|plan|carve|adopt|release]",
		Short: "Print the least IAM policy for the manager or a command",
		Long: `Print the least IAM policy for the manager (the default), for "plan", which also covers
explain and snapshot, for "adopt", which also covers doctor, or for "release" or "carve".

Statements named Indirect hold what AWS checks when it acts for Berth. They follow AWS's guides,
and have not been tried against AWS. Narrow the roles in Identities and IndirectPassRoles to your own.

With --tagged the manager may change only what carries the tag berth.cluster.x-k8s.io/pool, and the
size, hooks, tags and instances of the Auto Scaling groups that EKS makes. What CAPA made lacks that tag:
name each cluster that has such pools with --adopt-from.`,
		Example:   "  berth iam-policy > manager.json\n  berth iam-policy --tagged --adopt-from shop\n  berth iam-policy plan",
		ValidArgs: []string{"manager", "plan", "carve", "adopt", "release"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	var options iampolicy.Options
	command.Flags().BoolVar(&options.CreateNodeRoles, "create-node-roles", false, "allow what the manager's flag of that name needs")
	command.Flags().StringSliceVar(&options.Buckets, "bucket", nil, "allow Ignition data in the S3 bucket of this `name`; may be repeated")
	command.Flags().BoolVar(&options.Tagged, "tagged", false, "allow changes only to resources with Berth's tag")
	command.Flags().StringSliceVar(&options.AdoptFrom, "adopt-from", nil, "with --tagged, also allow those tagged kubernetes.io/cluster/<`cluster`>=owned; may be repeated")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if len(options.AdoptFrom) > 0 && !options.Tagged {
			return errors.New("--adopt-from needs --tagged: without that, the policy allows adoption already")
		}
		for _, cluster := range options.AdoptFrom {
			if !clusterName.MatchString(cluster) {
				return fmt.Errorf("--adopt-from %q is not a cluster's name: give the EKS cluster's, or else the Cluster's without its namespace", cluster)
			}
		}
		policy := iampolicy.Manager(options)
		switch {
		case len(arguments) == 0 || arguments[0] == "manager":
		case options.CreateNodeRoles || len(options.Buckets) > 0:
			return errors.New("--create-node-roles and --bucket are for the manager's policy")
		case options.Tagged:
			return errors.New("--tagged is for the manager's policy")
		case arguments[0] == "plan":
			policy = iampolicy.Plan()
		case arguments[0] == "adopt":
			policy = iampolicy.Adopt()
		case arguments[0] == "release":
			policy = iampolicy.Release()
		default:
			policy = iampolicy.Carve()
		}
		if size := policy.Size(); size > iampolicy.MaxManagedSize {
			command.PrintErrf("The policy has %d characters, and IAM allows a managed policy %d. Divide its statements among several.\n", size, iampolicy.MaxManagedSize)
		}
		return printJSON(command.OutOrStdout(), policy)
	}
	return command
}
