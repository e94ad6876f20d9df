package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/fleet"
	"github.com/cluster-api-berth/berth/internal/pool"
)

func TestHistoryAndNewImages(t *testing.T) {
	s := newCAPASite(t)
	web, batch := s.addRunningPool(t, s.cluster, "web"), s.addRunningPool(t, s.cluster, "batch")
	do := func(arguments string) result { return berth("", strings.Fields(arguments)...) }
	at := func(minute int) metav1.Time { return metav1.Date(2026, 3, 1, 2, minute, 0, 0, time.UTC) }
	setTrack := func(p *infrav1.AWSMachinePool, track pool.ImageTrack) {
		(&pool.StoredState{Image: track}).Store(p.Annotations)
		check(t, s.Client.Update(t.Context(), p))
	}

	t.Run("history", func(t *testing.T) {
		do("history").want(t, 0, "nothing on record")
		web.Status.History = []infrav1.EndedNode{
			{Time: at(1), InstanceID: "i-old", Name: "ip-old", Reason: "Outdated", Field: "ami.id", Old: "ami-1", New: "ami-\x1b2", AskedBy: infrav1.AskedByNobody, Drain: infrav1.Drained, Successor: "i-web1"},
			{Time: at(9), InstanceID: "i-spare", Reason: "ScaleIn", Field: "replicas", Old: "3", New: "2", AskedBy: infrav1.AskedByAutoscaler, Drain: infrav1.DrainTimedOut},
		}
		s.report(t, web, infrav1.ReadyReason, "")
		do("history web").want(t, 0, `team/web: Outdated, ami.id: ami-1 -> ami-\x1b2. Nobody asked for it.`, "2026-03-01T02:01:00Z ip-old i-old Drained i-web1",
			"ScaleIn, replicas: 3 -> 2. An autoscaler asked for it.", "- i-spare TimedOut -")
		do("history batch").want(t, 0, "nothing on record")
		do("history typo").want(t, exitBadInput, `no pool or node "typo"`)
		for name, want := range map[string]string{"ip-old": "i-old", "node/ip-old": "i-old", "i-web1": "i-old", "i-spare": "i-spare"} {
			var history fleet.History
			check(t, json.Unmarshal([]byte(do("history -o json "+name).stdout), &history))
			if len(history.Nodes) != 1 || history.Nodes[0].InstanceID != want || history.Nodes[0].Pool.Name != "web" {
				t.Errorf("the history of %s is %+v", name, history)
			}
		}
	})
	t.Run("an image on trial", func(t *testing.T) {
		setTrack(web, pool.ImageTrack{Runs: pool.ImageRef{Name: "node-2"}, Trial: &pool.ImageTrial{Rolled: true}})
		setTrack(batch, pool.ImageTrack{Runs: pool.ImageRef{Name: "node-1"}, Next: "node-2"})
		do("status").want(t, 0, "node-2 1 0 1 0 On trial in team/web")
		do("retry web").want(t, exitFailed, "no failed rollout, move, upgrade or image")
	})
	t.Run("failing pods", func(t *testing.T) {
		s.report(t, batch, infrav1.PodsFailingReason, "pod team/web fits on no Node")
		do("retry batch").want(t, 0, "the rollout that failing pods have stopped")
	})
	t.Run("a failed image", func(t *testing.T) {
		setTrack(web, pool.ImageTrack{Runs: pool.ImageRef{Name: "node-1"}, Next: "node-2", Failed: []pool.ImageFailure{{Image: "node-2", Pool: "team/web", At: at(0).Time}}})
		do("status").want(t, 0, "node-2 2 0 0 0 Failed in team/web")
		do("retry web").want(t, 0, "image node-2, in every pool")
		must(time.Parse(time.RFC3339, s.annotation(t, "awsmachinepool/web", infrav1.RetryAnnotation)))(t)
	})
}
