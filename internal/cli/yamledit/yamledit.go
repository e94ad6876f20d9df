// Package yamledit changes a YAML document's value by editing only the lines that must change.
// A YAML library would keep the comments, but not the layout, quotes or blank lines.
package yamledit

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"
)

// Map is a YAML mapping. Its values are Maps, lists and scalars, as Parse gives them.
type Map = map[string]any

// Parse returns a document's value, which is nil unless it is a mapping.
func Parse(text string) (Map, error) {
	var value any
	err := kyaml.Unmarshal([]byte(text), &value)
	fields, _ := value.(Map)
	return fields, err
}

// Rewrite returns text with the value want. A value in flow style that changes is written anew in block style.
func Rewrite(text string, want Map) (string, error) {
	// Changing an anchored value changes its aliases, which a second pass puts back.
	for range 3 {
		var document yaml.Node
		have, err := Parse(text)
		if err != nil || yaml.Unmarshal([]byte(text), &document) != nil || have == nil {
			break
		}
		if reflect.DeepEqual(have, want) {
			return text, nil
		}
		e := &editor{lines: slices.Collect(strings.Lines(text)), newline: "\n"}
		if strings.Contains(text, "\r\n") {
			e.newline = "\r\n"
		}
		if last := len(e.lines) - 1; !strings.HasSuffix(e.lines[last], "\n") {
			e.lines[last] += e.newline
		}
		if root := document.Content[0]; isBlock(root, yaml.MappingNode) {
			e.mapping(root, len(e.lines), have, want)
		} else {
			e.replace(root.Line-1, len(e.lines), e.prefix(root)+e.render(want, 0))
		}
		text = e.result()
	}
	return "", errors.New("it cannot be edited in place; write out the anchors in the fields that change")
}

type editor struct {
	lines   []string
	newline string
	edits   []edit
}

// edit replaces the lines from start up to end, counted from 0.
type edit struct {
	start, end int
	text       string
}

func (e *editor) replace(start, end int, text string) {
	e.edits = append(e.edits, edit{start, end, text})
}

// result relies on the edits having been made from top to bottom.
func (e *editor) result() string {
	var text strings.Builder
	next := 0
	for _, change := range e.edits {
		text.WriteString(strings.Join(e.lines[next:max(next, change.start)], "") + change.text)
		next = max(next, change.end)
	}
	return text.String() + strings.Join(e.lines[next:], "")
}

func isBlock(node *yaml.Node, kind yaml.Kind) bool {
	return node.Kind == kind && node.Style&yaml.FlowStyle == 0
}

// prefix is what stands before a node on its line.
func (e *editor) prefix(node *yaml.Node) string {
	return string([]rune(e.lines[node.Line-1])[:node.Column-1])
}

// render writes a value in block style. The first line is left for the caller to indent.
func (e *editor) render(value any, indent int) string {
	// Maps, lists and scalars always marshal.
	text, _ := kyaml.Marshal(value)
	return strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", e.newline+strings.Repeat(" ", indent)) + e.newline
}

// trim moves an end up past the blank lines, and the comments at or outside indent, which belong to what follows.
func (e *editor) trim(end, indent int) int {
	for ; end > 0; end-- {
		line := e.lines[end-1]
		content := strings.TrimSpace(line)
		if content != "" && content != "..." && (content[0] != '#' || strings.IndexByte(line, '#') > indent) {
			break
		}
	}
	return end
}

// mapping edits a block mapping whose lines stop at end.
func (e *editor) mapping(node *yaml.Node, end int, have, want Map) {
	indent := node.Content[0].Column - 1
	written := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value, entryEnd := node.Content[i], node.Content[i+1], end
		if i+2 < len(node.Content) {
			entryEnd = node.Content[i+2].Line - 1
		}
		entryEnd, written[key.Value] = e.trim(entryEnd, indent), true
		switch wanted, stays := want[key.Value]; {
		case reflect.DeepEqual(have[key.Value], wanted):
		case !stays:
			e.replace(key.Line-1, entryEnd, "")
		case !e.within(value, entryEnd, have[key.Value], wanted):
			e.replace(key.Line-1, entryEnd, e.entry(key, value, wanted))
		}
	}
	end = e.trim(end, indent)
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if !written[key] && !reflect.DeepEqual(have[key], want[key]) {
			e.replace(end, end, strings.Repeat(" ", indent)+e.render(Map{key: want[key]}, indent))
		}
	}
}

// entry writes a key with a new value, and keeps the comment on its line.
func (e *editor) entry(key, value *yaml.Node, want any) string {
	first, rest, _ := strings.Cut(e.render(Map{key.Value: want}, key.Column-1), e.newline)
	if comment := key.LineComment + value.LineComment; comment != "" {
		first += " " + strings.TrimSpace(comment)
	}
	return e.prefix(key) + first + e.newline + rest
}

// within edits inside a value, and reports whether it could.
func (e *editor) within(node *yaml.Node, end int, have, want any) bool {
	haveMap, _ := have.(Map)
	haveList, _ := have.([]any)
	if wantMap, _ := want.(Map); len(wantMap) > 0 && isBlock(node, yaml.MappingNode) {
		e.mapping(node, end, haveMap, wantMap)
		return true
	}
	wantList, _ := want.([]any)
	if len(wantList) == 0 || !isBlock(node, yaml.SequenceNode) {
		return false
	}
	e.sequence(node, end, haveList, wantList)
	return true
}

func (e *editor) sequence(node *yaml.Node, end int, have, want []any) {
	starts := make([]int, len(node.Content), len(node.Content)+1)
	for i, item := range node.Content {
		for starts[i] = item.Line - 1; starts[i] > 0 && !strings.HasPrefix(strings.TrimSpace(e.lines[starts[i]]), "-"); {
			starts[i]--
		}
	}
	indent := strings.IndexByte(e.lines[starts[0]], '-')
	starts = append(starts, end)
	for i, item := range node.Content {
		itemEnd := e.trim(starts[i+1], indent)
		switch {
		case len(want) > 0 && reflect.DeepEqual(have[i], want[0]):
			want = want[1:]
		case len(want) > 0 && sameKeys(have[i], want[0]) && len(want) == len(have)-i:
			if !e.within(item, itemEnd, have[i], want[0]) {
				e.replace(starts[i], itemEnd, strings.Repeat(" ", indent)+e.render(want[:1], indent))
			}
			want = want[1:]
		default:
			e.replace(starts[i], itemEnd, "")
		}
	}
	if end = e.trim(end, indent); len(want) > 0 {
		e.replace(end, end, strings.Repeat(" ", indent)+e.render(want, indent))
	}
}

// sameKeys says that one item is another, edited.
func sameKeys(a, b any) bool {
	first, _ := a.(Map)
	second, _ := b.(Map)
	return first != nil && slices.Equal(slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(second)))
}
