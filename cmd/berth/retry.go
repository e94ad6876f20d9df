package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/fleet"
)

func newRetryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "retry POOL",
		Short: "Try a failed rollout, move, upgrade or image again",
		Long: `Try again now what has failed in a pool, by setting its annotation berth.cluster.x-k8s.io/retry to the
present time: a rollout that failing pods have stopped, a move to a new nodegroup, an upgrade of EKS's, or
a newly published image. The image is cleared for every pool, and may be cleared through any pool that
holds it back.

Exit status: 0 asked for; 1 nothing has failed, or Berth does not run the pool; 2 any other failure.`,
		Example:           "  berth retry team/workers",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeArgument(fleet.PoolNames),
	}
	asRequest(command, func(ctx context.Context, source fleet.Source, name string, dryRun bool) (fleet.Requests, error) {
		return source.Retry(ctx, name, time.Now(), dryRun)
	})
	return command
}
