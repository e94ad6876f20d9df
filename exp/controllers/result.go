package controllers

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
)

// A step's result is nil, one of the errors below, or a failure of AWS, which
// is reported and retried.
var (
	// errAgain says that the step knows too little until it has read again.
	errAgain = errors.New("the pool is to be read again")
	// errNothingToReport leaves the step's condition as it is.
	errNothingToReport = errors.New("nothing to report")
)

// obstacle is a state that a retry would not change. A watch or a poll wakes the pool when it goes.
type obstacle struct {
	reason  v1beta2.ConditionReason
	message string
}

func (o *obstacle) Error() string { return o.message }

func isObstacle(err error) bool {
	_, ok := errors.AsType[*obstacle](err)
	return ok
}

// blocked is an obstacle that the user has to remove.
func blocked[Reason ~string](reason Reason, format string, args ...any) error {
	return &obstacle{reason: v1beta2.ConditionReason(reason), message: fmt.Sprintf(format, args...)}
}

// waiting is an obstacle that passes by itself. Its reason is one that isRoutine knows.
func waiting(reason v1beta2.ConditionReason, format string, args ...any) error {
	return blocked(reason, format, args...)
}

// isRoutine says that a reason is part of a pool's normal life, and worth no warning.
func isRoutine(reason v1beta2.ConditionReason) bool {
	switch reason {
	case v1beta2.WaitingForOwnerReason, v1beta2.WaitingForClusterReason, v1beta2.WaitingForBootstrapDataReason,
		v1beta2.CreatingReason, v1beta2.MovingReason, v1beta2.DeletingReason,
		v1beta2.NotPausedReason, v1beta2.UpToDateReason, v1beta2.RefreshDisabledReason:
		return true
	}
	return false
}

// apiFailure is a failure of the Kubernetes API. It is retried, and says nothing about the pool.
type apiFailure struct{ error }

func (f apiFailure) Unwrap() error { return f.error }

func fromAPI(err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err):
		return errAgain
	}
	return apiFailure{err}
}

// report turns a step's result into its condition and into the next reconcile.
func (p *pass) report(condition v1beta2.ConditionType, err error) {
	if cause, ok := errors.AsType[*obstacle](err); ok {
		p.setCondition(condition, metav1.ConditionFalse, cause.reason, cause.message)
		return
	}
	switch {
	case err == nil:
		if !p.reported[condition] {
			p.setCondition(condition, metav1.ConditionTrue, v1beta2.ReadyReason, "")
		}
	case p.retry(err):
		p.setCondition(condition, metav1.ConditionFalse, v1beta2.AWSErrorReason, awserr.Words(err))
	}
}

// retry arranges the next reconcile for a result, and says whether that is a failure of AWS.
func (p *pass) retry(err error) (ofAWS bool) {
	if err == nil || isObstacle(err) || errors.Is(err, errNothingToReport) {
		return false
	}
	if errors.Is(err, errAgain) {
		p.again = true
		return false
	}
	p.failures = append(p.failures, err)
	_, ofKubernetes := errors.AsType[apiFailure](err)
	return !ofKubernetes
}

// firstOf arranges retries for the results of independent steps, and returns
// the one to report: the first that is more than a wish to read again.
func (p *pass) firstOf(results ...error) error {
	var first error
	for _, result := range results {
		if first == nil && result != nil && !errors.Is(result, errAgain) {
			first = result
		} else {
			p.retry(result)
		}
	}
	return first
}
