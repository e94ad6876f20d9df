package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

const (
	// failedUpdatePause is long, since each attempt at an upgrade launches and drains nodes.
	failedUpdatePause = time.Hour
	// futileUpdatePause follows an update that EKS calls a success, and that left the nodegroup as it was.
	futileUpdatePause = 5 * time.Minute
	// longestSizeLag is how long EKS gets to notice that Berth changed the size of its group.
	longestSizeLag = 10 * time.Minute
)

// update starts one update at a time: configuration first, since scaling must not wait for an upgrade.
func (d *decision) update(f *fleet, b blueprint, current *pool.Nodegroup) *pool.Obstacle {
	release, cause := d.wantedRelease(b, current)
	owed, alone := release != eks.Release{}, len(d.seen.Nodegroups) == 1
	for _, n := range f.staying(current.Groups...) {
		if owed {
			n.mark(outdated, cause, false)
		}
		if slices.Contains(d.zoneNames(d.want.Cluster.Evacuated), n.Zone) {
			n.mark(misplaced, pool.Cause{}, false)
		}
	}
	if current.Status == eks.Updating {
		return d.updating(current)
	}
	if current.Status != eks.Active && current.Status != eks.Degraded {
		return nil
	}
	wanted, sizeObstacle := d.nodegroupSize(current)
	d.mirrorReplicas(wanted.Desired)
	size := eks.Size(wanted)
	if sizeObstacle != nil || d.want.MachinePool.Autoscaled && size.Min == current.Min && size.Max == current.Max {
		// EKS learns of an autoscaler's size by itself.
		size = current.Size
	}
	if len(current.Groups) == 1 && current.Groups[0].Status == "" && sizeObstacle == nil {
		size = d.scaleGroup(f, current, wanted, size, owed || !alone)
	}

	updates, first := &d.plan.Report.Updates, len(d.plan.Actions)
	configObstacle := d.configureNodegroup(current, eks.ConfigFor(d.want.Nodegroup, size), pool.ConfigUpdate)
	var upgradeObstacle *pool.Obstacle
	switch busy := len(d.plan.Actions) > first || configObstacle == nil && updates.Config.ID != "" || count(f.nodes, func(n *node) bool { return n.step != "" }) > 0; {
	case !owed:
		updates.Version = v1beta2.NodegroupUpdate{}
	case alone && b.ready() && !busy:
		upgradeObstacle = d.upgrade(f, current, release, cause)
	}
	return d.firstOf(configObstacle, upgradeObstacle, sizeObstacle)
}

// scaleGroup ends nodes in the nodegroup's own group, as the cluster autoscaler does. It returns the size to send to EKS.
func (d *decision) scaleGroup(f *fleet, current *pool.Nodegroup, wanted autoscaling.Size, size eks.Size, frozen bool) eks.Size {
	group := current.Groups[0]
	t := d.planTurnover(f, group, wanted.Desired, frozen)
	surging := t.surge > 0 || d.applied.Surge != pool.Surge{}
	if surging && t.size <= group.Max && t.size >= group.Min {
		d.resize(group, autoscaling.Size{Min: group.Min, Max: group.Max, Desired: wanted.Desired}, t.size)
	}
	d.endNodes(f, t)
	ending := count(f.nodes, func(n *node) bool { return n.step == v1beta2.NodeTerminating }) > 0
	if !d.evicts() && !surging && len(t.ending) == 0 {
		return size
	}
	// A size that is sent while EKS's lags could undo a decrement, or have EKS end a node of its own choice.
	if group.Desired != current.Desired && !d.want.MachinePool.Autoscaled && !d.lasted(pool.Timer(fmt.Sprint("size lag ", group.Desired)), longestSizeLag) {
		d.include(pool.FreshNodegroups)
		d.recheckIn(d.want.Settings.PollInterval)
		return current.Size
	}
	if surging || ending && group.Min <= wanted.Desired || size == current.Size {
		return current.Size
	}
	return eks.Size{Min: wanted.Min, Max: max(wanted.Max, t.size), Desired: t.size}
}

