package view_test

import (
	"testing"

	"github.com/cluster-api-berth/berth/pkg/placement"
)

func TestPollReadsAllVPCsTogetherAndWakesOnlyThePoolsOfOneThatChanged(t *testing.T) {
	w := newWorld(t, 0)
	other := w.region.AddNetwork("other")
	for name, vpcID := range map[string]string{"a": w.network.VPCID, "b": other.VPCID} {
		visit := w.visit(name)
		_, err := visit.Network(t.Context(), placement.Facts{VPCID: vpcID}, placement.Request{})
		w.must(err)
		visit.End()
	}
	w.cloud.TakeCalls()
	w.poll("")
	if calls := w.cloud.TakeCalls(); len(calls) != 2 {
		t.Errorf("a poll made the calls %v", calls.Count())
	}
	w.region.SetPublic(other.Private[0].ID, true)
	w.poll("b")
}
