package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// mostListed is the CRD's bound on status.nodes.list.
const mostListed = 500

// node is an instance, with its Node and what is to become of it.
type node struct {
	autoscaling.Instance
	group *autoscaling.Group
	// joined is nil if the instance has no Node, or that is not known.
	joined *pool.Node
	// machine is nil if it has none of Berth's.
	machine *pool.Machine
	flaw    flaw
	cause   pool.Cause
	// ours says that Berth itself is to replace it, and excused that the pool asks for it to stay.
	ours, excused bool
	urgency       urgency
	// step is set once Berth is ending it.
	step v1beta2.NodeStep
}

// flaw is why a node is not as asked.
type flaw string

const (
	outdated  flaw = "Outdated"
	misplaced flaw = "Misplaced"
	unhealthy flaw = "Unhealthy"
	requested flaw = "Requested"
)

// fleet is a pool's instances.
type fleet struct {
	nodes []*node
	// unsure says that a read is lacking, by which a node may have a flaw that is not marked.
	unsure bool
	// obstacle is what holds up the nodes that Berth is ending.
	obstacle *pool.Obstacle
}

func (d *decision) survey(groups []*autoscaling.Group) *fleet {
	f, machines, byInstance := &fleet{}, d.knownMachines(), map[string]*pool.Machine{}
	for i := range machines {
		if !machines[i].OfCAPA {
			byInstance[machines[i].ProviderID] = &machines[i]
		}
	}
	for _, group := range groups {
		for _, instance := range group.Instances {
			n := &node{Instance: instance, group: group}
			n.machine = byInstance[instance.ProviderID()]
			if joined, exists := d.seen.Nodes.Value[instance.ProviderID()]; exists {
				n.joined = &joined
			}
			f.nodes = append(f.nodes, n)
		}
	}
	return f
}

// staying returns the nodes of some groups, or of all, that AWS is not terminating.
func (f *fleet) staying(groups ...*autoscaling.Group) []*node {
	return filter(f.nodes, func(n *node) bool { return !n.Leaving && (len(groups) == 0 || slices.Contains(groups, n.group)) })
}

