package decide

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// group decides for an AWSMachinePool. No step waits for another: a pool that cannot be
// placed still scales and gets its join tokens, and one with a bad template still moves.
func (d *decision) group() *pool.Obstacle {
	d.openLedgers()
	if len(d.seen.Groups) == 0 {
		return d.createGroup()
	}
	group, report := d.seen.Groups[0], &d.plan.Report
	report.GroupName, report.GroupStatus = group.Name, group.Status
	members := d.listMembers(d.seen.Groups)
	if group.Status != "" {
		return d.firstOf(members, pool.Wait(v1beta2.DeletingReason, "Someone else is deleting group %s. Berth makes it again afterwards", group.Name))
	}
	d.provisioned()
	report.GroupARN, report.Instances = group.ARN, nil
	for _, instance := range group.Instances {
		report.Instances = append(report.Instances, v1beta2.InstanceStatus{InstanceID: instance.ID})
	}

	whole := d.withFullSubnets(group)
	where := d.place(whole.SubnetIDs)
	// An adopted group that is where the rules want it needs no hold.
	held := (where.obstacle != nil || where.differsFrom(whole.SubnetIDs)) && !d.want.Commands.Approved &&
		ownership.Held(d.want.Group, d.want.MachinePool.FailureDomains, group.Tags)
	d.adoptGroup(group, held)
	template, _ := d.launchTemplate(checkEnclaves(d.want, where.Subnets))
	f := d.survey(d.seen.Groups[:1])
	d.markOutdated(f, group, template)
	obstacles := []*pool.Obstacle{members, d.markMisplaced(f, whole), d.markRequested(f)}
	d.markMachines(f)
	config := d.nextConfig(f, whole, template, where, held)

	running := group.Size
	running.Desired -= d.applied.Surge.In(group.Desired)
	wanted, sizeObstacle := d.wantedSize(&running)
	usable := template != nil && !template.pending && group.Template == template.reference()
	if usable {
		d.refresh(f, group, template)
	}
	// Nodes are replaced only once AWS shows what their successors get.
	t := d.planTurnover(f, group, wanted.Desired, !usable || !slices.Equal(config.SubnetIDs, whole.SubnetIDs) || d.seen.Refresh.Value.Active())
	d.hooks(d.seen.Groups[:1])
	d.configure(f, group, whole, config, t.busy)
	d.resize(group, wanted, t.size)
	d.mirrorReplicas(wanted.Desired)
	d.endNodes(f, t)
	d.answerHook(f)
	d.uncordon(f)
	d.tagGroup(group, held)
	if usable {
		d.tidyTemplates(template, pool.PruneTemplate{Group: group}, pool.VersionsInUse(group, template.ID))
	}
	obstacles = append(obstacles, sizeObstacle, d.removeDuplicates(d.seen.Groups[1:]), d.checkLaunches(f, group))
	d.warnOfStrandedVolumes(f)
	d.reportNodes(f, wanted.Desired)
	d.closeLedgers(template)
	d.syncMachines(f)
	return d.firstOf(obstacles...)
}

func (d *decision) createGroup() *pool.Obstacle {
	if obstacle := d.want.Cluster.NotReady(); obstacle != nil {
		return obstacle
	}
	where := d.place(nil)
	size, sizeObstacle := d.wantedSize(nil)
	if obstacle := cmp.Or(where.obstacle, sizeObstacle); obstacle != nil {
		return obstacle
	}
	name := cmp.Or(without(d.seen.Names[:], d.seen.Taken)...)
	if name == "" {
		return pool.Refuse(v1beta2.NotOwnedReason, "The groups %s and %s exist and are not this pool's; give the pool another name", d.seen.Names[0], d.seen.Names[1])
	}
	template, obstacle := d.launchTemplate(nil)
	if obstacle != nil {
		return obstacle
	}
	d.applied.Subnets, d.applied.CheckedSubnets, d.applied.Surge, d.plan.Quiet = d.subnetRequest(), digest.Of(where.subnetIDs), pool.Surge{}, true
	if !template.pending {
		group := autoscaling.Group{Name: name, Size: size, Config: autoscaling.ConfigFor(d.want.Group, template.reference(), where.subnetIDs), Zones: where.Zones()}
		if group.Tags = d.want.Owner.Tags(name, d.want.Tags); len(group.Tags) >= autoscaling.TagsPerCall {
			group.Tags = d.want.Owner.Tags(name, nil)
		}
		group.Tags[pool.RolloutTag] = pool.Rollout{Settled: template.config()}.String()
		hooks, _ := d.wantedHooks()
		d.do(pool.Action{Operation: pool.CreateGroup{Group: group, Hooks: hooks}, Summary: "Create group " + name, Cause: sizeCause(autoscaling.Size{}, size)})
	}
	return pool.Wait(v1beta2.CreatingReason, "Berth is creating group %s", name)
}

// adoptGroup sends the two tags alone, so that they go in one call: an owned group without its hold would move.
func (d *decision) adoptGroup(group *autoscaling.Group, held bool) {
	if group.Tags[ownership.OwnerTag] != "" {
		return
	}
	tags := map[string]string{ownership.OwnerTag: d.want.Owner.ID()}
	if held {
		tags[ownership.HoldTag] = ownership.HoldValue(d.want.Group, d.want.MachinePool.FailureDomains)
	}
	changes := ownership.TagChanges{Set: tags}
	d.do(pool.Action{Operation: pool.TagGroup{Group: group, Changes: changes}, Summary: "Adopt group " + group.Name, Cause: tagCause(nil, changes), Essential: true})
}

// tagGroup keeps a hold's tag until the move that ends the hold has been made.
func (d *decision) tagGroup(group *autoscaling.Group, held bool) {
	if group.Tags[ownership.OwnerTag] == "" || checkTags(d.want) != nil {
		return
	}
	tags, removable := d.want.Owner.Tags(group.Name, d.want.Tags), d.removableTags()
	if held {
		tags[ownership.HoldTag] = ownership.HoldValue(d.want.Group, d.want.MachinePool.FailureDomains)
	} else if d.plan.Conditions[v1beta2.PlacedCondition].Status == metav1.ConditionTrue {
		removable = append(removable, ownership.HoldTag)
	}
	d.changeGroupTags(group, ownership.DiffTags(group.Tags, tags, removable), false)
}

func (d *decision) changeGroupTags(group *autoscaling.Group, changes ownership.TagChanges, propagate bool) {
	if !changes.Empty() {
		d.do(pool.Action{Operation: pool.TagGroup{Group: group, Changes: changes, Propagate: propagate}, Summary: tagSummary("group "+group.Name, changes), Cause: tagCause(group.Tags, changes)})
	}
}

// removeDuplicates deletes a second group of the pool's only if it is empty, and meant to be.
func (d *decision) removeDuplicates(groups []*autoscaling.Group) *pool.Obstacle {
	for _, group := range groups {
		if group.Status != "" {
			continue
		}
		if len(group.Instances) > 0 || group.Desired > 0 {
			return pool.Fault(v1beta2.DuplicateGroupReason,
				"The pool has a second group, %s, whose instances Berth does not end. Drain them and set its size to 0; Berth then deletes it", group.Name)
		}
		d.do(pool.Action{Operation: pool.DeleteGroup{Group: group}, Summary: "Delete the empty second group " + group.Name})
	}
	return nil
}
