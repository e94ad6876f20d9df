package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoPool says that the pools were read, and none is the one asked for.
var ErrNoPool = errors.New("no pool")

// ID identifies a pool.
type ID struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Key is NAMESPACE/NAME.
func (id ID) Key() string { return id.Namespace + "/" + id.Name }

func (id ID) isCalled(name string) bool {
	// kubectl writes a kind in lower case, and may add its group.
	if first, rest, found := strings.Cut(name, "/"); found {
		if kind, _, _ := strings.Cut(first, "."); strings.EqualFold(strings.TrimSuffix(kind, "s"), id.Kind) {
			name = rest
		}
	}
	return name == id.Name || name == id.Key()
}

// Find returns the one pool that is meant by [KIND/][NAMESPACE/]NAME.
func Find[P any](pools []*P, name string, idOf func(*P) ID) (*P, error) {
	matches := slices.DeleteFunc(slices.Clone(pools), func(p *P) bool { return !idOf(p).isCalled(name) })
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w %q matches", ErrNoPool, name)
	case 1:
		return matches[0], nil
	}
	first, second := idOf(matches[0]), idOf(matches[1])
	return nil, fmt.Errorf("several pools are called %q; name one, such as %s/%s or %s/%s", name, first.Kind, first.Key(), second.Kind, second.Key())
}
