package simulation

import (
	"maps"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/cluster-api-berth/berth/internal/names"
	"github.com/cluster-api-berth/berth/internal/pool"
	"github.com/cluster-api-berth/berth/test/awsfake"
)

const (
	// An instance of unjoinableImage never gets a Node.
	unjoinableImage = "ami-0bbbbbbbbbbbbbbb1"
	// On taintedImage the CNI's agent never starts, so its taint stays.
	taintedImage = "ami-0bbbbbbbbbbbbbbb2"
	// A Node of networklessImage has the condition NetworkUnavailable.
	networklessImage = "ami-0bbbbbbbbbbbbbbb3"
	// A Node of podsFailImage looks well, and the pods that are moved to it crash.
	podsFailImage = "ami-0bbbbbbbbbbbbbbb4"
	// A Node of dyingImage stops reporting after two thirds of minReadySeconds.
	dyingImage = "ami-0bbbbbbbbbbbbbbb5"
)

var badImages = map[string]string{
	"never joins": unjoinableImage, "tainted": taintedImage, "no network": networklessImage, "pods fail": podsFailImage, "dies young": dyingImage,
}

func badImageIDs() []string { return slices.Sorted(maps.Values(badImages)) }

func (s *simulation) addBadImages() {
	for _, id := range badImageIDs() {
		s.region.AddImage(awsfake.Image{ID: id, Name: "bad-" + id})
	}
}

func isBadImage(id string) bool { return slices.Contains(badImageIDs(), id) }

// editToBadImage leaves the image for mendEdits, or a later edit, to undo.
func (s *simulation) editToBadImage(p *simulatedPool) {
	s.setImage(p, pick(s, where(badImageIDs(), func(id string) bool { return id != dyingImage || s.minReady > 0 })...))
	s.lingers = true
}

func (s *simulation) setMinReady(minReady time.Duration) {
	s.minReady = minReady
	for _, p := range s.pools {
		edit(s.store, p.machinePool, func(m *clusterv1.MachinePool) { m.Spec.Template.Spec.MinReadySeconds = new(int32(minReady.Seconds())) })
	}
}

func (n *simulatedNode) unfit() bool { return n.image == networklessImage }

// age says whether a Node has just died.
func (s *simulation) age(node *simulatedNode) bool {
	age := s.clock.Since(node.joined)
	node.young = age < s.minReady
	dies := node.image == dyingImage && !node.dead && age >= s.minReady*2/3
	node.dead = node.dead || dies
	return dies
}

// toll counts the good nodes that Berth has ended to make way for one bad configuration.
type toll struct {
	target string
	nodes  []string
}

// follow begins a new count at each edit, also at one that goes back to an earlier configuration.
func (t *toll) follow(target string) {
	if target != "" && target != t.target {
		*t = toll{target: target}
	}
}

// checkToll holds Berth to its promise that a bad image costs one old node at most, unless maxUnavailable allows more.
func (s *simulation) checkToll(p *simulatedPool, id string) {
	object, node := current(s.store, p.object), s.nodes.byInstance[id]
	record := pool.StoredIn(object.GetAnnotations()).Rollout
	at := slices.IndexFunc(record.Replacements, func(r pool.Replacement) bool { return r.Old == id })
	if at < 0 || !node.usableOnceUncordoned() || isBadImage(node.image) || s.doomed[id] || s.fewestAllowed(p) < p.floor.nodes {
		return
	}
	successor := s.nodes.byInstance[record.Replacements[at].Successor]
	if successor == nil || !isBadImage(successor.image) {
		return
	}
	p.toll.follow(record.Target)
	p.toll.nodes = names.Union(p.toll.nodes, []string{id})
	if len(p.toll.nodes) > 1 {
		s.fail("%s: the image %s costs the good nodes %s", p, successor.image, p.toll.nodes)
	}
}
