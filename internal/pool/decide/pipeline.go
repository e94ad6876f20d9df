package decide

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/backend"
	"github.com/cluster-api-berth/berth/internal/pool/decide/drain"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/decide/history"
	"github.com/cluster-api-berth/berth/internal/pool/decide/node"
	"github.com/cluster-api-berth/berth/internal/pool/decide/reason"
	"github.com/cluster-api-berth/berth/internal/pool/decide/report"
	"github.com/cluster-api-berth/berth/internal/pool/decide/rollout"
	"github.com/cluster-api-berth/berth/internal/pool/decide/subnets"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// pipeline runs the steps in order. Each of its methods hands a step its inputs, and stores its part of the plan.
type pipeline struct {
	*assembly
	backend backend.Backend
}

// run returns what keeps the group or nodegroup from being as asked.
func (p pipeline) run() *pool.Obstacle {
	site, result := p.backend.Survey()
	p.add(result)
	var obstacle *pool.Obstacle
	switch {
	case site.Obstacle != nil:
		obstacle = p.standBy(site)
	case p.in.Want.Deleting:
		obstacle = p.delete(site)
	case site.Exists:
		obstacle = p.maintain(site)
	default:
		obstacle = p.create()
	}
	outcome := p.backend.Outcome()
	p.plan.Stored.Applied.BackendState, p.plan.Stored.Nodegroup, p.plan.Report.BackendReport = outcome.State, outcome.Nodegroup, outcome.Report
	if p.in.Want.Deleting {
		return obstacle
	}
	p.noteRemovables()
	refusal := cmp.Or(p.describeForAutoscaler(site), gate.ValidateWindows(p.in))
	if obstacle == nil || refusal != nil && obstacle.Kind == pool.Waiting {
		return refusal
	}
	return obstacle
}

// standBy only follows the instances, and drains those that AWS ends.
func (p pipeline) standBy(site backend.Site) *pool.Obstacle {
	members := p.listMembers()
	p.drain(nil, p.survey(site))
	return p.firstOf(members.Obstacle, site.Obstacle)
}

func (p pipeline) create() *pool.Obstacle {
	where := p.place(nil)
	size, sizeObstacle := backend.WantedSize(p.in.Want, autoscaling.Size{Min: 1, Max: 1}, p.in.Want.MachinePool.Replicas)
	if obstacle := cmp.Or(where.Obstacle, sizeObstacle); obstacle != nil {
		return obstacle
	}
	obstacle, result := p.backend.Prepare()
	p.add(result)
	if obstacle != nil {
		return obstacle
	}
	targets := backend.Targets{Template: p.template(where), Size: size}
	targets.Subnets, result = subnets.ForNewPool(p.in, where)
	p.add(result)
	targets = p.measureRoom(targets, backend.Site{}, nil)
	if targets.Template.Obstacle != nil {
		return targets.Template.Obstacle
	}
	notes := &p.plan.Stored
	notes.Applied.SubnetState, notes.Applied.CheckedSubnets = targets.Subnets.State, digest.Of(where.IDs)
	notes.Rollout, notes.Applied.Surge = pool.Rollout{}, pool.Surge{}
	obstacle, result = p.backend.Create(targets)
	p.add(result)
	return obstacle
}

