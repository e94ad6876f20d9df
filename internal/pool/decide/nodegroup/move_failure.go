package nodegroup

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

const (
	// moveFailedTag, on the nodegroup that stays, keeps a move that failed from looping.
	moveFailedTag = "berth.cluster.x-k8s.io/move-failed"
	// requestTag, on a successor, tells a later edit from something that EKS made otherwise than it was asked to.
	requestTag = "berth.cluster.x-k8s.io/request"
)

// successorPatience is how long a successor may be without a node that works.
const successorPatience = 30 * time.Minute

// failureNote is the value of moveFailedTag.
type failureNote struct {
	// subnets and request digest what the successor was made with. Format 2 has no request.
	subnets, code, request string
}

func (b *Backend) failureNote() failureNote {
	words := append(strings.Fields(b.current.Tags[moveFailedTag]), "", "", "")
	return failureNote{subnets: words[0], code: words[1], request: words[2]}
}

// defect is why a successor is given up, in one word and in full.
type defect struct{ code, words string }

// requestFor digests what a successor is made with, subnets aside. A retry makes it another request.
func (m *mover) requestFor(created *eks.Nodegroup) string {
	fixed := created.Fixed
	fixed.SubnetIDs, fixed.RoleARN = nil, path.Base(m.current.RoleARN)
	if spec := m.Want.Nodegroup; spec.MovesForSettings() {
		fixed.RoleARN = cmp.Or(spec.RoleName, fixed.RoleARN)
	}
	return digest.Of([]string{digest.Of(fixed), digest.Of(created.Release), m.Want.MachinePool.Version, m.Want.Commands.Retry})
}

func (m *mover) presentRequest() string {
	created, _ := m.describeSuccessor()
	return m.requestFor(created)
}

// defectOfSuccessor is only for one that has no node which works. Any other is a rollout that has stopped.
func (m *mover) defectOfSuccessor() *defect {
	successor := m.successor
	nodes := nodesOf(m.nodes, successor)
	if m.returning || m.hasWorkingNode(successor) || len(nodes) > 0 && !m.Seen.Nodes.Known() {
		return nil
	}
	if successor.Status == eks.CreateFailed || successor.Status == eks.Degraded && !m.lostTemplate(successor) {
		return &defect{string(successor.Status), fmt.Sprintf("Nodegroup %s is %s: %s", successor.Name, successor.Status, inWords(successor.Issues))}
	}
	tried := groupSize(successor) > 0 || m.Want.Stored.Rollout.Setbacks > 0
	stopped := m.Want.Disruption().Paused || m.state.Predecessor.SuccessorFailsPods
	if !tried || stopped || !m.Await(pool.NewNodeTimer("successor"), successorPatience) {
		return nil
	}
	words := fmt.Sprintf("Nodegroup %s has had no usable node for %.0f minutes", successor.Name, successorPatience.Minutes())
	if len(nodes) > 0 && nodes[0].Problem.Detail != "" {
		words += ": " + nodes[0].Name() + " " + nodes[0].Problem.Detail
	} else if failed := m.lastSaid(v1beta2.LaunchFailedReason); failed != "" {
		words += ". " + failed
	}
	return &defect{"TIMEOUT", words}
}

// mismatch is for a successor that EKS made otherwise than it was asked to. Another would be the same.
func (m *mover) mismatch() *defect {
	causes := m.outdatedSettings(m.successor)
	if m.returning || len(causes) == 0 || m.successor.Tags[requestTag] != m.presentRequest() {
		return nil
	}
	return &defect{"MISMATCH", fmt.Sprintf("EKS made nodegroup %s otherwise than the pool asks, in %s", m.successor.Name, describeCauses(causes))}
}

// giveUp notes the failure. The decision that reads the note turns the move round.
func (m *mover) giveUp(why defect) *pool.Obstacle {
	note := strings.Join([]string{digest.Of(m.successor.SubnetIDs), why.code, m.presentRequest()}, " ")
	m.noteOnCurrent(ownership.DiffTags(m.current.Tags, map[string]string{moveFailedTag: note}, nil))
	return m.moveFailed(why.words)
}

// failureIsOver says that the pool no longer asks for the successor that failed.
func (m *mover) failureIsOver(causes []pool.Cause) bool {
	if !m.targets.Template.Ready() {
		return false
	}
	stillWanted := len(causes) > 0 || m.changesSubnets()
	request := m.failureNote().request
	return !stillWanted || request != "" && request != m.presentRequest()
}

func (m *mover) forgetFailure() {
	m.noteOnCurrent(ownership.DiffTags(m.current.Tags, nil, []string{moveFailedTag}))
}

func (m *mover) noteOnCurrent(changes ownership.TagChanges) {
	if !changes.Empty() {
		action := tagAction(m.current, changes)
		action.Routine = true
		m.Do(action)
	}
}

// failure returns an obstacle if the move that the pool needs has failed before.
func (m *mover) failure() *pool.Obstacle {
	where := m.targets.Subnets
	if m.Want.Nodegroup.MovesForSubnets() {
		return cmp.Or(m.failedMove(where.IDs), m.failedMove(where.Next))
	}
	return m.failedMove(where.Next)
}

func (b *Backend) failedMove(subnetIDs []string) *pool.Obstacle {
	note := b.failureNote()
	if note.subnets == "" || note.subnets != digest.Of(subnetIDs) {
		return nil
	}
	// Only the status still has EKS's words.
	if words := b.lastSaid(v1beta2.MoveFailedReason); words != "" {
		return pool.Fault(v1beta2.MoveFailedReason, "%s", words)
	}
	return b.moveFailed("The new nodegroup ended as " + note.code)
}

// lastSaid returns the message of a condition that has that reason in the status, or nothing.
func (b *Backend) lastSaid(why v1beta2.ConditionReason) string {
	for _, earlier := range b.Want.Last.Conditions {
		if earlier.Reason == why {
			return earlier.Message
		}
	}
	return ""
}

func (b *Backend) moveFailed(words string) *pool.Obstacle {
	return pool.Fault(v1beta2.MoveFailedReason, "%s. The pool stays on %s. Remove the cause and run berth retry, or ask for other nodes", words, b.current.Name)
}
