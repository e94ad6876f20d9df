package rollout

import (
	"slices"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// given is a pool of three usable nodes in one zone. Nodes whose ids start with "old" are out of date.
type given struct {
	step.Input
	group  Group
	nodes  node.List
	limits pool.Limits
	ground pool.Ground
	record *pool.Rollout
	// incomplete hides every reason, as a missing read does. ordered names an old node that goes whatever the limits say.
	incomplete bool
	ordered    string
}

func newGiven() *given {
	want := &pool.Desired{Spec: &v1beta2.PoolSpec{Disruption: &v1beta2.Disruption{}}, Settings: pool.DefaultSettings()}
	want.MachinePool.Replicas = 3
	seen := &pool.Observed{Reads: ^pool.Reads(0), Since: pool.Timers{}}
	seen.Pods = map[string]pool.Read[pool.Pods]{}
	g := &given{
		Input: step.Input{Want: want, Seen: seen, Now: noon}, record: &want.Stored.Rollout,
		group: Group{Name: "workers", Max: 10, Desired: 3}, limits: pool.Limits{MaxSurge: 1},
	}
	for _, id := range []string{"old1", "old2", "old3"} {
		g.add(id)
	}
	return g
}

func (g *given) add(id string) *node.Node {
	n := &node.Node{ID: id, Zone: "a", Group: "workers", Kubernetes: &pool.Node{Name: id, Ready: true, Created: noon}}
	if strings.HasPrefix(id, "old") {
		n.Tenants = pool.Tenants{Pods: 1, Ready: []string{"default/web"}}
		g.Seen.Pods[id] = pool.Read[pool.Pods]{Value: pool.Pods{Remaining: []string{"default/web-" + id}}}
	}
	g.nodes = append(g.nodes, n)
	return n
}

func (g *given) node(id string) *node.Node { return g.nodes.ByID()[id] }

func (g *given) remove(id string) {
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node.Node) bool { return n.ID == id })
}

// withSuccessor opens a rollout in which new1 has come for old1.
func (g *given) withSuccessor() *node.Node {
	g.group.Desired = 4
	*g.record = pool.Rollout{
		Group: "workers", PoolSize: 3, PoolMax: 10, GroupSize: 4, Target: "new",
		Replacements: []pool.Replacement{{Old: "old1", Successor: "new1", Surge: true}},
	}
	return g.add("new1")
}

// withFirstNodeEmptied goes on from withSuccessor.
func (g *given) withFirstNodeEmptied() {
	g.withSuccessor()
	g.node("old1").Kubernetes.DrainingSince = noon.Add(-time.Minute)
	delete(g.Seen.Pods, "old1")
	g.record.Moved = []pool.MovedWorkload{{Name: "default/web"}}
}

func (g *given) unready(pod pool.UnreadyPod) {
	g.Seen.Census.Value.Unready = map[string][]pool.UnreadyPod{"default/web": {pod}}
}

func (g *given) account() (Books, step.Result) {
	return Account(g.Input, g.group, g.group.Desired, g.nodes)
}

func (g *given) next() (Steps, step.Result) {
	var candidates []node.Candidate
	reasons := map[string]node.Candidate{}
	for _, n := range g.nodes.Where(func(n *node.Node) bool { return strings.HasPrefix(n.ID, "old") && n.Stays() && !g.incomplete }) {
		candidate := node.Candidate{Node: n, Reason: node.Outdated, FromLaunch: true, UnlikeSuccessor: true}
		if n.ID == g.ordered {
			candidate.Urgency = node.Ordered
		}
		reasons[n.ID], candidates = candidate, append(candidates, candidate)
	}
	books, _ := g.account()
	admission, _ := gate.Admit(g.Input, candidates)
	return Next(g.Input, Situation{
		Books: books, Group: g.group, Nodes: g.nodes, Size: books.PoolSize, MaxSize: 10, Limits: g.limits, Ground: g.ground,
		Reasons: reasons, Incomplete: g.incomplete, Admission: admission, Target: "new", CanLaunch: true,
	})
}

// hasLasted takes the timers that a result keeps to have run for a minute.
func (g *given) hasLasted(result step.Result) {
	for timer := range result.Timers {
		g.Seen.Since[timer] = noon.Add(-time.Minute)
	}
}

// pin moves a node to a zone, and gives a pod on it a volume there.
func (g *given) pin(id, zone string) {
	n := g.node(id)
	n.Zone, n.Tenants.Volumes = zone, []pool.ZonalVolume{{Name: "pv-" + id, Zone: zone, Pod: "db/" + id, Workload: "db/postgres"}}
}