// maintain is for a pool that runs.
func (p pipeline) maintain(site backend.Site) *pool.Obstacle {
	members := p.listMembers()
	if site.Provisioned {
		// This is never taken back: Cluster API would stop following the instances.
		p.plan.Report.Ready, p.plan.Report.Initialization = true, v1beta2.Initialization{Provisioned: true}
	}
	nodes := p.survey(site)
	books := p.account(site, nodes)

	var targets backend.Targets
	where := p.place(site.SubnetIDs)
	targets.Subnets = p.nextSubnets(where, nodes)
	targets.Template = p.template(where)
	targets.Size, targets.SizeObstacle = p.size(site, books)

	proposal, result := p.backend.Propose(targets, nodes)
	p.add(result)
	if proposal.SubnetIDs != nil {
		targets.Subnets.Next, targets.Subnets.Launch = proposal.SubnetIDs, proposal.SubnetIDs
	}
	targets = p.measureRoom(targets, site, nodes)
	findings, result := reason.Find(p.in, nodes, proposal.Reasons)
	p.add(result)
	p.plan.Stored.Applied.ReasonState = findings.State

	work := p.endNodes(site, books, backend.Work{Targets: targets, Nodes: nodes, Findings: findings}, proposal)
	obstacle, result := p.backend.Apply(work)
	p.add(result)

	p.plan.Promised = subnets.Promised(targets.Ground, p.plan.Stored.Rollout, nodes)
	p.add(report.StrandedVolumes(p.in, nodes))
	if len(site.Groups) > 0 {
		p.reportNodes(work)
		p.recordHistory(work)
		p.watchImage(work)
	}
	p.forgetRemovables(targets.Template)
	p.syncMachines(members, work)
	return p.firstOf(members.Obstacle, findings.Obstacle, obstacle)
}

// endNodes is the one way by which Berth ends a node: the gate admits it, the rollout picks it, and it is drained.
func (p pipeline) endNodes(site backend.Site, books rollout.Books, work backend.Work, proposal backend.Proposal) backend.Work {
	if site.Rolling.Name != "" {
		work.Steps = p.nextSteps(site.Rolling, books, work, proposal)
	}
	work.Drains = p.drain(slices.Concat(work.Steps.Drain, proposal.Drain, p.interrupted(work.Findings)), work.Nodes)
	work.Steps, work.Terminations = work.Steps.Terminate(work.Drains.Drained)
	p.plan.Departures = work.Steps.Departures
	if site.Rolling.Name != "" {
		p.plan.Stored.Rollout = history.Prepare(p.in, work.Steps.Stored(), work.Terminations)
	}
	p.add(drain.Mark(p.in, work.Nodes, drain.Roles{
		Cordoned:  sets.KeySet(work.Drains.Steps),
		Undecided: sets.New(work.Steps.Undecided...).Insert(proposal.Undecided...),
		Avoided:   sets.New(work.Steps.Avoided...),
		Shielded:  sets.New(work.Steps.Shielded...),
	}))
	return work
}

func (p pipeline) nextSteps(rolling rollout.Group, books rollout.Books, work backend.Work, proposal backend.Proposal) rollout.Steps {
	candidates := slices.DeleteFunc(slices.Clone(work.Findings.Candidates), func(c node.Candidate) bool { return !rolling.Has(c.Group) })
	admission, result := gate.Admit(p.in, candidates)
	p.add(result)
	target := proposal.Target
	if restart := work.Findings.Restart; target != "" && !restart.IsZero() {
		target += " " + restart.UTC().Format(time.RFC3339)
	}
	steps, result := rollout.Next(p.in, rollout.Situation{
		Books: books, Group: rolling, Nodes: rolling.NodesAmong(work.Nodes),
		Size: work.Size.Desired, MaxSize: work.Size.Max, Limits: work.Surge.Limits, NoRoom: work.Surge.Obstacle, Ground: work.Ground,
		Reasons: work.Findings.ByNode, Incomplete: work.Findings.Incomplete, Admission: admission, Turn: node.NewZoneTurn(p.in.Want, work.Nodes),
		Target: target, CanLaunch: proposal.CanLaunch, SkipsTrial: proposal.SkipsTrial,
	})
	p.add(result)
	if !steps.Waiting {
		p.plan.Stored.Applied.Surge = pool.Surge{}
	}
	return steps
}

func (p pipeline) drain(admitted []gate.Admitted, nodes node.List) drain.Outcome {
	outcome, result := drain.Nodes(p.in, admitted, nodes)
	p.add(result)
	return outcome
}
