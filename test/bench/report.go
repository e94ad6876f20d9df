package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

func report(out io.Writer, name string, fleet scenario, o options, results []result) error {
	fmt.Fprintf(out, "\n%s: %d pools, %d clusters, %d accounts; idle for %s; --sync-period=%s\n\n", name, fleet.pools, fleet.clusters, fleet.accounts, o.idle, o.syncPeriod)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(title string, cell func(result) string) {
		fmt.Fprint(table, title)
		for _, r := range results {
			fmt.Fprint(table, "\t", cell(r))
		}
		fmt.Fprintln(table)
	}
	perPool := func(c counts) string { return fmt.Sprintf("%.2f", float64(c.total())/float64(fleet.pools)) }
	row("", func(r result) string { return r.controller })
	row("Time until all are ready", func(r result) string { return fmt.Sprintf("%.1f s", r.untilReady.Seconds()) })
	if fleet.machines > 0 {
		row("Time until all AWSPoolMachines exist", func(r result) string { return fmt.Sprintf("%.1f s", r.machines.untilAll.Seconds()) })
		row("Time to list them", func(r result) string { return fmt.Sprintf("%.1f s", r.machines.list.Seconds()) })
	}
	row("AWS calls to create a pool", func(r result) string { return perPool(r.create.awsCalls) })
	row("Kubernetes writes to create a pool", func(r result) string { return perPool(r.create.kubernetesWrites) })
	row("AWS calls while idle", func(r result) string { return fmt.Sprint(r.idle.awsCalls.total()) })
	row("Kubernetes writes while idle", func(r result) string { return fmt.Sprint(r.idle.kubernetesWrites.total()) })
	row("AWS calls (writes) to change replicas", func(r result) string { return fmt.Sprintf("%d (%d)", r.scale.awsCalls.total(), r.scale.awsWrites) })
	if !o.moto {
		row("Time until a replaced instance is listed", func(r result) string { return fmt.Sprintf("%.1f s", r.untilListed.Seconds()) })
	}
	row("Peak memory", func(r result) string { return fmt.Sprintf("%d MiB", r.peakMiB) })
	row("  without the program's file", func(r result) string { return fmt.Sprintf("%d MiB", r.peakMiB-r.programMiB) })
	row("CPU time", func(r result) string { return fmt.Sprintf("%.1f s", r.cpu.Seconds()) })
	if err := table.Flush(); err != nil {
		return err
	}
	for _, r := range results {
		fmt.Fprintf(out, "\n%s\n", r.controller)
		for i, u := range []usage{r.create, r.idle, r.scale} {
			fmt.Fprintf(out, "  %-6s AWS: %s\n         Kubernetes: %s\n", []string{"create", "idle", "scale"}[i], u.awsCalls, u.kubernetesWrites)
		}
	}
	return nil
}
