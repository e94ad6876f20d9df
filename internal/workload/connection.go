package workload

import (
	"context"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cluster-api-berth/berth/internal/cloud/view"
	"github.com/cluster-api-berth/berth/internal/pool"
)

// longestRetry is the longest pause between two attempts to reach a cluster.
const longestRetry = 10 * time.Second

// connection keeps a link to one cluster alive, and wakes the pools whose Nodes change.
type connection struct {
	key  client.ObjectKey
	wake func(view.Pool)
	// Clusters.mu guards these three.
	credentials string
	users       int
	stop        context.CancelFunc

	mu sync.Mutex
	// At most one of link and failure is set. Neither is until the first attempt ends.
	link    *link
	failure error
	// wanted holds the provider ids and nodegroups that each pool last asked for, and askedBy the reverse.
	wanted  map[view.Pool][]string
	askedBy map[string]view.Pool
}

func newConnection(key client.ObjectKey, wake func(view.Pool)) *connection {
	return &connection{key: key, wake: wake, stop: func() {}, wanted: map[view.Pool][]string{}, askedBy: map[string]view.Pool{}}
}

func (c *connection) restart(kubeconfig []byte, interval time.Duration) {
	c.stop()
	ctx, stop := context.WithCancel(context.Background())
	c.mu.Lock()
	c.stop, c.link, c.failure = stop, nil, nil
	c.mu.Unlock()
	go func() {
		for {
			err := c.serve(ctx, kubeconfig, interval)
			c.set(ctx, nil, err)
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(interval, longestRetry)):
			}
		}
	}()
}

// serve returns once the cluster has failed two checks in a row. A watch that hangs says nothing, so its Nodes are then dropped.
func (c *connection) serve(parent context.Context, kubeconfig []byte, interval time.Duration) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	opened, err := open(ctx, kubeconfig, c.nodeChanged)
	if err != nil {
		return err
	}
	c.set(parent, opened, nil)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
		if opened.check(ctx) != nil {
			if err := opened.check(ctx); err != nil {
				return err
			}
		}
	}
}

// set keeps the first words of a failure, since a port or an id in them may differ on every attempt.
func (c *connection) set(ctx context.Context, opened *link, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil || failure != nil && c.failure != nil {
		return
	}
	c.link, c.failure = opened, failure
	for id := range c.wanted {
		c.wake(id)
	}
}

func (c *connection) nodeChanged(node *cachedNode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range []string{node.providerID, node.facts.Nodegroup} {
		if id, asked := c.askedBy[key]; asked && c.link != nil {
			c.wake(id)
		}
	}
}

func (c *connection) nodes(id view.Pool, providerIDs, nodegroups []string) (pool.Read[map[string]pool.Node], *link) {
	c.forget(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wanted[id] = slices.Concat(providerIDs, nodegroups)
	for _, key := range c.wanted[id] {
		c.askedBy[key] = id
	}
	if c.link == nil {
		return pool.Read[map[string]pool.Node]{Err: c.failure, Unavailable: c.failure == nil}, nil
	}
	return pool.Read[map[string]pool.Node]{Value: c.link.find(c.wanted[id])}, c.link
}

func (c *connection) forget(id view.Pool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.wanted[id] {
		if c.askedBy[key] == id {
			delete(c.askedBy, key)
		}
	}
	delete(c.wanted, id)
}
