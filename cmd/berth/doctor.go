package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/doctor"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/stored"
)

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that a management cluster is fit for Berth",
		Long: `Check a management cluster, and give the fix for each finding: the pool CRDs and their stored
versions, webhooks left by CAPA, a second pool controller, credentials, and pools that would drift.
It changes nothing, and reads no Secret.

Exit status: 0 no problem, though there may be warnings; 1 a problem; 2 the cluster cannot be read.`,
		Example: "  berth doctor --live",
		Args:    noArguments,
	}
	var cluster clusterFlags
	var aws awsFlags
	cluster.add(command)
	aws.add(command)
	namespace := command.Flags().StringP("namespace", "n", "", "check the pools of this namespace only")
	live := command.Flags().Bool("live", false, "compare the pools with their groups in AWS")
	output := addOutputFlags(command, formatTable, formatJSON, formatYAML)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !*live && aws != (awsFlags{}) {
			return errors.New("--profile and --region need --live")
		}
		connection, err := stored.Connect(cluster.kubeconfig, cluster.context)
		if err != nil {
			return err
		}
		site, err := doctor.Read(command.Context(), connection, *namespace)
		if err != nil {
			return err
		}
		if *live {
			input := plan.Input{Pools: site.Objects.Pools}
			if site.AWSError = aws.read(command, &input, true); site.AWSError == nil {
				if site.Plan, err = plan.Make(input); err != nil {
					return err
				}
			}
		}
		report := doctor.Examine(site)
		if err := output.print(command.OutOrStdout(), report, report.Show); err != nil || report.Healthy() {
			return err
		}
		return exitError{status: exitFailed}
	}
	return command
}
