package controllers

import (
	"testing"

	"github.com/cluster-api-berth/berth/internal/pool/rehearse"
)

func TestDryRunExportsWhatItWouldDo(t *testing.T) {
	s := runningScene(t, &groupKind)
	s.options.DryRun, s.besideCAPA = true, true
	s.restart()
	for _, want := range []rehearse.Effect{rehearse.None, rehearse.ReplaceNodes} {
		s.pass(awhile)
		wantEqual(s, "effect", s.manager.gauges.pools[s.pool.id].rehearsal.effect, want)
		s.change(otherImage)
	}
	wantEqual(s, "nodes replaced", s.manager.gauges.pools[s.pool.id].rehearsal.nodesReplaced, 3)
	wantEqual(s, "writes", len(s.cloud.Calls().Writes()), 0)
}
