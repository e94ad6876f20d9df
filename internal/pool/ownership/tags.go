package ownership

import (
	"maps"
	"slices"
)

// TagChanges are the writes that bring a resource's tags to those wanted.
type TagChanges struct {
	Set    map[string]string
	Remove []string
}

// DiffTags removes only keys in managed, so that the tags of others stay.
func DiffTags(have, want map[string]string, managed []string) TagChanges {
	changes := TagChanges{Set: map[string]string{}}
	for key, value := range want {
		if current, present := have[key]; !present || current != value {
			changes.Set[key] = value
		}
	}
	for _, key := range managed {
		_, present := have[key]
		if _, wanted := want[key]; present && !wanted {
			changes.Remove = append(changes.Remove, key)
		}
	}
	slices.Sort(changes.Remove)
	changes.Remove = slices.Compact(changes.Remove)
	return changes
}

// Empty says that nothing is to be written.
func (c TagChanges) Empty() bool { return len(c.Set) == 0 && len(c.Remove) == 0 }

// AppliedTo returns a copy of tags with the changes made.
func (c TagChanges) AppliedTo(tags map[string]string) map[string]string {
	next := map[string]string{}
	maps.Copy(next, tags)
	maps.Copy(next, c.Set)
	for _, key := range c.Remove {
		delete(next, key)
	}
	return next
}
