package reason

import (
	"slices"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
)

// Move says that the nodes of some groups are to go to another nodegroup.
type Move struct {
	Groups []string
	Cause  pool.Cause
	Stage  MoveStage
	// Undone says that the groups are a successor's, and that the nodes go back.
	Undone bool
	// NoSuccessors says that the way back has failed, so that a node which someone cordons waits for none.
	NoSuccessors bool
}

// MoveStage is how far a move is.
type MoveStage int

// The stages.
const (
	// MoveAwaited has no other nodegroup yet, so the old one goes on as it is.
	MoveAwaited MoveStage = iota + 1
	MoveUnderWay
	// MoveUndecided lacks a fact by which it might go the other way.
	MoveUndecided
)

// moving finds a node of a nodegroup that the pool is leaving.
func moving(f *finder, n *node.Node) *node.Candidate {
	if !slices.Contains(f.Move.Groups, n.Group) {
		return nil
	}
	candidate := &node.Candidate{Reason: node.Outdated, Cause: f.Move.Cause, UnlikeSuccessor: true}
	switch f.Move.Stage {
	case MoveAwaited:
		candidate.By = node.ByNobody
	case MoveUndecided:
		candidate.By = node.ByOthers
	case MoveUnderWay:
		if slices.Contains(f.EvacuatedZones(), n.Zone) {
			candidate.Reason, candidate.Urgency = node.Misplaced, node.Evacuation
		}
		if f.Move.Undone && f.isUseless(n) {
			// The old nodegroup may be no better, and the edit that mends both needs this one gone.
			candidate.Urgency = node.Ordered
		}
	}
	return candidate
}

func (f *finder) isUseless(n *node.Node) bool {
	givenUp := f.Move.NoSuccessors && n.Problem.Kind == node.Cordoned
	broken := f.Seen.Nodes.Known() && (!n.Works() || givenUp) && !n.Protected
	return broken && !f.Want.Disruption().Paused && f.Await(pool.NewNodeTimer("useless", n.ID), f.Want.JoinTimeout())
}
