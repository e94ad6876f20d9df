package manifest

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
)

// The limits on input, besides SizeLimit. Ten thousand pools take a tenth of DocumentLimit.
const (
	// DocumentLimit bounds the YAML documents and JSON values of one command together.
	DocumentLimit = 200_000
	depthLimit    = 100
	// aliasLimit bounds the bytes that YAML aliases add, with nodeSize for each value.
	aliasLimit = 64 << 20
	nodeSize   = 64
)

var errTooDeep = fmt.Errorf("values are nested deeper than the limit of %d levels", depthLimit)

func deeperThan(value any, levels int) bool {
	switch container := value.(type) {
	case []any:
		for _, item := range container {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	case map[string]any:
		for _, item := range container {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	}
	return false
}

// aliasBudget is shared by all documents, so that many small ones cannot add up.
type aliasBudget struct{ spent atomic.Int64 }

// spend measures a document's aliases without expanding them.
func (b *aliasBudget) spend(text []byte) error {
	var root yaml.Node
	// The parser proper reports any syntax error.
	if parses := bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0 && yaml.Unmarshal(text, &root) == nil; !parses {
		return nil
	}
	var added int64
	anchored := map[*yaml.Node]int64{}
	var size func(*yaml.Node) int64
	size = func(node *yaml.Node) int64 {
		if node.Kind == yaml.AliasNode {
			added += anchored[node.Alias]
			return anchored[node.Alias]
		}
		total := int64(nodeSize + len(node.Value))
		for _, child := range node.Content {
			total = min(total+size(child), aliasLimit+1)
		}
		if node.Anchor != "" {
			anchored[node] = total
		}
		return total
	}
	if size(&root); added > 0 && b.spent.Add(added) > aliasLimit {
		return fmt.Errorf("YAML aliases expand the input by more than the limit of %d MiB", aliasLimit>>20)
	}
	return nil
}
