package view

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
)

// resources says how to read one kind of resource in bulk.
type resources[V any] struct {
	list func(context.Context) ([]V, error)
	read func(context.Context, []string) ([]V, error)
	// key is a second way to find a resource, and may be empty or shared.
	name, key func(*V) string
	// behind says that a read has yet to catch up with a value that was put.
	behind func(read, put *V) bool
}

// table holds the resources of one kind, by name.
type table[V any] struct {
	resources[V]
	account *account
	// reading keeps reads in order, and lets readers that wait share the next one.
	reading sync.Mutex

	freshness
	wanted time.Time
	whole  topic
	rows   map[string]*V
	byKey  map[string][]string
	// The topics of names and of keys.
	names, keys map[string]*topic
	// writes counts writes. Each mark holds the count at its write, so that a
	// read which began earlier does not count as having seen it.
	writes int
	marks  map[string]mark
}

// mark follows a write until a read has seen it.
type mark struct {
	write int
	// put is when the row was stored, and zero if the outcome is unknown and the row must be read.
	put time.Time
}

func newTable[V any](a *account, kind resources[V]) *table[V] {
	t := &table[V]{
		resources: kind, account: a, rows: map[string]*V{}, byKey: map[string][]string{},
		names: map[string]*topic{}, keys: map[string]*topic{}, marks: map[string]mark{},
	}
	a.stores = append(a.stores, t)
	return t
}

// find returns the resources that have the key, if one is given, or one of the names.
func (t *table[V]) find(ctx context.Context, visit *Visit, key string, names ...string) ([]*V, error) {
	a := t.account
	a.mu.Lock()
	defer a.mu.Unlock()
	visit.watch(&t.whole)
	if key != "" {
		visit.watch(topicOf(t.keys, key))
	}
	for _, name := range names {
		visit.watch(topicOf(t.names, name))
	}
	if t.wanted.IsZero() {
		t.wanted = a.Clock.Now()
	}
	for !t.usable(a) {
		if err := t.heldOff(a); err != nil {
			return nil, err
		}
		a.mu.Unlock()
		t.refresh(ctx, visit)
		a.mu.Lock()
	}
	if sought := slices.Concat(names, t.byKey[key]); slices.ContainsFunc(sought, t.outdated) {
		a.mu.Unlock()
		err := t.readOutdated(ctx, visit, sought)
		a.mu.Lock()
		if err != nil {
			return nil, err
		}
	}
	var found []*V
	for _, name := range slices.Concat(names, t.byKey[key]) {
		if row := t.rows[name]; row != nil && !slices.Contains(found, row) {
			found = append(found, row)
		}
	}
	return found, nil
}

// outdate makes the next reader of any of the names ask AWS.
func (t *table[V]) outdate(names ...string) {
	t.account.mu.Lock()
	defer t.account.mu.Unlock()
	t.writes++
	for _, name := range names {
		t.marks[name] = mark{write: t.writes}
	}
}

// put stores what a write is known to have made.
func (t *table[V]) put(visit *Visit, row *V) {
	t.account.mu.Lock()
	defer t.account.mu.Unlock()
	t.writes++
	t.marks[t.name(row)] = mark{write: t.writes, put: t.account.Clock.Now()}
	t.set(t.name(row), row, visit)
}

func (t *table[V]) outdated(name string) bool {
	m, marked := t.marks[name]
	return marked && m.put.IsZero()
}

// readOutdated reads every outdated row at once, if one that is sought still is.
func (t *table[V]) readOutdated(ctx context.Context, reader *Visit, sought []string) error {
	a := t.account
	t.reading.Lock()
	defer t.reading.Unlock()
	a.mu.Lock()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.marks)), func(name string) bool { return !t.outdated(name) })
	needed, writes := slices.ContainsFunc(sought, t.outdated), t.writes
	a.mu.Unlock()
	if !needed {
		return nil
	}
	found, err := t.read(ctx, names)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	t.apply(names, found, writes, reader)
	return nil
}

