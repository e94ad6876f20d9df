package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/autoscaling"
)

// The things that a gate can hold back.
const (
	heldImage    = "image"
	heldGroups   = "securityGroups"
	heldSubnets  = "subnets"
	heldTemplate = "launchTemplate"
	heldRollout  = "rollout"
)

func (d *decision) hold(what string, reason v1beta2.ConditionReason, until time.Time, format string, args ...any) {
	held := v1beta2.HeldChange{What: what, Reason: reason, Message: fmt.Sprintf(format, args...)}
	if !until.IsZero() {
		held.Until = new(metav1.NewTime(until).Rfc3339Copy())
	}
	if !slices.ContainsFunc(d.plan.Report.Held, func(other v1beta2.HeldChange) bool { return other.What == what && other.Reason == reason }) {
		d.plan.Report.Held = append(d.plan.Report.Held, held)
	}
}

// keepForMissingFact says that the pool stays with what it runs, for as long as a fact is missing.
func (d *decision) keepForMissingFact(what string, cause *pool.Obstacle) {
	d.retry(cause)
	d.include(pool.RecentFacts)
	d.recheckIn(d.want.Settings.PollInterval)
	d.hold(what, v1beta2.FactMissingReason, time.Time{}, "The pool keeps its %s. %s", what, cause.Message)
}

// admitUnasked is the gate for a change that nobody asked for. It must last, and
// if it costs nodes it must come at an allowed time and wait its turn in the cluster.
func (d *decision) admitUnasked(what, old, next string, costsNodes bool) bool {
	settings, timer := d.want.Settings, pool.Timer("settle "+what+" "+next)
	change := fmt.Sprintf("The %s would change from %s to %s, which nobody asked for", what, old, next)
	d.recheckIn(settings.PollInterval)
	if recent, settled := d.include(pool.RecentFacts), d.lasted(timer, settings.SettleTime); !recent || !settled {
		d.hold(what, v1beta2.SettlingReason, d.plan.Timers[timer].Add(settings.SettleTime), "%s. Berth waits until that has lasted %s", change, settings.SettleTime)
		return false
	}
	if !costsNodes {
		return true
	}
	if d.closed(what, routine) != nil {
		return false
	}
	d.include(pool.OtherTurns)
	switch others := d.seen.Neighbours; {
	case others.Granted:
		d.takesTurn = true
	case len(others.FailedRolling) > 0:
		d.hold(what, v1beta2.OtherPoolFailedReason, time.Time{}, "%s. Such a change failed in %s, so Berth waits until that is put right", change, strings.Join(others.FailedRolling, ", "))
	default:
		d.hold(what, v1beta2.WaitingForOtherPoolsReason, time.Time{}, "%s. Berth waits until it has replaced the nodes of %s", change, strings.Join(others.Rolling, ", "))
	}
	return d.takesTurn
}

// urgency says which gates a replacement passes.
type urgency int

const (
	routine urgency = iota
	// repair waits for no window.
	repair
	// evacuation does not wait for a zonal shift either.
	evacuation
)

// closed is the gate for replacing nodes: it says why that may not happen now, and notes that as held.
func (d *decision) closed(what string, urgency urgency) *pool.Obstacle {
	obstacle := d.closedByUser(what, urgency)
	if obstacle == nil && urgency < evacuation {
		if obstacle = d.zonalShift(); obstacle != nil {
			d.hold(what, obstacle.Reason, time.Time{}, "%s", obstacle.Message)
		}
	}
	return obstacle
}

// zonalShift says why new nodes may not get everywhere that they should.
func (d *decision) zonalShift() *pool.Obstacle {
	if !d.want.Cluster.IsEKS() && !slices.ContainsFunc(d.seen.Groups, (*autoscaling.Group).Shiftable) {
		return nil
	}
	switch shifts := d.seen.Shifts; {
	case !d.include(pool.ZonalShifts):
		return pool.Wait(v1beta2.ZonalShiftReason, "Berth is asking whether a zonal shift is in force")
	case shifts.Err != nil:
		return pool.Wait(v1beta2.ZonalShiftReason, "Berth replaces no node until it can tell whether a zonal shift is in force: %s", d.retry(pool.AWSFailure(shifts.Err)).Message)
	case len(shifts.Value) > 0:
		return pool.Wait(v1beta2.ZonalShiftReason, "Berth replaces no node while a zonal shift keeps traffic away from %s", strings.Join(d.zoneNames(shifts.Value), ", "))
	}
	return nil
}

func (d *decision) closedByUser(what string, urgency urgency) *pool.Obstacle {
	rules := d.want.Disruption()
	if rules.Paused {
		obstacle := pool.Wait(v1beta2.RolloutPausedReason, "Berth replaces no node while disruption.paused is set")
		d.hold(what, obstacle.Reason, time.Time{}, "%s", obstacle.Message)
		return obstacle
	}
	if urgency > routine || len(rules.Windows) == 0 {
		return nil
	}
	open, changes, obstacle := windowAt(rules.Windows, d.now)
	if obstacle == nil {
		d.recheckIn(changes.Sub(d.now))
		if open {
			return nil
		}
		obstacle = pool.Wait(v1beta2.OutsideWindowReason, "Berth replaces no node until the next of disruption.windows opens, at %s", changes.UTC().Format(time.RFC3339))
	}
	d.hold(what, obstacle.Reason, changes, "%s", obstacle.Message)
	return obstacle
}

func (d *decision) reportHeld() {
	held := d.plan.Report.Held
	if len(held) == 0 {
		d.plan.Conditions[v1beta2.ChangesHeldCondition] = nil
		return
	}
	messages := make([]string, len(held))
	for i := range held {
		messages[i] = held[i].Message
	}
	d.affirm(v1beta2.ChangesHeldCondition, held[0].Reason, strings.Join(slices.Compact(messages), ". "))
}

// endTurn keeps the pool's turn until its nodes are as asked, and marks it if they go wrong.
func (d *decision) endTurn() {
	notes := &d.plan.Notes
	if !d.takesTurn && notes.Turn == "" {
		return
	}
	nodes, placed := d.plan.Conditions[v1beta2.NodesReadyCondition], d.plan.Conditions[v1beta2.PlacedCondition]
	failed := false
	for _, condition := range d.plan.Conditions {
		failed = failed || condition != nil && (condition.Kind == pool.Faulty || d.takesTurn && condition.Kind == pool.Refused)
	}
	moving := placed != nil && placed.Reason == v1beta2.MovingReason
	switch {
	case failed:
		notes.Turn = pool.TurnFailed
	case d.takesTurn || moving || nodes != nil && nodes.Status == metav1.ConditionFalse:
		notes.Turn = pool.TurnRolling
	case nodes != nil && len(d.plan.Failures) == 0 && len(d.plan.Actions) == 0:
		notes.Turn = ""
	}
}
