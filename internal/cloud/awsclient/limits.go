package awsclient

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
)

// forgetAfter is how long after its last throttle a limit is lifted.
const forgetAfter = 5 * time.Minute

// Limits holds one adaptive rate limit for each account, region and service, whichever identities lead there.
// The zero value is ready for use, and nil limits nothing.
type Limits struct {
	mu     sync.Mutex
	limits map[scope]*limit
}

type scope struct{ account, region, service string }

type limit struct {
	rate      *retry.AdaptiveMode
	throttled time.Time
}

// account is known for a role. Keys and the manager's own credentials each count as an account of their own.
func (i Identity) account() string {
	if len(i.Roles) > 0 {
		role, _ := arn.Parse(i.Roles[len(i.Roles)-1].ARN) // A role that is no ARN is never assumed.
		return role.AccountID
	}
	if i.Key != nil {
		return i.Key.ID
	}
	return ""
}

// Throttled says that AWS has throttled a call to a service, such as "EC2", within that time.
func (l *Limits) Throttled(identity Identity, region, service string, within time.Duration) bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.limits[scope{identity.account(), region, service}]
	return found != nil && time.Since(found.throttled) < within
}

func (l *Limits) of(key scope) *limit {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limits == nil {
		l.limits = map[scope]*limit{}
	}
	if found := l.limits[key]; found == nil || !found.throttled.IsZero() && time.Since(found.throttled) > forgetAfter {
		l.limits[key] = &limit{rate: retry.NewAdaptiveMode()}
	}
	return l.limits[key]
}

// Pace returns an API option that makes each attempt of an identity's calls wait for its limit.
func (l *Limits) Pace(identity Identity, region string) func(*middleware.Stack) error {
	account := identity.account()
	pace := middleware.FinalizeMiddlewareFunc("Pace", func(
		ctx context.Context, input middleware.FinalizeInput, next middleware.FinalizeHandler,
	) (middleware.FinalizeOutput, middleware.Metadata, error) {
		shared := l.of(scope{account, region, middleware.GetServiceID(ctx)})
		learn, err := shared.rate.GetAttemptToken(ctx)
		if err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		output, metadata, err := next.HandleFinalize(ctx, input)
		_ = learn(err) // It never fails.
		if isThrottle(err) {
			l.mu.Lock()
			defer l.mu.Unlock()
			shared.throttled = time.Now()
		}
		return output, metadata, err
	})
	return func(stack *middleware.Stack) error {
		if _, retries := stack.Finalize.Get("Retry"); l == nil || !retries {
			// Presigning sends nothing.
			return nil
		}
		return stack.Finalize.Insert(pace, "Retry", middleware.After)
	}
}

func isThrottle(err error) bool {
	return err != nil && retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}
