package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
)

func newSnapshotCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "snapshot",
		Short: "Save the facts that a plan needs from AWS in one file",
		Long: `Save subnets, route tables, zones, offerings and instance types in one file for "berth plan -f",
so that CI needs no credentials. The file records its account, regions and time.
Nothing in AWS is changed.

With -f or --from-cluster it covers the regions and VPCs of those clusters, or of --cluster alone.
Otherwise it covers one region: all its VPCs, or those of --vpc.`,
		Example: "  berth snapshot --region us-east-1 --vpc vpc-0a1b2c3d > network.json\n  berth snapshot -f cluster/ --output-file network.json",
		Args:    noArguments,
	}
	var objects objectFlags
	var aws awsFlags
	objects.add(command)
	aws.add(command)
	vpcs := command.Flags().StringSlice("vpc", nil, "cover only the VPC with this `id`; may be repeated")
	path := command.Flags().String("output-file", "", "write to a `file`, which a failed read leaves as it was, and not to standard output")
	command.RunE = func(command *cobra.Command, _ []string) error {
		account, err := aws.open(command)
		if err != nil {
			return err
		}
		var scope map[string][]string
		switch {
		case objects.given() && len(*vpcs) > 0:
			return errors.New("--vpc cannot go with -f or --from-cluster, whose clusters name the VPCs")
		case !objects.given() && objects.cluster != "":
			return errors.New("--cluster needs -f or --from-cluster")
		case objects.given():
			_, resolved, err := objects.load(command)
			if err != nil {
				return err
			}
			if scope, err = account.ScopeOf(resolved.Clusters); err != nil {
				return err
			}
		default:
			region, err := account.Region("")
			if err != nil {
				return err
			}
			scope = map[string][]string{region: *vpcs}
		}
		text, err := account.Snapshot(command.Context(), scope)
		switch {
		case err != nil:
		case *path != "":
			err = os.WriteFile(*path, text, 0o666)
		default:
			_, err = command.OutOrStdout().Write(text)
		}
		return err
	}
	return command
}
