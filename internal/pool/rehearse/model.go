package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// model is a pool and its resources, as copies that actions change.
type model struct {
	want *pool.Desired
	seen *pool.Observed
	now  time.Time

	// original holds the instances that ran at the start, and still do.
	original          map[string]bool
	replaced, removed int
	steps             []Step
	cordoned          map[string]bool
	// rezoned holds the groups whose zones have changed, and that AZRebalance is yet to even out.
	rezoned map[string]bool
	serial  int
}

func newModel(desired *pool.Desired, observed *pool.Observed, now time.Time) *model {
	m := &model{want: new(*desired), now: now, original: map[string]bool{}, cordoned: map[string]bool{}, rezoned: map[string]bool{}}
	m.want.Spec = new(*desired.Spec)
	if asked := desired.Cluster.Spec.Version; asked != "" {
		// The control plane gets to the version that its spec asks for.
		m.want.Cluster.ControlPlaneVersion = asked
	}
	m.seen = &pool.Observed{Resources: observed.Resources, Facts: observed.Facts, Neighbours: observed.Neighbours, Reads: ^pool.Reads(0)}
	m.seen.Granted, m.seen.Departed = true, pool.Read[map[string]lookup.Instance]{}
	m.seen.Groups, m.seen.Nodegroups = m.copyGroups(observed.Groups), nil
	for _, nodegroup := range observed.Nodegroups {
		m.seen.Nodegroups = append(m.seen.Nodegroups, &pool.Nodegroup{Nodegroup: new(*nodegroup.Nodegroup), Groups: m.copyGroups(nodegroup.Groups)})
	}
	m.seen.Templates.Value = slices.Clone(observed.Templates.Value)
	m.seen.Hooks, m.seen.Objects.Value, m.seen.Instances.Value = copyOf(observed.Hooks), copyOf(observed.Objects.Value), copyOf(observed.Instances.Value)
	// A rehearsal may go on from another's resources, whose ids it must not use again.
	m.serial = len(m.seen.Instances.Value)
	return m
}

func copyOf[V any](values map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, values)
	return copied
}

func (m *model) copyGroups(groups []*autoscaling.Group) []*autoscaling.Group {
	var copies []*autoscaling.Group
	for _, group := range groups {
		copied := *group
		copied.Instances = slices.DeleteFunc(slices.Clone(group.Instances), func(i autoscaling.Instance) bool { return i.Leaving })
		for _, instance := range copied.Instances {
			m.original[instance.ID] = true
		}
		copies = append(copies, &copied)
	}
	return copies
}

// remember stores what the manager would.
func (m *model) remember(plan *pool.Plan) {
	m.seen.Since, m.want.Last = plan.Timers, plan.Report
	if plan.Claims {
		m.want.Notes = plan.Notes
	}
}

// joinNodes gives every instance a Ready Node with no pods, and lists the instances as the pool's.
func (m *model) joinNodes() {
	nodes := map[string]pool.Node{}
	for _, group := range m.seen.AllGroups() {
		for _, instance := range group.Instances {
			node := pool.Node{Name: instance.ID, Ready: true}
			if m.cordoned[instance.ID] {
				node.DrainingSince = m.now
			}
			nodes[instance.ProviderID()] = node
		}
	}
	m.seen.Nodes.Value, m.want.Spec.ProviderIDList = nodes, slices.Sorted(maps.Keys(nodes))
}

// finishWork ends what AWS was doing at the start, and says whether there was any.
func (m *model) finishWork() (changed bool) {
	if len(m.seen.Groups) > 0 && m.seen.Refresh.Value.Active() {
		group := m.seen.Groups[0]
		if m.seen.Refresh.Value.State == autoscaling.RefreshStopping {
			m.seen.Refresh.Value.State = autoscaling.RefreshFailed
			return true
		}
		m.steps = append(m.steps, Step{Type: FinishRefreshStep, Summary: "Let the running instance refresh of group " + group.Name + " finish"})
		m.seen.Refresh.Value.State = autoscaling.RefreshSucceeded
		launched := m.launches(group)
		m.replace(group, func(i autoscaling.Instance) bool { return i.Template != launched })
		return true
	}
	before := len(m.seen.Groups) + len(m.seen.Nodegroups)
	m.seen.Groups = slices.DeleteFunc(m.seen.Groups, func(group *autoscaling.Group) bool { return group.Status != "" })
	m.seen.Nodegroups = slices.DeleteFunc(m.seen.Nodegroups, func(n *pool.Nodegroup) bool { return n.Status == eks.Deleting })
	for _, nodegroup := range m.seen.Nodegroups {
		if nodegroup.Status == eks.Creating || nodegroup.Status == eks.Updating {
			nodegroup.Status, m.want.Last.Updates, changed = eks.Active, pool.Report{}.Updates, true
		}
	}
	return changed || before != len(m.seen.Groups)+len(m.seen.Nodegroups)
}

// launches returns the version that a group's new instances get.
func (m *model) launches(group *autoscaling.Group) autoscaling.TemplateRef {
	reference := group.Template
	if template := m.seen.Template(); template != nil && template.ID == reference.ID && reference.Version == autoscaling.Latest {
		reference.Version = strconv.FormatInt(template.Latest, 10)
	}
	return reference
}

