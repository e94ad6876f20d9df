package decide

import (
	"strings"
	"time"
	// The manager's image has no time zone files.
	_ "time/tzdata"

	"github.com/robfig/cron/v3"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// windowAt says whether a window is open, and when one next opens or closes.
func windowAt(windows []v1beta2.DisruptionWindow, now time.Time) (open bool, changes time.Time, obstacle *pool.Obstacle) {
	for i, window := range windows {
		zone, err := time.LoadLocation(window.TimeZone)
		if err != nil {
			return false, time.Time{}, pool.Refuse(v1beta2.InvalidSpecReason, "disruption.windows[%d].timeZone %q is not a time zone such as Europe/Berlin", i, window.TimeZone)
		}
		var start time.Time
		// The parser takes a zone and an interval too, and neither makes a window.
		if !strings.Contains(window.Schedule, "TZ=") && !strings.HasPrefix(window.Schedule, "@every") {
			if schedule, err := cron.ParseStandard(window.Schedule); err == nil {
				start = schedule.Next(now.Add(-window.Duration.Duration).In(zone))
			}
		}
		if start.IsZero() {
			return false, time.Time{}, pool.Refuse(v1beta2.InvalidSpecReason, `disruption.windows[%d].schedule %q is not a cron schedule that ever fires, such as "0 2 * * 6"`, i, window.Schedule)
		}
		if !start.After(now) {
			open, start = true, start.Add(window.Duration.Duration)
		}
		if changes.IsZero() || start.Before(changes) {
			changes = start
		}
	}
	return open, changes, nil
}

// checkWindows refuses a broken window at once, and not only when a rollout comes to wait for it.
func (d *decision) checkWindows() *pool.Obstacle {
	_, _, obstacle := windowAt(d.want.Disruption().Windows, d.now)
	return obstacle
}
