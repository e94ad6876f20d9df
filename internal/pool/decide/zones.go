package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// The reasons of the warnings about zones.
const (
	launchesFailing = "LaunchesFailing"
	volumesStranded = "VolumesStranded"
)

// checkLaunches asks why a group gets no further only once that has lasted a poll.
func (d *decision) checkLaunches(f *fleet, group *autoscaling.Group) *pool.Obstacle {
	staying := f.staying(group)
	short := len(staying) < int(group.Desired)
	// A refresh that launches first leaves its group at full size.
	if !short && !d.seen.Refresh.Value.Active() {
		d.explainUnevenZones(group)
		return nil
	}
	flawed := count(staying, func(n *node) bool { return n.flaw != "" })
	if !d.lasted(pool.Timer(fmt.Sprint("stalled ", group.Name, len(staying), flawed)), d.want.Settings.PollInterval) {
		return nil
	}
	d.include(pool.LaunchFailures)
	switch causes := d.launchFailures(group); {
	case causes == "":
		return pool.AWSFailure(d.seen.LaunchFailures[group.Name].Err)
	case short:
		return pool.Fault(v1beta2.LaunchFailedReason, "Group %s has %d of %d instances: %s", group.Name, len(staying), group.Desired, causes)
	default:
		return pool.Fault(v1beta2.LaunchFailedReason, "Group %s cannot launch the instances of its refresh: %s", group.Name, causes)
	}
}

// explainUnevenZones is for a group that is at its size, which it reaches in other zones when one fails.
func (d *decision) explainUnevenZones(group *autoscaling.Group) {
	if group.Displaced(group.Zones) == 0 || !d.lasted(pool.Timer("uneven "+group.Name), d.want.Settings.PollInterval) {
		return
	}
	d.include(pool.PastLaunchFailures)
	if causes := d.launchFailures(group); causes != "" {
		d.warn(launchesFailing, "the zones of group %s are uneven, since launches failed: %s", group.Name, causes)
	}
}

// launchFailures gives each of AWS's causes once, after the group's zones that it was given for.
func (d *decision) launchFailures(group *autoscaling.Group) string {
	failures, zonesOf := d.seen.LaunchFailures[group.Name].Value, map[string][]string{}
	for zone, cause := range failures {
		if zone == "" || slices.Contains(group.Zones, zone) {
			zonesOf[cause] = setOf(zonesOf[cause], []string{zone})
		}
	}
	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(zonesOf)) {
		if zones := zonesOf[cause]; len(zones) > 0 {
			cause = "in " + strings.Join(zones, ", ") + ": " + cause
		}
		parts = append(parts, strings.TrimSuffix(cause, "."))
	}
	return strings.Join(parts, "; ")
}

// warnOfStrandedVolumes looks once, while the pods still run. The warning stays for as long as the evacuation.
func (d *decision) warnOfStrandedVolumes(f *fleet) {
	zones := d.zoneNames(d.want.Cluster.Evacuated)
	if len(zones) == 0 {
		return
	}
	looked := pool.Timer("volumes in " + strings.Join(zones, " "))
	_, done := d.seen.Since[looked]
	if !done && slices.ContainsFunc(f.staying(), func(n *node) bool { return n.joined != nil && slices.Contains(zones, n.Zone) }) {
		done = d.include(pool.StrandedVolumes) && d.seen.Stranded.Known()
	}
	if done {
		d.lasted(looked, 0)
	}
	var names []string
	for _, volume := range d.seen.Stranded.Value {
		names = append(names, fmt.Sprintf("%s of %s", volume.Name, strings.Join(volume.Pods, " and ")))
	}
	if len(names) > 0 {
		d.warn(volumesStranded, "%d PersistentVolumes cannot leave %s, so their pods cannot start elsewhere: %s", len(names), strings.Join(zones, ", "), listSome(names))
	} else if last := d.want.Last.Placement; last != nil {
		if at := slices.IndexFunc(last.Warnings, func(w v1beta2.PlacementWarning) bool { return w.Reason == volumesStranded }); at >= 0 {
			d.warn(volumesStranded, "%s", last.Warnings[at].Message)
		}
	}
}
