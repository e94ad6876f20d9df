// Package backend is what Decide needs of either kind of pool, and what the two kinds share.
package backend

import (
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/drain"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/reason"
	"github.com/cluster-api-berth/berth/internal/pool/decide/rollout"
	"github.com/cluster-api-berth/berth/internal/pool/decide/step"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
	"github.com/cluster-api-berth/berth/internal/pool/decide/template"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// Backend turns targets and steps into operations. One serves one decision, which calls the methods in this order.
type Backend interface {
	// Survey says what the pool has in AWS.
	Survey() (Site, step.Result)

	// Prepare makes what a new pool needs before its launch template, and says what it still lacks.
	Prepare() (*pool.Obstacle, step.Result)
	// Create makes the group or nodegroup.
	Create(Targets) (*pool.Obstacle, step.Result)

	// Claim takes over what CAPA made, and says how the pool may move.
	Claim(subnets.Answer, node.List) (subnets.Leeway, step.Result)
	// Propose says what the nodes are compared with, and which go for reasons that only this kind has.
	Propose(Targets, node.List) (Proposal, step.Result)
	// Apply makes the changes, and says what keeps the group or nodegroup from being as asked.
	Apply(Work) (*pool.Obstacle, step.Result)

	// ProposeDeletion and Delete take the places of Propose and Apply for a pool that is being deleted.
	ProposeDeletion(node.List) (Proposal, step.Result)
	Delete(Work) (*pool.Obstacle, step.Result)
	// CleanUp deletes what is left once the nodes and the template are gone. It returns no obstacle when nothing is.
	CleanUp() (*pool.Obstacle, step.Result)

	// Outcome returns what the backend stores and reports.
	Outcome() Outcome
}

// Site is what a pool has in AWS.
type Site struct {
	// Obstacle says that nothing else can be decided.
	Obstacle *pool.Obstacle
	// Exists says that there is a group or a nodegroup, and Provisioned that it has got as far as to run nodes.
	Exists, Provisioned bool
	// Groups holds those whose nodes Berth looks after, and Tagged those that it may tag now.
	Groups, Tagged []*autoscaling.Group
	// Rolling is where Berth replaces nodes: one of them, or the two of a move. It has no name if there is none.
	Rolling rollout.Group
	// Rebalances says that Auto Scaling evens out the zones, at least once Berth is done.
	Rebalances bool
	// Size and SubnetIDs are what the pool runs with.
	Size      autoscaling.Size
	SubnetIDs []string
}

// Targets is what the pool is to be.
type Targets struct {
	Template template.Target
	Subnets  subnets.Target
	// Size is without any surge. With SizeObstacle it is the size that the pool has.
	Size         autoscaling.Size
	SizeObstacle *pool.Obstacle
	Surge        subnets.Surge
	Ground       pool.Ground
}

// Proposal is a backend's part in choosing the nodes that go.
type Proposal struct {
	Reasons reason.Targets
	// Target digests what a new node is to get, and CanLaunch says that AWS shows it.
	Target    string
	CanLaunch bool
	// SkipsTrial is as in rollout.Situation.
	SkipsTrial bool
	// Drain holds nodes that go with their whole group.
	Drain []gate.Admitted
	// Undecided holds instance ids, as in rollout.Steps.
	Undecided []string
	// SubnetIDs, if set, are where successors go in place of the pool's next subnets.
	SubnetIDs []string
}

// Work is all that the shared steps decided.
type Work struct {
	Targets
	Nodes        node.List
	Findings     reason.Findings
	Steps        rollout.Steps
	Terminations []rollout.Termination
	Drains       drain.Outcome
}

// Outcome is a backend's part of the stored state and of the status.
type Outcome struct {
	State  pool.BackendState
	Report pool.BackendReport
	// Nodegroup is the first of a nodegroup's two names.
	Nodegroup string
	// NodesHeld is why a replacement that AWS is to make does not start.
	NodesHeld *pool.Obstacle
	// FailedUpgrade is set if such a replacement has failed because its new nodes did not come up.
	FailedUpgrade string
}