func (d *decision) configureNodegroup(nodegroup *pool.Nodegroup, config eks.Config, slot pool.UpdateSlot) *pool.Obstacle {
	if nodegroup.Equal(config) {
		*slot.In(&d.plan.Report.Updates) = v1beta2.NodegroupUpdate{}
		return nil
	}
	return d.attempt(nodegroup, slot, digest.Of(config), pool.Action{
		Operation: pool.ConfigureNodegroup{Nodegroup: nodegroup.Nodegroup, Config: config, Slot: slot},
		Summary:   "Update the configuration of nodegroup " + nodegroup.Name, Cause: configCause(nodegroup.Config, config),
	})
}

func (d *decision) upgrade(f *fleet, current *pool.Nodegroup, release eks.Release, cause pool.Cause) *pool.Obstacle {
	if obstacle := checkVersion(d.want); obstacle != nil && release.Version != "" && release.Version != current.Version {
		return obstacle
	}
	if obstacle := checkRelease(current.AMIType, release.AMIVersion, release.Version); obstacle != nil {
		return obstacle
	}
	if f.obstacle = d.closed(heldRollout, routine); f.obstacle != nil {
		return nil
	}
	return d.attempt(current, pool.VersionUpdate, digest.Of(release), pool.Action{
		Operation: pool.UpgradeNodegroup{Nodegroup: current.Nodegroup, Release: release}, Cause: cause, Replaces: int(groupSize(current)),
		Summary: fmt.Sprintf("Upgrade nodegroup %s; EKS drains and replaces its nodes", current.Name),
	})
}

// attempt starts an update towards target, unless the recorded one is running or ended lately.
func (d *decision) attempt(nodegroup *pool.Nodegroup, slot pool.UpdateSlot, target string, start pool.Action) *pool.Obstacle {
	if record := slot.In(&d.plan.Report.Updates); record.ID != "" && record.Target == target {
		last, timer := d.seen.Updates[record.ID], pool.Timer("ended update "+record.ID)
		switch {
		case last.Err != nil:
			return pool.AWSFailure(last.Err)
		case last.Value.Running:
			return d.updating(nodegroup)
		case last.Value.Failed && !d.lasted(timer, failedUpdatePause):
			return pool.Fault(v1beta2.UpdateFailedReason, "Update %s of nodegroup %s failed: %s. Remove the cause. Berth tries again in an hour, or when the pool asks for something else",
				record.ID, nodegroup.Name, inWords(last.Value.Issues))
		case last.Value.Failed:
		case !d.lasted(timer, d.want.Settings.ReadLag+time.Second):
			// The nodegroup was most likely read before the update ended.
			d.include(pool.FreshNodegroups)
			return d.updating(nodegroup)
		case slot == pool.VersionUpdate && !d.lasted(timer, failedUpdatePause) || !d.lasted(timer, futileUpdatePause):
			return pool.Fault(v1beta2.UpdateFailedReason, "Update %s of nodegroup %s has ended, and %s is still %s. Check the account's quotas. Berth tries again later",
				record.ID, nodegroup.Name, start.Cause.Field, start.Cause.Old)
		}
	}
	d.do(start)
	return d.updating(nodegroup)
}

// updating is no fault: the nodegroup goes on serving.
func (d *decision) updating(nodegroup *pool.Nodegroup) *pool.Obstacle {
	d.affirm(v1beta2.EKSNodegroupReadyCondition, v1beta2.UpdatingReason, "EKS is updating nodegroup "+nodegroup.Name)
	return nil
}

func (d *decision) nodegroupSize(running *pool.Nodegroup) (autoscaling.Size, *pool.Obstacle) {
	size := groupSize(running)
	return d.wantedSize(&autoscaling.Size{Min: running.Min, Max: running.Max, Desired: size - d.applied.Surge.In(size)})
}

