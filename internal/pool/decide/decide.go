// Package decide works out what to do about one pool. It is pure: it has no context, client or clock.
//
// Each file holds one concern. The gates, which hold costly changes back, are in gates.go.
package decide

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// Decide returns the next step from what is observed towards what is desired. A step that
// needs the result of another, as a group needs its template's id, is left to a later plan.
func Decide(desired *pool.Desired, observed *pool.Observed, now time.Time) *pool.Plan {
	desired = desired.WithExternalTemplate(&observed.Resources)
	plan := &pool.Plan{
		Conditions: map[v1beta2.ConditionType]*pool.Condition{}, Timers: map[pool.Timer]time.Time{},
		Report: desired.Last, Notes: desired.Notes,
	}
	d := &decision{want: desired, seen: observed, now: now, plan: plan, applied: &plan.Notes.Applied}
	if observed.Err != nil {
		// Nothing was learnt, so nothing is forgotten.
		maps.Copy(plan.Timers, observed.Since)
		plan.Reads = observed.Reads
		d.report(desired.Condition(), pool.AWSFailure(observed.Err))
		return plan
	}
	if obstacle := d.checkHome(); obstacle != nil {
		d.report(desired.Condition(), obstacle)
		return plan
	}
	plan.Report.Held = nil
	var obstacle *pool.Obstacle
	switch {
	case desired.Deleting:
		obstacle = d.deletion()
	case desired.Group != nil:
		obstacle = d.group()
	default:
		obstacle = d.nodegroup()
	}
	d.reportCapacity()
	if !desired.Deleting {
		refusal := cmp.Or(d.tagForAutoscaler(), d.checkWindows())
		if obstacle == nil || refusal != nil && obstacle.Kind == pool.Waiting {
			obstacle = refusal
		}
	}
	d.report(desired.Condition(), obstacle)
	d.reportHeld()
	d.endTurn()
	// A pool may be deleted before Berth first sees it, and needs its home until the last resource is gone.
	mayClaim := !desired.Deleting || desired.Notes.Home.Cluster == ""
	if plan.Claims = mayClaim && (len(plan.Actions) > 0 || observed.Running()); plan.Claims {
		d.noteHome()
	}
	return plan
}

// decision is one call of Decide.
type decision struct {
	want *pool.Desired
	seen *pool.Observed
	now  time.Time
	plan *pool.Plan
	// applied points into the plan's notes.
	applied *pool.Applied
	// takesTurn says that a change which nobody asked for is being let through.
	takesTurn bool
}

func (d *decision) do(action pool.Action) {
	action.Condition = cmp.Or(action.Condition, d.want.Condition())
	d.plan.Actions = append(d.plan.Actions, action)
}

// doEvery adds an action unless it was done within that time.
func (d *decision) doEvery(timer pool.Timer, pause time.Duration, action pool.Action) {
	if _, done := d.seen.Since[timer]; done && !d.lasted(timer, pause) {
		return
	}
	delete(d.plan.Timers, timer)
	action.Starts = timer
	d.do(action)
}

// report turns a step's result into its condition.
func (d *decision) report(condition v1beta2.ConditionType, obstacle *pool.Obstacle) {
	if obstacle != nil {
		d.plan.Conditions[condition] = pool.ConditionFor(d.retry(obstacle))
	} else if d.plan.Conditions[condition] == nil {
		d.affirm(condition, v1beta2.ReadyReason, "")
	}
}

func (d *decision) affirm(condition v1beta2.ConditionType, reason v1beta2.ConditionReason, message string) {
	d.plan.Conditions[condition] = &pool.Condition{Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

// retry has a failed read tried again, whether or not it is reported.
func (d *decision) retry(obstacle *pool.Obstacle) *pool.Obstacle {
	if obstacle != nil && obstacle.Err != nil && !slices.ContainsFunc(d.plan.Failures, func(err error) bool { return err.Error() == obstacle.Err.Error() }) {
		d.plan.Failures = append(d.plan.Failures, obstacle.Err)
	}
	return obstacle
}

// firstOf returns the obstacle to report for some independent steps.
func (d *decision) firstOf(obstacles ...*pool.Obstacle) *pool.Obstacle {
	for _, obstacle := range obstacles {
		d.retry(obstacle)
	}
	return cmp.Or(obstacles...)
}

// lasted says whether every decision for so long has asked about the timer. If not, it asks for one at that time.
func (d *decision) lasted(timer pool.Timer, duration time.Duration) bool {
	since, running := d.seen.Since[timer]
	if !running {
		since = d.now
	}
	d.plan.Timers[timer] = since
	left := duration - d.now.Sub(since)
	if left > 0 {
		d.recheckIn(left)
	}
	return left <= 0
}

func (d *decision) recheckIn(wait time.Duration) {
	if d.plan.RecheckIn == 0 || wait < d.plan.RecheckIn {
		d.plan.RecheckIn = wait
	}
}

// include asks that the next observation include extra reads, and says whether this one did.
func (d *decision) include(reads pool.Reads) bool {
	d.plan.Reads |= reads
	return d.seen.Reads.Has(reads)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(each string) bool { return slices.Contains(some, each) })
}

// setOf returns the sorted, distinct values of some lists, without the empty one.
func setOf(lists ...[]string) []string {
	return without(slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...)))), []string{""})
}
