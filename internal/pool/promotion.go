package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// ImageRef names an image. Only the name is the same in every region.
type ImageRef struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// ImageTrack is how a pool stands with the images that its lookup gives. The other pools go by it.
type ImageTrack struct {
	// Lookup digests the lookup. It is empty for a pool whose nodes no new image replaces.
	Lookup string `json:"lookup,omitempty"`
	// Runs is the image to launch. From is the id that the template had when that was decided, and may have still.
	Runs ImageRef `json:"runs,omitzero"`
	From string   `json:"from,omitempty"`
	// Next is the name of a newer image that has lasted, and for which the pool has waited since WaitingSince.
	Next         string    `json:"next,omitempty"`
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	// BehindSince is when it began to wait for that image or one before it, and BlockedSince when an earlier wave began to hold it back.
	BehindSince  time.Time `json:"behindSince,omitzero"`
	BlockedSince time.Time `json:"blockedSince,omitzero"`
	// Stopgap is the id of the image to launch while Runs no longer exists. No node is replaced for it.
	Stopgap string `json:"stopgap,omitempty"`
	// Trial is set if the pool took Runs unasked.
	Trial *ImageTrial `json:"trial,omitempty"`
	// Failed holds the last failures that the pool has had or heard of, so that none is lost with one pool.
	Failed []ImageFailure `json:"failed,omitempty"`
}

// ImageTrial is a new image's time in one pool.
type ImageTrial struct {
	// Good is the image to go back to.
	Good ImageRef `json:"good"`
	// Offered is when the pool began to wait for the image, and Began when it took it.
	Offered time.Time `json:"offered"`
	Began   time.Time `json:"began"`
	// ProvenElsewhere says that it has passed in another pool, and Ailing that this one was failing before it came.
	ProvenElsewhere bool `json:"provenElsewhere,omitempty"`
	Ailing          bool `json:"ailing,omitempty"`
	// PodsRan says that most workloads have been ready on its nodes.
	PodsRan bool `json:"podsRan,omitempty"`
	// Rolled says that every node has had the image. Relapses counts the times that the soak has begun again.
	Rolled       bool      `json:"rolled,omitempty"`
	HealthySince time.Time `json:"healthySince,omitzero"`
	Relapses     int       `json:"relapses,omitempty"`
	// Passed is when the soak ended. In a pool with no nodes, only a proven image passes.
	Passed time.Time `json:"passed,omitzero"`
}

// Launches returns the id of the image for the template.
func (t *ImageTrack) Launches() string { return cmp.Or(t.Stopgap, t.Runs.ID) }

// FailedHere says that an image, by its id, failed on the pool's own nodes.
func (t *ImageTrack) FailedHere(id string) bool {
	return id != "" && id != t.Runs.ID && slices.ContainsFunc(t.Failed, func(f ImageFailure) bool { return f.OwnID == id })
}

// OnTrial says that the image which the pool runs has yet to pass its soak.
func (t *ImageTrack) OnTrial() bool { return t.Trial != nil && t.Trial.Passed.IsZero() }

// ImageFailure is the record of an image that failed in one pool.
type ImageFailure struct {
	Image string `json:"image"`
	// Pool is a namespace/name, and Good the name of the image that it went back to.
	Pool string    `json:"pool"`
	Good string    `json:"good"`
	At   time.Time `json:"at"`
	Why  string    `json:"why"`
	// OwnID is the image's id, and is set only in that pool's own record.
	OwnID string `json:"ownID,omitempty"`
	// Local says that it holds no other pool back, since the cause may lie with this one.
	Local bool `json:"local,omitempty"`
	// Retry is what the retry annotation held when this copy was made, and Cleared says that a person has set it since, here or elsewhere.
	Retry   string `json:"retry,omitempty"`
	Cleared bool   `json:"cleared,omitempty"`
}

// Supersedes says that it is a later word on the same image.
func (f ImageFailure) Supersedes(other ImageFailure) bool {
	return f.At.After(other.At) || f.At.Equal(other.At) && f.Cleared && !other.Cleared
}

// UpdateLastWords adds what the track knows to the last word on each image, by its name. A failure of the pool's own is none.
func (t *ImageTrack) UpdateLastWords(latest map[string]ImageFailure) {
	for _, failure := range t.Failed {
		if !failure.Local && failure.Supersedes(latest[failure.Image]) {
			latest[failure.Image] = failure
		}
	}
}

// FailureOf returns the zero value for an image that has none on record.
func (t *ImageTrack) FailureOf(image string) ImageFailure {
	if at := slices.IndexFunc(t.Failed, func(f ImageFailure) bool { return f.Image == image }); at >= 0 {
		return t.Failed[at]
	}
	return ImageFailure{}
}

// Holds says that the image must reach no more nodes.
func (f ImageFailure) Holds() bool { return f.Image != "" && !f.Cleared }

// FleetStanding is what the manager's other pools say of the image that a pool's lookup gives. The zero value holds nothing back.
type FleetStanding struct {
	// Err is set if they could not be read.
	Err error
	// Image is the name of the one in question: that of the lookup, or Earlier.
	Image string
	// Failures is by the image's name.
	Failures map[string]ImageFailure
	// Proven says that the image has passed its soak on the nodes of some pool. Until then, Canary names the one that is trying it, if any is.
	Proven bool
	Canary string
	// OthersCanProve says that another pool with nodes is in line for the image.
	OthersCanProve bool
	// EarlierWave names the wave that the pool waits for, if it waits for one. Blocked says that one is not through, whether or not the pool still waits.
	EarlierWave string
	Blocked     bool
	// Reported stands in for all this in a plan, which sees no fleet. It is what the pool's status says that it waits for.
	Reported *v1beta2.HeldChange
	// Full says that as many pools are replacing their nodes for a new image as may at a time.
	Full bool
	// Usual is the name of the image that most pools with the same lookup run.
	Usual string
	// Overdue names an earlier image that is to go through the fleet first, since newer ones have kept some pool from getting any.
	Overdue string
	// Fallback and Earlier are the images of FallbackName and EarlierName in the pool's region.
	Fallback, Earlier Read[ImageRef]
}

// EarlierName returns the image that a running pool is to follow in place of the one that its lookup gives, if any.
func (s *FleetStanding) EarlierName(found string) string {
	if failure := s.Failures[found]; failure.Holds() {
		return failure.Good
	}
	return s.Overdue
}

// FallbackName returns the image for a pool that has none yet, if that is not to be the one that its lookup gives.
func (s *FleetStanding) FallbackName(found string) string {
	if failure := s.Failures[found]; failure.Holds() {
		return failure.Good
	}
	if s.Proven || s.Usual == found {
		return ""
	}
	return s.Usual
}

// ImageRef goes by the id where the image may not be described.
func (f *Facts) ImageRef(id string) ImageRef {
	return ImageRef{ID: id, Name: cmp.Or(f.Images[id].Value.Name, id)}
}