func (m *model) subnetsOf(group *autoscaling.Group) []placement.Subnet {
	subnets := make([]placement.Subnet, len(group.SubnetIDs))
	for i, id := range group.SubnetIDs {
		subnets[i].ID = id
	}
	if network := m.seen.Network.Value; network != nil {
		for _, subnet := range network.Subnets() {
			if at := slices.Index(group.SubnetIDs, subnet.ID); at >= 0 {
				subnets[at] = subnet
			}
		}
	}
	slices.SortStableFunc(subnets, func(a, b placement.Subnet) int { return cmp.Compare(a.Zone, b.Zone) })
	return subnets
}

func (m *model) setSubnets(group *autoscaling.Group, subnetIDs []string) {
	group.SubnetIDs, group.Zones = subnetIDs, nil
	for _, subnet := range m.subnetsOf(group) {
		group.Zones = append(group.Zones, subnet.Zone)
	}
	group.Zones = slices.Compact(group.Zones)
}

func countByZone(group *autoscaling.Group) map[string]int {
	counts := map[string]int{}
	for _, instance := range group.Instances {
		counts[instance.Zone]++
	}
	return counts
}

// scale brings a group to its desired size, as Auto Scaling does: into the emptiest zone, and out of the fullest.
func (m *model) scale(group *autoscaling.Group) {
	counts := countByZone(group)
	for len(group.Instances) > int(group.Desired) {
		going := leastWanted(group, counts)
		counts[going.Zone]--
		m.drop(group, false, func(i autoscaling.Instance) bool { return i.ID == going.ID })
	}
	if len(group.Instances) == int(group.Desired) {
		return
	}
	subnets, inSubnet, template := m.subnetsOf(group), map[string]int{}, m.launches(group)
	for len(group.Instances) < int(group.Desired) && len(subnets) > 0 {
		subnet := slices.MinFunc(subnets, func(a, b placement.Subnet) int {
			return cmp.Or(counts[a.Zone]-counts[b.Zone], inSubnet[a.ID]-inSubnet[b.ID])
		})
		counts[subnet.Zone]++
		inSubnet[subnet.ID]++
		m.serial++
		id := fmt.Sprintf("i-new%06d", m.serial)
		group.Instances = append(group.Instances, autoscaling.Instance{ID: id, Zone: subnet.Zone, Template: template})
		m.seen.Instances.Value[id] = lookup.Instance{SubnetID: subnet.ID, Group: group.Name, Launched: m.now}
	}
}

func leastWanted(group *autoscaling.Group, counts map[string]int) autoscaling.Instance {
	excess := func(i autoscaling.Instance) int {
		if !slices.Contains(group.Zones, i.Zone) {
			return len(group.Instances) + 1
		}
		return counts[i.Zone]
	}
	return slices.MaxFunc(group.Instances, func(a, b autoscaling.Instance) int { return excess(a) - excess(b) })
}

// rebalance evens out a group whose zones have changed, unless AZRebalance is suspended.
func (m *model) rebalance(group *autoscaling.Group) {
	if !m.rezoned[group.Name] || slices.Contains(group.Suspended, "AZRebalance") {
		return
	}
	delete(m.rezoned, group.Name)
	counts := countByZone(group)
	for range group.Displaced(group.Zones) {
		going := leastWanted(group, counts)
		counts[going.Zone]--
		m.drop(group, true, func(i autoscaling.Instance) bool { return i.ID == going.ID })
	}
	m.scale(group)
}

// drop takes instances out of a group, and charges the last step with those that are replaced.
func (m *model) drop(group *autoscaling.Group, replaced bool, match func(autoscaling.Instance) bool) {
	group.Instances = slices.DeleteFunc(group.Instances, func(i autoscaling.Instance) bool {
		if !match(i) {
			return false
		}
		if m.original[i.ID] && replaced && len(m.steps) > 0 {
			m.replaced++
			m.steps[len(m.steps)-1].Replaces++
		} else if m.original[i.ID] {
			m.removed++
		}
		delete(m.original, i.ID)
		return true
	})
}

func (m *model) replace(group *autoscaling.Group, match func(autoscaling.Instance) bool) {
	m.drop(group, true, match)
	m.scale(group)
}

func all(autoscaling.Instance) bool { return true }

// end takes departures that are all of one group and one kind.
func (m *model) end(departures []pool.Departure) {
	going := map[string]bool{}
	for _, departure := range departures {
		going[departure.InstanceID] = true
	}
	for _, group := range m.seen.AllGroups() {
		if group.Name != departures[0].Group {
			continue
		}
		m.drop(group, departures[0].Replaced, func(i autoscaling.Instance) bool { return going[i.ID] })
		if !departures[0].Replaced {
			group.Desired -= int32(len(departures))
		} else if nodes := m.want.Last.Nodes; nodes != nil {
			// Stale nodes are the first to go in a scale-in, and then get no successor.
			spared := min(max(int(group.Desired-nodes.Desired), 0), m.steps[len(m.steps)-1].Replaces)
			m.replaced, m.removed = m.replaced-spared, m.removed+spared
			m.steps[len(m.steps)-1].Replaces -= spared
			group.Desired = min(group.Desired, max(nodes.Desired, int32(len(group.Instances))))
		}
		m.scale(group)
	}
	for _, nodegroup := range m.seen.Nodegroups {
		if len(nodegroup.Groups) == 1 {
			nodegroup.Desired = nodegroup.Groups[0].Desired
		}
	}
}
