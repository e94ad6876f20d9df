package awsfake

import (
	"net/http"
	"slices"
	"time"

	"github.com/aws/smithy-go"
)

// Call is one HTTP request. Each of the SDK's retries is a Call.
type Call struct {
	Time      time.Time
	Account   string
	Region    string
	AccessKey string
	Service   string // as in IAM: ec2, autoscaling, eks, ssm, sts, iam or s3
	Action    string
	Write     bool
	// LaterPage is true if the request carries a page token.
	LaterPage bool
	// Input is the SDK's input type, such as *ec2.CreateTagsInput. Do not change it.
	Input smithy.Serializable
	// ErrorCode is empty if the call took effect, even if its reply was lost.
	ErrorCode string
}

// Calls is a record of calls, oldest first.
type Calls []Call

// Writes keeps the calls that ask for a change.
func (calls Calls) Writes() Calls { return calls.keep(func(c Call) bool { return c.Write }) }

// Failed keeps the calls that were refused.
func (calls Calls) Failed() Calls { return calls.keep(func(c Call) bool { return c.ErrorCode != "" }) }

// Of keeps the calls of the given actions.
func (calls Calls) Of(actions ...string) Calls {
	return calls.keep(func(c Call) bool { return slices.Contains(actions, c.Action) })
}

// Actions lists the calls' actions in order.
func (calls Calls) Actions() []string {
	return mapped(calls, func(c Call) string { return c.Action })
}

// Count counts the calls of each action.
func (calls Calls) Count() map[string]int {
	counts := map[string]int{}
	for _, c := range calls {
		counts[c.Action]++
	}
	return counts
}

func (calls Calls) keep(wanted func(Call) bool) Calls { return kept(calls, wanted) }

// Calls returns the calls since the last TakeCalls.
func (c *Cloud) Calls() Calls {
	defer c.lock()()
	return slices.Clone(c.calls)
}

// TakeCalls returns the record of calls and empties it.
func (c *Cloud) TakeCalls() Calls {
	defer c.lock()()
	calls := c.calls
	c.calls = nil
	return calls
}

// Fault is what goes wrong with one call. The zero value lets it through.
type Fault struct {
	// Err is returned in place of the effect.
	Err *Error
	// LoseReply breaks the connection after the call has taken effect.
	LoseReply bool
	// Lag hides from a read the writes of this much time past. It needs Options.MaxLag.
	Lag time.Duration
}

// Common faults. Each service words the error in its own way.
var (
	Throttle           = Fault{Err: errThrottled}
	ServerError        = Fault{Err: errInternal}
	ExpiredCredentials = Fault{Err: errExpired}
	AccessDenied       = Fault{Err: errDenied}
	LostReply          = Fault{LoseReply: true}
)

// Refuse is a fault with an error of the caller's choice.
func Refuse(code, message string) Fault {
	return Fault{Err: &Error{Status: http.StatusBadRequest, Code: code, Message: message}}
}

// SetHook has hook decide the fault of every later call; nil removes it. The hook runs before the
// call and outside the Cloud's lock, so it may block or use the Cloud, and may run concurrently.
func (c *Cloud) SetHook(hook func(Call) Fault) {
	defer c.lock()()
	c.hook = hook
}
