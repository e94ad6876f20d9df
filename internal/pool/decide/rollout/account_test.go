package rollout

import (
	"testing"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

func TestAccount(t *testing.T) {
	type reading struct {
		poolSize        int32
		pairs, setbacks int
		// doubted says that the first read decides nothing.
		doubted bool
	}
	for name, c := range map[string]struct {
		autoscaled bool
		happens    func(*given)
		want       reading
	}{
		"nothing":                {true, func(*given) {}, reading{poolSize: 3, pairs: 1}},
		"an autoscaler adds two": {true, func(g *given) { g.group.Desired = 6 }, reading{poolSize: 5, pairs: 1, doubted: true}},
		"an autoscaler removes the successor": {true, func(g *given) {
			g.remove("new1")
			g.group.Desired = 3
		}, reading{poolSize: 3, setbacks: 1, doubted: true}},
		"an autoscaler removes an old node beside a successor that has not joined": {true, func(g *given) {
			g.node("new1").Problem.Kind = node.NotJoined
			g.remove("old2")
			g.group.Desired = 3
		}, reading{poolSize: 2, pairs: 1, doubted: true}},
		"an autoscaler removes an old node, and counts on the successor": {true, func(g *given) {
			g.remove("old2")
			g.group.Desired = 3
		}, reading{poolSize: 3, setbacks: 1, doubted: true}},
		"AWS ends the successor, and launches another": {true, func(g *given) { g.node("new1").Leaving = true }, reading{poolSize: 3, pairs: 1}},
		"Berth's own termination shows": {true, func(g *given) {
			g.record.Terminations = []pool.Termination{{InstanceID: "old1", Shrinks: true}}
			g.node("old1").Leaving = true
			g.group.Desired = 3
		}, reading{poolSize: 3, pairs: 1}},
		"a read that lacks the instance may be from before its launch": {true, func(g *given) {
			g.record.Terminations = []pool.Termination{{InstanceID: "old1", Shrinks: true}}
			g.remove("old1")
			g.group.Desired = 3
		}, reading{poolSize: 3, pairs: 1, doubted: true}},
		"Berth's own termination had no effect": {true, func(g *given) {
			g.record.Terminations = []pool.Termination{{InstanceID: "old1", Shrinks: true}}
		}, reading{poolSize: 3, pairs: 1, doubted: true}},
		"a user lowers replicas": {false, func(g *given) { g.Want.MachinePool.Replicas = 2 }, reading{poolSize: 2, pairs: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGiven()
			g.withSuccessor()
			g.Want.MachinePool.Autoscaled = c.autoscaled
			c.happens(g)
			books, result := g.account()
			doubted := books.Stale
			for range 2 {
				g.hasLasted(result)
				books, result = g.account()
			}
			got := reading{books.PoolSize, len(books.Record.Replacements), books.Record.Setbacks, doubted}
			if got != c.want || books.Stale {
				t.Errorf("got %+v, stale %t; want %+v", got, books.Stale, c.want)
			}
		})
	}
}

func TestReplicasThatWereLoweredForTheSuccessorArePutBack(t *testing.T) {
	g := newGiven()
	g.withSuccessor().Kubernetes.DeleteFirst = true
	g.Want.MachinePool.Replicas = 2
	if books, _ := g.account(); books.PoolSize != 3 || !books.Stale {
		t.Errorf("got %+v, want a size of 3, and no step until replicas has it", books)
	}
}

func TestRepeatedTerminationGetsItsOwnTimeToShow(t *testing.T) {
	g := newGiven()
	g.withSuccessor()
	g.record.Terminations = []pool.Termination{{InstanceID: "old1", Shrinks: true}}
	_, result := g.account()
	g.hasLasted(result)
	// This decision gives the call up, and makes it again.
	_, result = g.account()
	g.Seen.Since = result.Timers
	if books, _ := g.account(); !books.Stale || len(books.Record.Terminations) != 1 {
		t.Errorf("a read that lags made Berth forget the second call: %+v", books)
	}
}
