package controllers

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// The API server's limits on the text of a condition and of an event.
const (
	longestMessage = 10240
	longestNote    = 1024
)

// conditionOrder is the order of a pool's conditions, and that in which they explain Ready.
var conditionOrder = []v1beta2.ConditionType{
	v1beta2.ReadyCondition, v1beta2.ASGReadyCondition, v1beta2.EKSNodegroupReadyCondition, v1beta2.PlacedCondition,
	v1beta2.LaunchTemplateReadyCondition, v1beta2.IAMNodegroupRolesReadyCondition, v1beta2.LifecycleHookReadyCondition,
	v1beta2.InstanceRefreshStartedCondition, v1beta2.PausedCondition,
}

// publish writes what changed in the pool, and warns of each new problem.
func (p *pass) publish(ctx context.Context) {
	defer func() { p.gauges.set(p.id, p.gauge.withConditions(p.status)) }()
	if p.silent {
		return
	}
	// A status that counts instances must not get ahead of their list.
	if err := p.saveSpec(ctx); err != nil {
		p.retry(err)
		return
	}
	p.sumUp()
	next := withStatusOf(p.stored, p.object)
	if equality.Semantic.DeepEqual(next, p.stored) {
		return
	}
	earlier := statusOf(p.stored).Conditions
	// Make the patch carry these even when they are zero, since Cluster API looks for them.
	base := withStatusOf(p.stored, p.stored)
	statusOf(base).Ready, statusOf(base).Replicas = !p.status.Ready, -1
	if err := p.client.Status().Patch(ctx, next, client.MergeFrom(base)); err != nil {
		p.retry(fromAPI(client.IgnoreNotFound(err)))
		return
	}
	p.memory.written = next.GetResourceVersion()
	p.warnOfNewProblems(earlier)
}

// saveSpec writes the pool's metadata and spec if they changed, unless someone else did too.
func (p *pass) saveSpec(ctx context.Context) error {
	next := withStatusOf(p.object, p.stored)
	if equality.Semantic.DeepEqual(next, p.stored) {
		return nil
	}
	answer := withStatusOf(next, next)
	if err := p.client.Patch(ctx, answer, client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		p.silent = true
		return fromAPI(err)
	}
	for _, pool := range []client.Object{p.object, next} {
		pool.SetResourceVersion(answer.GetResourceVersion())
		pool.SetGeneration(answer.GetGeneration())
	}
	p.stored, p.memory.written = next, answer.GetResourceVersion()
	return nil
}

// sumUp derives Ready, and drops what only CAPA writes.
func (p *pass) sumUp() {
	if p.reported[p.kind.condition] {
		p.status.FailureReason, p.status.FailureMessage = "", ""
		p.status.Conditions = slices.DeleteFunc(p.status.Conditions, func(c v1beta2.Condition) bool { return !slices.Contains(conditionOrder, c.Type) })
		if cause := p.causeOfUnreadiness(); cause != nil {
			p.setCondition(v1beta2.ReadyCondition, metav1.ConditionFalse, cause.Reason, cause.Message)
		} else {
			p.setCondition(v1beta2.ReadyCondition, metav1.ConditionTrue, v1beta2.ReadyReason, "")
		}
	}
	slices.SortStableFunc(p.status.Conditions, func(a, b v1beta2.Condition) int {
		return slices.Index(conditionOrder, a.Type) - slices.Index(conditionOrder, b.Type)
	})
	for i := range p.status.Conditions {
		if condition := &p.status.Conditions[i]; p.reported[condition.Type] {
			condition.ObservedGeneration = p.object.GetGeneration()
		}
	}
}

func (p *pass) causeOfUnreadiness() *v1beta2.Condition {
	for _, part := range conditionOrder[1:] {
		condition := conditionOf(p.status.Conditions, part)
		if condition == nil || condition.Status != metav1.ConditionFalse || part == v1beta2.PausedCondition {
			continue
		}
		// Having no refresh to run is no fault.
		if part != v1beta2.InstanceRefreshStartedCondition || !isRoutine(condition.Reason) {
			return condition
		}
	}
	return nil
}

func (p *pass) warnOfNewProblems(earlier []v1beta2.Condition) {
	for _, warning := range p.newWarnings {
		p.event(corev1.EventTypeWarning, warning.Reason, warning.Message)
	}
	known := slices.Clone(earlier)
	for _, condition := range p.status.Conditions {
		same := func(other v1beta2.Condition) bool {
			return other.Reason == condition.Reason && other.Message == condition.Message
		}
		if condition.Status == metav1.ConditionFalse && !isRoutine(condition.Reason) && !slices.ContainsFunc(known, same) {
			known = append(known, condition)
			p.event(corev1.EventTypeWarning, string(condition.Reason), condition.Message)
		}
	}
}

func (p *pass) event(eventType, reason, message string) {
	p.recorder.Eventf(p.object, nil, eventType, reason, "Reconcile", "%s", shorten(message, longestNote))
}

func (p *pass) setCondition(conditionType v1beta2.ConditionType, status metav1.ConditionStatus, reason v1beta2.ConditionReason, message string) {
	p.reported[conditionType] = true
	next := v1beta2.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: shorten(message, longestMessage),
		LastTransitionTime: metav1.NewTime(p.clock.Now()).Rfc3339Copy(),
	}
	if earlier := conditionOf(statusOf(p.stored).Conditions, conditionType); earlier != nil && earlier.Status == status {
		next.LastTransitionTime = earlier.LastTransitionTime
	}
	p.dropCondition(conditionType)
	p.status.Conditions = append(p.status.Conditions, next)
}

func (p *pass) dropCondition(conditionType v1beta2.ConditionType) {
	p.status.Conditions = slices.DeleteFunc(p.status.Conditions, func(c v1beta2.Condition) bool { return c.Type == conditionType })
}

func conditionOf(conditions []v1beta2.Condition, conditionType v1beta2.ConditionType) *v1beta2.Condition {
	at := slices.IndexFunc(conditions, func(c v1beta2.Condition) bool { return c.Type == conditionType })
	if at < 0 {
		return nil
	}
	return new(conditions[at])
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}
