package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/report"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
)

func newExplainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain POOL -f FILE...",
		Short: "Show one pool's verdict on every subnet",
		Long: `Show what one pool asks for, and why each subnet is chosen or not.

POOL is a pool's name, or NAMESPACE/NAME. The input and the exit status are those of "berth plan".`,
		Example: "  berth explain workers -f cluster/ -f network.json",
		Args: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) != 1 {
				return errors.New("name one pool, and put -f before each file: berth explain POOL -f FILE")
			}
			return nil
		},
	}
	flags := addPlanFlags(command)
	output := addOutputFlags(command, formatTable, formatJSON, formatYAML)
	command.ValidArgsFunction = func(command *cobra.Command, arguments []string, _ string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if len(arguments) == 0 && flags.objects.completes() {
			if _, resolved, err := flags.objects.load(command); err == nil {
				for i := range resolved.Pools {
					names = append(names, resolved.Pools[i].Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	command.RunE = func(command *cobra.Command, arguments []string) error {
		whole, err := flags.makePlan(command)
		if err != nil {
			return err
		}
		var p *plan.Plan
		if p, err = whole.Only(arguments[0]); err != nil {
			return err
		}
		err = output.print(command.OutOrStdout(), p, func(page *terminal.Page) {
			for i := range p.Pools {
				report.Explain(page, &p.Pools[i], p.Compared)
			}
		})
		if err == nil && p.Tally().NotPlaced > 0 {
			return exitError{status: exitFailed}
		}
		return err
	}
	return command
}
