package main

import (
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/doctor"
	"github.com/cluster-api-berth/berth/internal/cli/live"
	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/stored"
)

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that a management cluster is fit for Berth",
		Long: `Check a management cluster, and give the fix for each finding: the pool CRDs and their stored
versions, CAPA's version and webhooks, pools with two controllers or none, credentials, and pools
that would drift. --live also asks IAM which permissions the manager lacks.
It can run before Berth is installed. It changes nothing, and reads no Secret.

Exit status: 0 no problem, though there may be warnings; 1 a problem; 2 the cluster cannot be read.`,
		Example: "  berth doctor --live",
		Args:    noArguments,
	}
	var cluster clusterFlags
	var aws awsFlags
	cluster.add(command)
	aws.add(command)
	namespace := command.Flags().StringP("namespace", "n", "", "check the pools of this namespace only")
	var only string
	addClusterFlag(command, &only)
	readsAWS := command.Flags().Bool("live", false, "compare the pools with their groups in AWS, and check the manager's permissions")
	principal := addPrincipalFlag(command)
	output := addOutputFlags(command, formatTable, formatJSON, formatYAML)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !*readsAWS && *principal != "" {
			return errors.New("--principal needs --live")
		}
		if !*readsAWS && aws != (awsFlags{}) {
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
		if only != "" {
			if err := manifest.Narrow(only, site.Objects); err != nil {
				return err
			}
		}
		if *readsAWS {
			input := plan.Input{Pools: site.Objects.Pools}
			if site.AWSError = aws.read(command, &input, live.Options{Stored: true}); site.AWSError == nil {
				if site.Plan, err = plan.Make(input); err != nil {
					return err
				}
			}
			site.AskIAM(command.Context(), doctor.IAMOptions{Profile: aws.profile, Region: aws.region, Principal: string(*principal)}, site.Objects.Pools)
		}
		report := doctor.Examine(site)
		if err := output.print(command.OutOrStdout(), report, report.Show); err != nil || report.Healthy() {
			return err
		}
		return exitError{status: exitFailed}
	}
	return command
}

// principalFlag is the ARN of an IAM role or user.
type principalFlag string

func (p *principalFlag) String() string { return string(*p) }
func (p *principalFlag) Type() string   { return "string" }

func (p *principalFlag) Set(value string) error {
	if parsed, err := arn.Parse(value); err != nil || parsed.Service != "iam" {
		return errors.New("want the ARN of an IAM role or user, such as arn:aws:iam::111122223333:role/berth")
	}
	*p = principalFlag(value)
	return nil
}

func addPrincipalFlag(command *cobra.Command) *principalFlag {
	var principal principalFlag
	command.Flags().Var(&principal, "principal", "the `ARN` of the manager's IAM role or user (default: the role of its service account)")
	return &principal
}