// refresh lists the table for a reader, or for a poll if there is none.
func (t *table[V]) refresh(ctx context.Context, reader *Visit) {
	a := t.account
	t.reading.Lock()
	defer t.reading.Unlock()
	a.mu.Lock()
	writes, answered := t.writes, reader != nil && (t.usable(a) || t.heldOff(a) != nil)
	a.mu.Unlock()
	if answered {
		return
	}

	found, err := t.list(ctx)
	// A list is no proof of absence: a tag may be gone, or a row may slip between two pages.
	var unlisted []string
	if err == nil {
		unlisted = t.unlisted(found)
	}
	if len(unlisted) > 0 {
		var confirmed []V
		confirmed, err = t.read(ctx, unlisted)
		found = append(found, confirmed...)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		if t.fail(a, err) {
			a.announce(&t.whole, reader)
		}
		return
	}
	t.apply(slices.Concat(slices.Collect(maps.Keys(t.rows)), unlisted), found, writes, reader)
	t.wanted = a.Clock.Now()
	if t.succeed(a, 0) {
		a.announce(&t.whole, reader)
	}
}

// unlisted returns the marked or watched rows that a list lacks.
func (t *table[V]) unlisted(listed []V) []string {
	t.account.mu.Lock()
	defer t.account.mu.Unlock()
	missing := map[string]bool{}
	for name, row := range t.rows {
		if t.names[name] != nil || t.keys[t.key(row)] != nil {
			missing[name] = true
		}
	}
	for name := range t.marks {
		missing[name] = true
	}
	for i := range listed {
		delete(missing, t.name(&listed[i]))
	}
	return slices.Sorted(maps.Keys(missing))
}

// apply stores a read that began after so many writes. Of the names that it covers, those not found are gone.
func (t *table[V]) apply(covered []string, found []V, writes int, reader *Visit) {
	rows := make(map[string]*V, len(found))
	for _, name := range covered {
		rows[name] = nil
	}
	for _, row := range found {
		rows[t.name(&row)] = &row
	}
	for name, row := range rows {
		m, marked := t.marks[name]
		settling := marked && !m.put.IsZero() && t.account.Clock.Since(m.put) < t.account.Settle()
		if marked && m.write > writes || settling && (row == nil || t.behind(row, t.rows[name])) {
			continue
		}
		delete(t.marks, name)
		t.set(name, row, reader)
	}
}

func (t *table[V]) set(name string, row *V, reader *Visit) {
	old := t.rows[name]
	if reflect.DeepEqual(old, row) {
		return
	}
	delete(t.rows, name)
	if old != nil && t.key(old) != "" {
		key := t.key(old)
		if t.byKey[key] = slices.DeleteFunc(t.byKey[key], func(other string) bool { return other == name }); len(t.byKey[key]) == 0 {
			delete(t.byKey, key)
		}
		t.account.announce(t.keys[key], reader)
	}
	if row != nil {
		t.rows[name] = row
		if key := t.key(row); key != "" {
			t.byKey[key] = append(t.byKey[key], name)
			t.account.announce(t.keys[key], reader)
		}
	}
	t.account.announce(t.names[name], reader)
}

func (t *table[V]) due() []func(context.Context) {
	unwatched := func(_ string, each *topic) bool { return len(each.watchers) == 0 }
	maps.DeleteFunc(t.names, unwatched)
	maps.DeleteFunc(t.keys, unwatched)
	if len(t.whole.watchers) == 0 {
		t.freshness, t.wanted = freshness{}, time.Time{}
		return nil
	}
	return []func(context.Context){func(ctx context.Context) { t.refresh(ctx, nil) }}
}

func (t *table[V]) age() (age time.Duration, known bool) {
	t.account.mu.Lock()
	defer t.account.mu.Unlock()
	return t.account.Clock.Since(t.wanted), !t.wanted.IsZero()
}

func topicOf(topics map[string]*topic, name string) *topic {
	if topics[name] == nil {
		topics[name] = &topic{}
	}
	return topics[name]
}
