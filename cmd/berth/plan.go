package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/report"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
	"github.com/cluster-api-berth/berth/internal/pool/forecast"
)

// planFlags are those that plan and explain share.
type planFlags struct {
	objects      objectFlags
	aws          awsFlags
	live         bool
	withoutZones []string
	podAddresses *choice
}

func addPlanFlags(command *cobra.Command) *planFlags {
	f := &planFlags{}
	f.objects.add(command)
	f.aws.add(command)
	command.Flags().BoolVar(&f.live, "live", false, "read the network and the running groups from AWS; nothing is changed")
	command.Flags().StringSliceVar(&f.withoutZones, "without-zone", nil, "show what the loss of a `zone` does; may be repeated")
	f.podAddresses = addChoice(command, "pod-addresses", "", "how pods get addresses, in place of what the clusters say", "",
		string(forecast.NodesOnly), string(forecast.SecondaryAddresses), string(forecast.Prefixes))
	return f
}

func (f *planFlags) makePlan(command *cobra.Command) (*plan.Plan, error) {
	if !f.live && f.aws != (awsFlags{}) {
		return nil, errors.New("--profile and --region need --live")
	}
	f.objects.expandClasses = !f.live
	set, resolved, err := f.objects.load(command)
	if err != nil {
		return nil, err
	}
	if len(resolved.Pools) == 0 {
		return nil, errors.New("the input has no AWSMachinePool or AWSManagedMachinePool; " +
			"for a ClusterClass, list them in the Cluster's spec.topology.workers.machinePools, and with --live add --from-cluster")
	}
	input := plan.Input{
		Pools: resolved.Pools, Source: plan.FromFiles(set.Descriptions), WithoutZones: f.withoutZones, PodAddresses: forecast.Mode(f.podAddresses.value),
	}
	if f.live {
		if len(set.EC2.Subnets)+len(set.EC2.RouteTables) > 0 {
			note(command, "--live takes the place of the EC2 descriptions in the files")
		}
		if err := f.aws.read(command, &input, f.objects.fromCluster); err != nil {
			return nil, err
		}
	}
	p, err := plan.Make(input)
	if err == nil {
		note(command, p.Notes...)
	}
	return p, err
}

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f FILE...",
		Short: "Show the subnets that each pool gets, before anything is applied",
		Long: `Show the subnets that each pool gets, and the addresses that the pools need there.

-f takes manifests, a file from "berth snapshot", and the JSON that these print, in any order:
aws ec2 describe-subnets, describe-route-tables, describe-availability-zones,
describe-instance-type-offerings and describe-instance-types.
Without --live or --from-cluster, no connection is opened.

Exit status: 0 every pool is placed; 1 one is not or, with --strict, has a warning;
2 bad input or usage, or a read failed; 3 with --detailed-exitcode, a pool would move.`,
		Example: `  berth plan -f cluster/ -f network.json
  helm template my-cluster | berth plan -f - --live -o markdown
  berth plan --from-cluster --live --without-zone us-east-1b`,
		Args: noArguments,
	}
	flags := addPlanFlags(command)
	output := addOutputFlags(command, formatTable, formatJSON, formatYAML, "markdown", "svg")
	strict := command.Flags().Bool("strict", false, "exit with 1 if a pool has a warning")
	detailed := command.Flags().Bool("detailed-exitcode", false, "exit with 3 if a running pool is not where the rules put it")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *detailed && !flags.live && len(flags.withoutZones) == 0 {
			return errors.New("--detailed-exitcode needs something to compare with: add --live or --without-zone")
		}
		p, err := flags.makePlan(command)
		if err != nil {
			return err
		}
		switch out := command.OutOrStdout(); output.format.value {
		case "markdown":
			err = report.Markdown(out, p)
		case "svg":
			err = report.SVG(out, p)
		default:
			err = output.print(out, p, func(page *terminal.Page) { report.Table(page, p) })
		}
		switch tally := p.Tally(); {
		case err != nil:
			return err
		case tally.NotPlaced > 0 || *strict && tally.Warned > 0:
			return exitError{status: exitFailed}
		case *detailed && tally.Moving > 0:
			return exitError{status: exitWouldMove}
		}
		return nil
	}
	return command
}
