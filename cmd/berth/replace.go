package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/fleet"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
)

const requestHelp = `

The manager does the work as in any rollout, by the pool's spec.disruption: its policy, surge, pause
and windows. To take the request back, remove the annotation. --dry-run shows the one to put in Git.

Exit status: 0 asked for; 1 Berth does not run the pool, or it is being deleted; 2 any other failure.`

func newReplaceNodeCommand() *cobra.Command {
	return asRequest(&cobra.Command{
		Use:   "replace-node NODE",
		Short: "Replace one node",
		Long: `Replace one node, by adding its instance to its pool's annotation berth.cluster.x-k8s.io/replace-nodes.
NODE is a Node's name, an instance id or a provider id.` + requestHelp,
		Example: `  berth replace-node ip-10-0-1-23.ec2.internal --cluster shop
  berth replace-node i-0123456789abcdef0`,
	}, func(ctx context.Context, source fleet.Source, name string, dryRun bool) (fleet.Request, error) {
		return source.ReplaceNode(ctx, name, dryRun)
	})
}

func newRestartCommand() *cobra.Command {
	return asRequest(&cobra.Command{
		Use:   "restart POOL",
		Short: "Replace every node of a pool",
		Long: `Replace every node that a pool has now, by setting its annotation berth.cluster.x-k8s.io/restart to the
present time. POOL is [KIND/][NAMESPACE/]NAME.` + requestHelp,
		Example: "  berth restart team/workers && berth status team/workers --wait",
	}, func(ctx context.Context, source fleet.Source, name string, dryRun bool) (fleet.Request, error) {
		return source.Restart(ctx, name, time.Now(), dryRun)
	})
}

// asRequest gives a command the flags and the output of a request for new nodes.
func asRequest(command *cobra.Command, send func(ctx context.Context, source fleet.Source, name string, dryRun bool) (fleet.Request, error)) *cobra.Command {
	flags := addFleetFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "check, and change nothing")
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, names []string) error {
		source, err := flags.connect()
		if err != nil {
			return err
		}
		request, err := send(command.Context(), source, names[0], *dryRun)
		if err != nil {
			return err
		}
		var page terminal.Page
		request.Show(&page)
		_, err = page.WriteTo(command.OutOrStdout())
		if *dryRun {
			note(command, "nothing was changed, as this is a dry run")
		}
		return err
	}
	return command
}
