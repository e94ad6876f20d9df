package pool

import (
	"fmt"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
)

// Obstacle is why a step is not done. Every step returns one or nil, and it becomes a condition.
type Obstacle struct {
	Kind    ObstacleKind
	Reason  v1beta2.ConditionReason
	Message string
	// Err is set for a Failed call.
	Err error
}

// ObstacleKind says who has to act.
type ObstacleKind int

// The kinds.
const (
	// Waiting passes by itself, and is worth no warning.
	Waiting ObstacleKind = iota + 1
	// Refused is a request that Berth does not carry out until the user changes something.
	Refused
	// Faulty is something that went wrong with the pool's nodes or resources.
	Faulty
	// Failed is a call that is retried with back-off.
	Failed
)

// Wait returns a Waiting obstacle.
func Wait(reason v1beta2.ConditionReason, format string, args ...any) *Obstacle {
	return &Obstacle{Kind: Waiting, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Refuse returns a Refused obstacle.
func Refuse(reason v1beta2.ConditionReason, format string, args ...any) *Obstacle {
	return &Obstacle{Kind: Refused, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Fault returns a Faulty obstacle.
func Fault(reason v1beta2.ConditionReason, format string, args ...any) *Obstacle {
	return &Obstacle{Kind: Faulty, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// AWSFailure returns a Failed obstacle for an error of AWS, and nil for nil.
func AWSFailure(err error) *Obstacle {
	if err == nil {
		return nil
	}
	return &Obstacle{Kind: Failed, Reason: v1beta2.AWSErrorReason, Message: awserr.Words(err), Err: err}
}