// groupSize is the size of the nodegroup's group, which an autoscaler sets behind
// EKS's back, except while an upgrade inflates it.
func groupSize(nodegroup *pool.Nodegroup) int32 {
	if groups := nodegroup.Groups; len(groups) == 1 && nodegroup.Status != eks.Updating && groups[0].Max == nodegroup.Max {
		return groups[0].Desired
	}
	return nodegroup.Desired
}

// wantedRelease returns the zero Release if no upgrade is needed.
func (d *decision) wantedRelease(b blueprint, have *pool.Nodegroup) (release eks.Release, cause pool.Cause) {
	if t := b.template; t != nil && t.ID == have.TemplateID {
		running, wanted := t.Version(pool.Number(have.TemplateVersion)), t.Version(t.wanted)
		// EKS holds a nodegroup on one version, so even new data needs an upgrade. New tags do not.
		if running == nil || !t.isCurrent(running) || !t.kept && t.StampOf(running).Data != t.StampOf(wanted).Data {
			if cause, _ = causeBetween(running, wanted); t.external {
				cause = externalCause(autoscaling.TemplateRef{ID: t.ID, Version: have.TemplateVersion}, t.reference())
			}
		}
		release.TemplateVersion = strconv.FormatInt(t.wanted, 10)
	}
	if !d.want.NamesImage(&d.seen.Resources) {
		// EKS leaves open what a missing version means, so it is always sent.
		release.Version, release.AMIVersion = have.Version, d.want.Nodegroup.AMIVersion
		if release.AMIVersion != "" && release.AMIVersion != have.AMIVersion {
			cause = pool.Cause{Field: "amiVersion", Old: have.AMIVersion, New: release.AMIVersion}
		}
		switch asked, running := pool.MinorOf(d.want.MachinePool.Version), pool.MinorOf(have.Version); {
		case asked == nil || running == nil:
		case asked.GreaterThan(running):
			release.Version, cause = asked.String(), pool.Cause{Field: "version", Old: have.Version, New: asked.String()}
		case asked.LessThan(running):
			d.warn("VersionNotApplied", "the MachinePool asks for Kubernetes %s, and the nodegroup stays at %s. EKS makes a nodegroup at the cluster's version, and cannot go back", asked, have.Version)
			d.affirm(v1beta2.EKSNodegroupReadyCondition, v1beta2.ReadyReason,
				fmt.Sprintf("The nodegroup runs Kubernetes %s, and EKS cannot go back to the MachinePool's %s", have.Version, asked))
		}
	}
	if cause == (pool.Cause{}) {
		return eks.Release{}, cause
	}
	return release, cause
}

func configCause(old, next eks.Config) pool.Cause {
	describe := func(field string, of func(eks.Config) string) pool.Cause {
		return pool.Cause{Field: field, Old: of(old), New: of(next)}
	}
	switch {
	case old.Size != next.Size:
		return sizeCause(autoscaling.Size(old.Size), autoscaling.Size(next.Size))
	case !maps.Equal(old.Labels, next.Labels):
		keys := setOf(slices.Collect(maps.Keys(old.Labels)), slices.Collect(maps.Keys(next.Labels)))
		key := keys[max(0, slices.IndexFunc(keys, func(key string) bool { return old.Labels[key] != next.Labels[key] }))]
		return describe("labels["+key+"]", func(c eks.Config) string { return c.Labels[key] })
	case !slices.Equal(old.Taints, next.Taints):
		return describe("taints", func(c eks.Config) string {
			var taints []string
			for _, taint := range c.Taints {
				taints = append(taints, taint.Key+"="+taint.Value+":"+taint.Effect)
			}
			return strings.Join(taints, ", ")
		})
	case old.Repair != next.Repair:
		return describe("nodeRepairConfig.enabled", func(c eks.Config) string { return strconv.FormatBool(c.Repair) })
	}
	return describe("updateConfig", func(c eks.Config) string {
		if c.MaxUnavailablePercentage > 0 {
			return fmt.Sprint(c.MaxUnavailablePercentage, "%")
		}
		return fmt.Sprint(cmp.Or(c.MaxUnavailable, 1))
	})
}