func filter(nodes []*node, keep func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func count(nodes []*node, match func(*node) bool) int { return len(filter(nodes, match)) }

func (n *node) ready() bool     { return n.joined != nil && n.joined.Ready }
func (n *node) draining() bool  { return n.joined != nil && !n.joined.DrainingSince.IsZero() }
func (n *node) takesPods() bool { return n.ready() && !n.draining() }
func (n *node) doomed() bool    { return n.machine != nil && n.machine.Doomed() }

func (n *node) name() string {
	if n.joined != nil {
		return n.joined.Name
	}
	return n.ID
}

// mark gives a node a flaw. Of several, one that Berth itself acts on wins.
func (n *node) mark(flaw flaw, cause pool.Cause, ours bool) {
	if n.flaw == "" || n.excused || ours && !n.ours {
		n.flaw, n.cause, n.ours, n.excused = flaw, cause, ours, false
	}
}

// markRequested marks the nodes that a user has asked to have replaced.
func (d *decision) markRequested(f *fleet) *pool.Obstacle {
	commands := &d.want.Commands
	for _, n := range f.nodes {
		if slices.Contains(commands.ReplaceNodes, n.ID) || slices.Contains(commands.ReplaceNodes, n.name()) {
			n.mark(requested, pool.Cause{Field: v1beta2.ReplaceNodesAnnotation, New: n.name()}, true)
		}
	}
	if commands.Restart == "" || commands.Restart == d.applied.Restart {
		return nil
	}
	at, err := time.Parse(time.RFC3339, commands.Restart)
	if err != nil {
		return pool.Refuse(v1beta2.InvalidSpecReason, "The annotation %s holds %q, which is not a time such as 2026-01-31T12:00:00Z", v1beta2.RestartAnnotation, commands.Restart)
	}
	if at.After(d.now) {
		d.recheckIn(at.Sub(d.now))
		return nil
	}
	done := d.readsDetails(f)
	for _, n := range f.staying() {
		if details, known := d.seen.Instances.Value[n.ID]; known && details.Launched.Before(at) {
			n.mark(requested, pool.Cause{Field: v1beta2.RestartAnnotation, Old: d.applied.Restart, New: commands.Restart}, true)
			done = false
		}
	}
	if done {
		d.applied.Restart = commands.Restart
	}
	return pool.AWSFailure(d.seen.Instances.Err)
}

// readsDetails asks for what EC2 knows of the instances, and says whether all of that is at hand.
func (d *decision) readsDetails(f *fleet) bool {
	staying := f.staying()
	if len(staying) == 0 {
		return true
	}
	included := d.include(pool.InstanceDetails)
	f.unsure = f.unsure || !included || d.seen.Instances.Err != nil
	return included && !slices.ContainsFunc(staying, func(n *node) bool {
		_, known := d.seen.Instances.Value[n.ID]
		return !known
	})
}

// reportNodes says whether the nodes are as asked: that many, joined, up to date and in the chosen subnets.
func (d *decision) reportNodes(f *fleet, wanted int32) {
	staying, nodes := f.staying(), d.seen.Nodes
	var oldest *pool.Obstacle
	if nodes.Known() {
		oldest = d.checkJoined(staying)
	}
	flawed := func(flaws ...flaw) int {
		return count(staying, func(n *node) bool { return slices.Contains(flaws, n.flaw) && !n.excused })
	}
	var progress *pool.Obstacle
	switch {
	case flawed(outdated, unhealthy, requested) > 0:
		progress = pool.Wait(v1beta2.RollingOutReason, "%d of %d nodes are still to be replaced", flawed(outdated, unhealthy, requested, misplaced), len(staying))
	case flawed(misplaced) > 0:
		progress = pool.Wait(v1beta2.NodesMisplacedReason, "%d of %d nodes are in subnets that the pool has left", flawed(misplaced), len(staying))
		if left := filter(staying, func(n *node) bool { return n.flaw == misplaced && !n.ours }); len(left) > 0 {
			progress.Message += ". If AWS does not move them, use berth replace-node, as for " + left[0].name()
		}
	case len(staying) != int(wanted):
		progress = pool.Wait(v1beta2.ScalingReason, "The pool has %d of %d instances", len(staying), wanted)
	}
	if oldest != nil && oldest.Kind == pool.Faulty {
		progress = oldest
	}

	obstacle := cmp.Or(f.obstacle, progress, oldest)
	if nodes.Unavailable && len(staying) > 0 && d.want.Last.Nodes != nil && obstacle == nil && slices.Equal(d.plan.Report.ProviderIDList, d.want.Last.ProviderIDList) {
		// The Nodes are being listed, as after a restart. Nothing says that the last report is wrong.
		return
	}
	d.plan.Report.Nodes = d.describeNodes(f, wanted)
	switch {
	case obstacle != nil || len(staying) == 0 || nodes.Known():
		d.report(v1beta2.NodesReadyCondition, obstacle)
	case nodes.Err != nil:
		d.plan.Conditions[v1beta2.NodesReadyCondition] = &pool.Condition{
			Status: metav1.ConditionUnknown, Reason: v1beta2.ClusterUnreachableReason, Message: "Whether the nodes have joined is not known: " + nodes.Err.Error(),
		}
	default:
		d.plan.Conditions[v1beta2.NodesReadyCondition] = &pool.Condition{Status: metav1.ConditionUnknown, Reason: v1beta2.NodesJoiningReason, Message: "Berth is listing the cluster's Nodes"}
	}
}

// checkJoined is a fault once an instance has been without a Ready Node for too long.
func (d *decision) checkJoined(staying []*node) *pool.Obstacle {
	var late []string
	waiting := filter(staying, func(n *node) bool { return !n.ready() && n.step == "" })
	for _, n := range waiting {
		if d.lasted(pool.Timer("joining "+n.ID), d.want.JoinTimeout()) {
			late = append(late, n.ID)
		}
	}
	switch {
	case len(late) > 0:
		return pool.Fault(v1beta2.NodesNotJoinedReason, "%d instances have had no Ready Node for %s: %s. Check their console output, bootstrap data and network",
			len(late), d.want.JoinTimeout(), listSome(late))
	case len(waiting) > 0:
		return pool.Wait(v1beta2.NodesJoiningReason, "%d of %d instances have a Ready Node", len(staying)-len(waiting), len(staying))
	}
	return nil
}

func (d *decision) describeNodes(f *fleet, wanted int32) *v1beta2.NodesStatus {
	staying, inZone := f.staying(), map[string]int32{}
	status := &v1beta2.NodesStatus{Desired: wanted, UpToDate: int32(count(staying, func(n *node) bool { return n.flaw == "" }))}
	if d.seen.Nodes.Known() || len(staying) == 0 {
		status.Joined = new(int32(count(staying, (*node).ready)))
	}
	for _, n := range staying {
		inZone[n.Zone]++
	}
	var byZone []string
	for _, zone := range slices.Sorted(maps.Keys(inZone)) {
		status.Zones, byZone = append(status.Zones, v1beta2.ZoneNodes{Zone: zone, Nodes: inZone[zone]}), append(byZone, fmt.Sprint(zone, "=", inZone[zone]))
	}
	status.ByZone = strings.Join(byZone, ",")
	for _, n := range f.nodes {
		entry := v1beta2.NodeStatus{InstanceID: n.ID, Zone: n.Zone, Step: d.stepOf(n), Replace: string(n.flaw)}
		if n.joined != nil {
			entry.Name, entry.Version = n.joined.Name, n.joined.Version
		}
		status.List = append(status.List, entry)
	}
	slices.SortStableFunc(status.List, func(a, b v1beta2.NodeStatus) int {
		return cmp.Or(trueFirst(a.Step != v1beta2.NodeServing, b.Step != v1beta2.NodeServing), trueFirst(a.Replace != "", b.Replace != ""))
	})
	status.List = status.List[:min(len(status.List), mostListed)]
	return status
}

func (d *decision) stepOf(n *node) v1beta2.NodeStep {
	switch {
	case n.step != "":
		return n.step
	case n.Leaving:
		return v1beta2.NodeTerminating
	case !d.seen.Nodes.Known():
		return v1beta2.NodeUnknown
	case n.joined == nil:
		return v1beta2.NodeJoining
	case !n.joined.Ready:
		return v1beta2.NodeNotReady
	}
	return v1beta2.NodeServing
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func listSome(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
