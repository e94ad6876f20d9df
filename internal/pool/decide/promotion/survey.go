package promotion

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cluster-api-berth/berth/internal/pool"
)

const (
	// Patience, with the soak, is the longest that a pool which gets no further holds the others back.
	Patience = 24 * time.Hour
	// LastWave is that of the clusters which name none.
	LastWave = math.MaxInt
)

// WaveOf reads a Cluster's label.
func WaveOf(label string) (wave int, isNumber bool) {
	wave, err := strconv.Atoi(label)
	return wave, err == nil
}

// Member is one of the manager's pools.
type Member struct {
	// Key tells it from all others. Name is its namespace/name.
	Key, Name string
	Wave      int
	Track     pool.ImageTrack
	HasNodes  bool
	// Idle says that it can replace no node now: it is paused, outside its window or unreachable.
	Idle bool
}

// Question names an image, and digests the lookup that gave it.
type Question struct{ Image, Lookup string }

// Rules are the manager's.
type Rules struct {
	Soak time.Duration
	// Percent is the share of the pools that may replace nodes for a new image at a time.
	Percent int
}

// Summary is how one image stands in the fleet.
type Summary struct {
	// shared is what is the same for every pool.
	shared pool.FleetStanding
	// rolling and provers hold the keys of the pools that have one of the places, and of those that could prove the image.
	rolling, provers sets.Set[string]
	places           int
	// wave is the first that is not through yet, and activeWave the same without the idle pools.
	wave, activeWave int
	// waves holds those that have a pool in line.
	waves sets.Set[int]
	bound time.Duration
	now   time.Time
}

// Survey sums the tracks up.
func Survey(members []*Member, question Question, rules Rules, now time.Time) *Summary {
	s := &Summary{rolling: sets.New[string](), provers: sets.New[string](), places: max(1, len(members)*rules.Percent/100)}
	s.shared.Image, s.shared.Failures, s.shared.Usual = question.Image, failures(members), usualImage(members, question)
	bound := Patience + rules.Soak
	s.shared.Overdue = overdueImage(members, question, s.shared.Failures, now.Add(-bound))
	s.waves, s.bound, s.now = sets.New[int](), bound, now
	var inLine []*Member
	for _, m := range members {
		track := &m.Track
		if m.triesFor(bound, now) && !track.Trial.Rolled && !m.Idle {
			s.rolling.Insert(m.Key)
		}
		runsIt := track.Runs.Name == question.Image
		if runsIt && track.Trial != nil && !track.OnTrial() {
			s.shared.Proven = true
		}
		if runsIt && m.triesFor(bound, now) && (s.shared.Canary == "" || m.Name < s.shared.Canary) {
			s.shared.Canary = m.Name
		}
		expectsIt := track.Lookup != "" && (track.Lookup == question.Lookup || track.Next == question.Image)
		failedAlone := track.FailureOf(question.Image).Holds() && track.FailureOf(question.Image).Local
		if m.HasNodes && (runsIt || expectsIt && !failedAlone) {
			inLine = append(inLine, m)
			s.waves.Insert(m.Wave)
		}
	}
	line := line{members: inLine, image: question.Image, bound: bound, now: now}
	s.wave, s.activeWave = line.firstOpenWave(), line.withoutIdle().firstOpenWave()
	began := line.began()
	for _, m := range inLine {
		if m.Track.Runs.Name != question.Image && line.holds(m, began) {
			s.provers.Insert(m.Key)
		}
	}
	return s
}

// triesFor says that the pool has nodes and an image on trial, and has not had it for too long.
func (m *Member) triesFor(bound time.Duration, now time.Time) bool {
	return m.HasNodes && m.Track.OnTrial() && now.Sub(m.Track.Trial.Began) < bound
}

// Standing is the answer for one pool. starting holds those that are about to take an image, which no track shows yet, with that image.
func (s *Summary) Standing(asker *Member, starting map[*Member]string) pool.FleetStanding {
	standing := s.shared
	rolling := others(s.rolling, asker)
	for m, taken := range starting {
		if m.Key == asker.Key || !m.HasNodes {
			continue
		}
		rolling++
		if taken == standing.Image {
			standing.Canary = cmp.Or(standing.Canary, m.Name)
		}
	}
	standing.Full, standing.OthersCanProve = rolling >= s.places, others(s.provers, asker) > 0
	standing.Blocked = s.wave < asker.Wave
	if awaited := s.awaitedWave(asker); awaited < asker.Wave {
		standing.EarlierWave = fmt.Sprint("wave ", awaited)
	}
	return standing
}

// awaitedWave keeps the bound from beginning again with each image, which would let an idle pool hold the others for good.
func (s *Summary) awaitedWave(asker *Member) int {
	earlier, _ := slices.BinarySearch(sets.List(s.waves), asker.Wave)
	if since := asker.Track.BlockedSince; !since.IsZero() && s.now.Sub(since) >= time.Duration(earlier)*s.bound {
		return s.activeWave
	}
	return s.wave
}

func others(keys sets.Set[string], asker *Member) int {
	if keys.Has(asker.Key) {
		return keys.Len() - 1
	}
	return keys.Len()
}

// failures returns the last word on each image.
func failures(members []*Member) map[string]pool.ImageFailure {
	latest := map[string]pool.ImageFailure{}
	for _, m := range members {
		m.Track.UpdateLastWords(latest)
	}
	return latest
}

// overdueImage returns the earlier image for which a pool that could act has waited longest, if that began before a time, and some pool has it.
func overdueImage(members []*Member, question Question, failed map[string]pool.ImageFailure, before time.Time) string {
	running := sets.New[string]()
	for _, m := range members {
		running.Insert(m.Track.Runs.Name)
	}
	overdue := ""
	for _, m := range members {
		track := &m.Track
		waits := m.HasNodes && !m.Idle && track.Lookup == question.Lookup && track.Next != "" && !track.BehindSince.IsZero()
		if !waits || track.Next == question.Image || !running.Has(track.Next) || failed[track.Next].Holds() {
			continue
		}
		if since := track.BehindSince; since.Before(before) || since.Equal(before) && track.Next > overdue {
			overdue, before = track.Next, since
		}
	}
	return overdue
}

// usualImage counts a pool that is trying an image for the one that it had before.
func usualImage(members []*Member, question Question) string {
	pools := map[string]int{}
	for _, m := range members {
		switch track := &m.Track; {
		case track.Lookup == "" || track.Lookup != question.Lookup || !m.HasNodes:
		case track.OnTrial():
			pools[track.Trial.Good.Name]++
		default:
			pools[track.Runs.Name]++
		}
	}
	usual := ""
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		if pools[name] > pools[usual] {
			usual = name
		}
	}
	return usual
}
