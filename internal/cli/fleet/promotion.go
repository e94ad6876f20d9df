package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// NewImage is how far a looked-up image has come through some pools. Each list holds namespaces and names.
type NewImage struct {
	Name    string   `json:"name"`
	Waiting []string `json:"waiting,omitempty"`
	Rolling []string `json:"rolling,omitempty"`
	Soaking []string `json:"soaking,omitempty"`
	Running []string `json:"running,omitempty"`
	// Failure is set while the image is held everywhere.
	Failure *ImageFailure `json:"failure,omitempty"`
}

// ImageFailure says where an image failed.
type ImageFailure struct {
	Pool string    `json:"pool"`
	Time time.Time `json:"time"`
	Why  string    `json:"why"`
}

// newImages returns those that some pool is trying, or waiting for.
func newImages(pools []*Pool) []NewImage {
	images, failures := map[string]*NewImage{}, map[string]pool.ImageFailure{}
	named := func(name string) *NewImage {
		images[name] = cmp.Or(images[name], &NewImage{Name: name})
		return images[name]
	}
	for _, p := range pools {
		track, key := pool.ImageTrackIn(p.Annotations), p.ID().Key()
		if !p.berths() || track.Runs.Name == "" {
			continue
		}
		switch runs := named(track.Runs.Name); {
		case !track.OnTrial():
			runs.Running = append(runs.Running, key)
		case track.Trial.Rolled:
			runs.Soaking = append(runs.Soaking, key)
		default:
			runs.Rolling = append(runs.Rolling, key)
		}
		if awaited := awaitedImage(p, track); awaited != "" {
			named(awaited).Waiting = append(named(awaited).Waiting, key)
		}
		track.UpdateLastWords(failures)
	}
	var inFlight []NewImage
	for _, name := range slices.Sorted(maps.Keys(images)) {
		image := images[name]
		if failure := failures[name]; failure.Holds() {
			image.Failure = &ImageFailure{Pool: failure.Pool, Time: failure.At, Why: failure.Why}
		}
		if len(image.Waiting)+len(image.Rolling)+len(image.Soaking) > 0 {
			inFlight = append(inFlight, *image)
		}
	}
	return inFlight
}

// awaitedImage also finds one that had failed elsewhere before the pool first saw it.
func awaitedImage(p *Pool, track pool.ImageTrack) string {
	if p.hasReason(infrav1.ImageFailedReason) && len(track.Failed) > 0 {
		return track.Failed[len(track.Failed)-1].Image
	}
	return track.Next
}

func showNewImages(page *terminal.Page, images []NewImage) {
	if len(images) == 0 {
		return
	}
	var rows [][]terminal.Cell
	for _, image := range images {
		state := terminal.Cell{Text: "Spreading"}
		if image.Failure != nil {
			state = terminal.Cell{Text: "Failed in " + image.Failure.Pool, Style: terminal.Yellow}
		} else if trying := slices.Concat(image.Rolling, image.Soaking); len(image.Running) == 0 && len(trying) > 0 {
			state.Text = "On trial in " + names.Some(trying)
		} else if len(image.Running) == 0 {
			state.Text = "Not tried yet"
		}
		count := func(pools []string) string { return fmt.Sprint(len(pools)) }
		rows = append(rows, append(terminal.Cells(terminal.Plain, image.Name, count(image.Waiting), count(image.Rolling), count(image.Soaking), count(image.Running)), state))
	}
	page.Gap()
	page.Table([]string{"NEW IMAGE", "WAITING", "ROLLING", "SOAKING", "DONE", "STATE"}, rows)
}
