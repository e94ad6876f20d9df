package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/iampolicy"
)

func newIAMPolicyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "iam-policy [manager|plan|carve|adopt|release]",
		Short: "Print the least IAM policy for the manager or a command",
		Long: `Print the least IAM policy for the manager (the default), for "plan", which also covers
explain and snapshot, for "adopt", which also covers doctor, or for "release" or "carve".

Statements named Indirect hold what AWS checks when it acts for Berth. They follow AWS's guides,
and have not been tried against AWS. Narrow the roles in Identities and IndirectPassRoles to your own.`,
		Example:   "  berth iam-policy > manager.json\n  berth iam-policy plan",
		ValidArgs: []string{"manager", "plan", "carve", "adopt", "release"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	var options iampolicy.Options
	command.Flags().BoolVar(&options.CreateNodeRoles, "create-node-roles", false, "allow what the manager's flag of that name needs")
	command.Flags().StringSliceVar(&options.Buckets, "bucket", nil, "allow Ignition data in the S3 bucket of this `name`; may be repeated")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		policy := iampolicy.Manager(options)
		switch {
		case len(arguments) == 0 || arguments[0] == "manager":
		case options.CreateNodeRoles || len(options.Buckets) > 0:
			return errors.New("--create-node-roles and --bucket are for the manager's policy")
		case arguments[0] == "plan":
			policy = iampolicy.Plan()
		case arguments[0] == "adopt":
			policy = iampolicy.Adopt()
		case arguments[0] == "release":
			policy = iampolicy.Release()
		default:
			policy = iampolicy.Carve()
		}
		return printJSON(command.OutOrStdout(), policy)
	}
	return command
}
