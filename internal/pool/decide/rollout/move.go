package rollout

import (
	"fmt"
	"slices"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

// Outgoing is a second group, which is being left: each of its nodes gets its successor in the first.
type Outgoing struct {
	Name              string
	Min, Max, Desired int32
	// WayBack says that the pool could stay in it.
	WayBack bool
	// Doubled counts its nodes for which format 2, which had no record of it, had added one to the first.
	Doubled int32
}

// Beside returns the group with sizes that count the outgoing one's nodes too.
func (g Group) Beside(outgoing Outgoing) Group {
	g.Outgoing = outgoing
	g.Min, g.Max, g.Desired = g.Min+outgoing.Desired, g.Max+outgoing.Desired, g.Desired+outgoing.Desired
	return g
}

// Has says that the group of that name is one of the two.
func (g Group) Has(name string) bool {
	return name != "" && (name == g.Name || name == g.Outgoing.Name)
}

// NodesAmong returns those of both groups.
func (g Group) NodesAmong(nodes node.List) node.List {
	return nodes.Where(func(n *node.Node) bool { return g.Has(n.Group) })
}

// ownSize is the minimum and the desired size of one of the two.
func (g Group) ownSize(name string) (lowest, desired int32) {
	if name == g.Outgoing.Name {
		return g.Outgoing.Min, g.Outgoing.Desired
	}
	return g.Min - g.Outgoing.Desired, g.Desired - g.Outgoing.Desired
}

func (s *standing) isOutgoing(n *node.Node) bool { return n.Group == s.Group.Outgoing.Name }

// unfilledOutgoing returns how much to take off the outgoing group, of the capacity that holds no node.
// Where it can no longer launch, the next decision then gives that capacity to the other.
func (p *planner) unfilledOutgoing(size int32) int32 {
	unfilled := p.Group.Outgoing.Desired - int32(p.nodes.Count(p.isOutgoing))
	switch {
	case unfilled <= 0:
		return 0
	case size < p.Group.Desired:
		return min(unfilled, p.Group.Desired-size)
	case p.Await(pool.NewTimer("outgoing unfilled", fmt.Sprint(unfilled)), launchPatience) && p.Request(pool.FreshGroups):
		p.record.Group, p.record.OutgoingFull = p.Group.Name, true
		return unfilled
	}
	return 0
}

// keptByPause says that a node is one of those that the pool would go back to. People pause because they doubt the new ones.
func (s *standing) keptByPause(n *node.Node) bool {
	return s.Want.Disruption().Paused && s.Group.Outgoing.WayBack && s.isOutgoing(n)
}

// refillsInPause says that the one node beyond maxSize would come back. A pause keeps both groups,
// and EKS takes no maxSize below 1, so an autoscaler that wants more has room for it in an empty one.
func (s *standing) refillsInPause() bool {
	oneOverMax := s.Size == s.MaxSize && s.spare() == 1
	outgoing := s.Group.Outgoing
	aloneInAGroup := outgoing.Name != "" && (outgoing.Desired == 1 || s.Group.Desired-outgoing.Desired == 1)
	return s.Want.Disruption().Paused && s.Want.MachinePool.Autoscaled && aloneInAGroup && oneOverMax
}

// growsOutgoing says that a scale-out is to go to the outgoing group, since the other one is in doubt.
func (p *planner) growsOutgoing() bool {
	inDoubt := p.Want.Disruption().Paused || !p.record.Proven
	works := slices.ContainsFunc(p.nodes.Where(p.isOutgoing), (*node.Node).Works)
	return p.Group.Outgoing.WayBack && inDoubt && works && !p.record.OutgoingFull
}

// outgoingGrowth returns how much of a scale-out goes there.
func (p *planner) outgoingGrowth(size int32) int32 {
	if !p.growsOutgoing() {
		return 0
	}
	outgoing := p.Group.Outgoing
	needed := p.unpaired().Count(func(n *node.Node) bool { return !p.isOutgoing(n) })
	for _, r := range p.record.Replacements {
		if !r.Postponed && (r.Surge || !p.stays(r.Old)) {
			needed++
		}
		if p.stays(r.Old) && !p.isOutgoing(p.staying[r.Old]) {
			needed++
		}
	}
	growth := min(size-p.Group.Desired, size-outgoing.Desired-int32(needed))
	return max(min(growth, outgoing.Max-outgoing.Desired), 0)
}
