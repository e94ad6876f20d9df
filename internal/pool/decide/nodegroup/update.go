package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/internal/pool/decide/gate"
	"github.com/cluster-api-berth/berth/internal/pool/op"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
)

const (
	// failedUpdatePause is long, since each attempt at an upgrade launches and drains nodes.
	failedUpdatePause = time.Hour
	// futileUpdatePause follows an update that EKS calls a success, and that left the nodegroup as it was.
	futileUpdatePause = 5 * time.Minute
)

func (b *Backend) configureNodegroup(nodegroup *pool.Nodegroup, config eks.Config, slot op.UpdateSlot) *pool.Obstacle {
	if nodegroup.Equal(config) {
		*slot.In(&b.status.Updates) = v1beta2.NodegroupUpdate{}
		return nil
	}
	group := groupOf(nodegroup)
	hasTheSize := group != nil && group.Desired == config.Desired && nodegroup.Desired == config.Desired
	apartFromSize := config
	apartFromSize.Size = nodegroup.Size
	return b.attempt(nodegroup, slot, digest.Of(config), pool.Action{
		Operation: op.ConfigureNodegroup{Nodegroup: nodegroup.Nodegroup, Config: config, BoundsOnly: b.Want.MachinePool.Autoscaled && hasTheSize, Slot: slot},
		Summary:   "Update the configuration of nodegroup " + nodegroup.Name, Cause: configCause(nodegroup.Config, config),
		Routine: b.paired && nodegroup.Equal(apartFromSize),
	})
}

// attempt starts an update towards target, unless the recorded one is running or ended lately.
func (b *Backend) attempt(nodegroup *pool.Nodegroup, slot op.UpdateSlot, target string, start pool.Action) *pool.Obstacle {
	if record := slot.In(&b.status.Updates); record.ID != "" && record.Target == target {
		last, timer := b.Seen.Updates[record.ID], pool.NewNodeTimer("ended update", record.ID)
		switch {
		case last.Err != nil:
			return pool.AWSFailure(last.Err)
		case last.Value.Running:
			return b.updating(nodegroup)
		case last.Value.Failed:
			if pause := b.pauseAfterFailure(nodegroup, slot, last.Value, timer); pause != nil {
				return pause
			}
		case !b.Await(timer, b.Want.Settings.ReadLag+time.Second):
			// The nodegroup was most likely read before the update ended.
			b.Request(pool.FreshNodegroups)
			return b.updating(nodegroup)
		case slot == op.VersionUpdate && !b.Await(timer, failedUpdatePause) || !b.Await(timer, futileUpdatePause):
			return pool.Fault(v1beta2.UpdateFailedReason, "Update %s of nodegroup %s has ended, and %s is still %s. Check the account's quotas. Berth tries again later",
				record.ID, nodegroup.Name, start.Cause.Field, start.Cause.Old)
		}
	}
	b.Do(start)
	return b.updating(nodegroup)
}

// pauseAfterFailure returns nil once the next attempt is due.
func (b *Backend) pauseAfterFailure(nodegroup *pool.Nodegroup, slot op.UpdateSlot, failed eks.Update, timer pool.Timer) *pool.Obstacle {
	pause, next := failedUpdatePause, "Berth tries again in an hour, or when the pool asks for something else"
	if slot == op.VersionUpdate {
		next = "Berth tries again in an hour, or at once with berth retry. " + waysOut(failed)
	}
	if slot == op.VersionUpdate && failed.LackedNodes() {
		b.failedUpgrade = "EKS's upgrade failed with " + inWords(failed.Issues)
	}
	if b.mayForce(failed) {
		pause = b.Want.MachinePool.DrainTimeout
		next = fmt.Sprintf("Berth forces the upgrade after the MachinePool's drain timeout, %s. To try again without force, run berth retry", pause)
	}
	if b.Await(timer, pause) {
		return nil
	}
	gate.Hold(b.Step, gate.Rollout, v1beta2.UpdateFailedReason, b.Since(timer).Add(pause), "The last update of nodegroup %s failed, and the next waits", nodegroup.Name)
	return pool.Fault(v1beta2.UpdateFailedReason, "Update %s of nodegroup %s failed: %s. Remove the cause. %s", failed.ID, nodegroup.Name, inWords(failed.Issues), next)
}

func waysOut(failed eks.Update) string {
	if failed.BlockedByPods() {
		return "To have it forced, set the MachinePool's nodeDrainTimeoutSeconds"
	}
	return "If there is no room for more nodes, set updateConfig.updateStrategy to MINIMAL"
}

// updating is no fault: the nodegroup goes on serving.
func (b *Backend) updating(nodegroup *pool.Nodegroup) *pool.Obstacle {
	b.Affirm(v1beta2.EKSNodegroupReadyCondition, v1beta2.UpdatingReason, "EKS is updating nodegroup %s", nodegroup.Name)
	return nil
}

func configCause(old, next eks.Config) pool.Cause {
	describe := func(field string, of func(eks.Config) string) pool.Cause {
		return pool.Cause{Field: field, Old: of(old), New: of(next)}
	}
	switch {
	case old.Size != next.Size:
		return pool.SizeCause(autoscaling.Size(old.Size), autoscaling.Size(next.Size))
	case !maps.Equal(old.Labels, next.Labels):
		keys := names.Union(slices.Collect(maps.Keys(old.Labels)), slices.Collect(maps.Keys(next.Labels)))
		key := keys[max(0, slices.IndexFunc(keys, func(key string) bool { return old.Labels[key] != next.Labels[key] }))]
		return describe("labels["+key+"]", func(c eks.Config) string { return c.Labels[key] })
	case !slices.Equal(old.Taints, next.Taints):
		return describe("taints", func(c eks.Config) string {
			var taints []string
			for _, taint := range c.Taints {
				taints = append(taints, taint.Key+"="+taint.Value+":"+taint.Effect)
			}
			return names.Join(taints)
		})
	case old.Repair != next.Repair:
		return describe("nodeRepairConfig.enabled", func(c eks.Config) string { return strconv.FormatBool(c.Repair) })
	case old.RepairLimits != next.RepairLimits:
		return describe("nodeRepairConfig", func(c eks.Config) string {
			limits := c.RepairLimits
			return "unhealthy " + countOrShare(limits.MaxUnhealthyNodeThresholdCount, limits.MaxUnhealthyNodeThresholdPercentage) +
				", parallel " + countOrShare(limits.MaxParallelNodesRepairedCount, limits.MaxParallelNodesRepairedPercentage)
		})
	case old.Strategy != next.Strategy:
		return describe("updateConfig.updateStrategy", func(c eks.Config) string { return c.Strategy })
	}
	return describe("updateConfig", func(c eks.Config) string { return countOrShare(c.MaxUnavailable, c.MaxUnavailablePercentage) })
}

func countOrShare(count, percentage int32) string {
	switch {
	case percentage > 0:
		return fmt.Sprint(percentage, "%")
	case count > 0:
		return fmt.Sprint(count)
	}
	return "unset"
}
