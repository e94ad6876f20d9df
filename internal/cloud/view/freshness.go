package view

import "time"

// missedPolls is how many polls may fail before the last complete read is no longer served.
const missedPolls = 3

// freshness says whether the last complete read may be served, and spaces out
// the attempts after a failure, however many pools ask.
type freshness struct {
	// expires is when a poll is to read again. It is zero before the first read.
	expires time.Time
	failure error
	pause   time.Duration
	retry   time.Time
	// refused says that all watchers were woken for the failure, and given that any was handed it.
	refused, given bool
}

func (f *freshness) usable(a *account) bool {
	return !f.expires.IsZero() && a.Clock.Now().Before(f.expires.Add(missedPolls*a.Interval))
}

// heldOff returns the last failure while it is too early to try again.
func (f *freshness) heldOff(a *account) error {
	if f.failure != nil && a.Clock.Now().Before(f.retry) {
		f.given = true
		return f.failure
	}
	return nil
}

// succeed records a complete read, and says whether it ends a refusal.
func (f *freshness) succeed(a *account, lifetime time.Duration) (recovered bool) {
	recovered = f.refused || f.given
	*f = freshness{expires: a.Clock.Now().Add(lifetime)}
	return recovered
}

// fail records a failed read, and says whether it starts a refusal.
func (f *freshness) fail(a *account, err error) (broke bool) {
	f.failure = err
	f.pause = min(max(2*f.pause, time.Second), a.Interval)
	f.retry = a.Clock.Now().Add(f.pause)
	broke = !f.refused && !f.usable(a)
	f.refused = f.refused || broke
	return broke
}
