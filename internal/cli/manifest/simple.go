package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// parseSimple reads the YAML that most manifests keep to, several times as fast as the full parser: ASCII maps
// and lists whose scalars each fit on a line. It declines all else, and every error, which the full parser words.
func parseSimple(text []byte) (value any, ok bool) {
	p := simpleParser{lines: make([]line, 0, 32)}
	if !p.split(string(text)) {
		return nil, false
	}
	if len(p.lines) == 0 {
		return nil, true
	}
	value, ok = p.block(0)
	return value, ok && len(p.lines) == 0
}

// simpleParser holds the lines that are still to be read.
type simpleParser struct{ lines []line }

// line is one with content. Its text has no space at either end.
type line struct {
	indent int
	text   string
}

func (p *simpleParser) split(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' {
			return false
		}
	}
	for whole := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "\n") {
		if content := strings.TrimLeft(whole, " "); content != "" && content[0] != '#' {
			p.lines = append(p.lines, line{len(whole) - len(content), strings.TrimRight(content, " ")})
		}
	}
	return true
}

func (l line) isItem() bool { return strings.HasPrefix(l.text, "- ") }

// block reads the map or list that starts on the next line.
func (p *simpleParser) block(depth int) (any, bool) {
	switch first := p.lines[0]; {
	case depth >= depthLimit:
		return nil, false
	case first.isItem():
		return p.list(first.indent, depth+1)
	default:
		return p.mapping(first.indent, depth+1)
	}
}

func (p *simpleParser) list(indent, depth int) (any, bool) {
	var items []any
	for len(p.lines) > 0 && p.lines[0].indent == indent && p.lines[0].isItem() {
		next := &p.lines[0]
		rest := strings.TrimLeft(next.text[1:], " ")
		var item any
		var ok bool
		if _, _, isMap := cutKey(rest); isMap {
			*next = line{indent + len(next.text) - len(rest), rest}
			item, ok = p.block(depth)
		} else {
			item, ok = wholeValue(rest, depth)
			p.lines = p.lines[1:]
		}
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, len(p.lines) == 0 || p.lines[0].indent <= indent
}

func (p *simpleParser) mapping(indent, depth int) (any, bool) {
	fields := map[string]any{}
	for len(p.lines) > 0 && p.lines[0].indent == indent {
		key, rest, ok := cutKey(p.lines[0].text)
		if _, repeated := fields[key]; !ok || repeated {
			return nil, false
		}
		var value any
		switch p.lines = p.lines[1:]; {
		case rest != "" && rest[0] != '#':
			value, ok = wholeValue(rest, depth)
		case len(p.lines) > 0 && (p.lines[0].indent > indent || p.lines[0].indent == indent && p.lines[0].isItem()):
			value, ok = p.block(depth)
		}
		if !ok {
			return nil, false
		}
		fields[key] = value
	}
	return fields, len(p.lines) == 0 || p.lines[0].indent < indent
}

// cutKey takes "key:" off the start, and the spaces after it.
func cutKey(text string) (key, rest string, ok bool) {
	// YAML allows a key on one line 1024 characters.
	const longest = 1000
	key, rest = cutWord(text)
	if len(key) > longest || rest != ":" && !strings.HasPrefix(rest, ": ") || !isText(key) {
		return "", "", false
	}
	return key, strings.TrimLeft(rest[1:], " "), true
}

// cutWord takes off the characters that have no meaning to YAML inside a scalar.
func cutWord(text string) (word, rest string) {
	end := 0
	for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte("-./_", text[end]) >= 0) {
		end++
	}
	return text[:end], text[end:]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// wholeValue reads the rest of a line.
func wholeValue(text string, depth int) (any, bool) {
	if strings.IndexByte(`[{"'`, text[0]) >= 0 {
		value, rest, ok := inline(text, depth)
		return value, ok && (rest == "" || rest[0] == ' ' && strings.TrimLeft(rest, " ")[0] == '#')
	}
	text, _, _ = strings.Cut(text, " #")
	if text = strings.TrimRight(text, " "); strings.Contains(text, ": ") || strings.HasSuffix(text, ":") {
		return nil, false
	}
	return scalar(text)
}

// inline reads a value in quotes, brackets or braces, or a word between those.
func inline(text string, depth int) (value any, rest string, ok bool) {
	if text == "" || depth >= depthLimit {
		return nil, "", false
	}
	switch text[0] {
	case '"', '\'':
		quoted, rest, closed := strings.Cut(text[1:], text[:1])
		return quoted, rest, closed && !strings.Contains(quoted, `\`)
	case '[':
		items := []any{}
		rest, ok = eachEntry(text[1:], "]", func(entry string) (string, bool) {
			item, rest, ok := inline(entry, depth+1)
			items = append(items, item)
			return rest, ok
		})
		return items, rest, ok
	case '{':
		fields := map[string]any{}
		rest, ok = eachEntry(text[1:], "}", func(entry string) (string, bool) {
			key, rest, ok := cutKey(entry)
			if _, repeated := fields[key]; !ok || repeated {
				return "", false
			}
			fields[key], rest, ok = inline(rest, depth+1)
			return rest, ok
		})
		return fields, rest, ok
	}
	word, rest := cutWord(text)
	value, ok = scalar(word)
	return value, rest, ok
}

// eachEntry reads entries with commas between them, and returns what follows the closing mark.
func eachEntry(text, closing string, read func(string) (string, bool)) (string, bool) {
	if rest, empty := strings.CutPrefix(text, closing); empty {
		return rest, true
	}
	for more := true; more; {
		var ok bool
		if text, ok = read(strings.TrimLeft(text, " ")); !ok {
			return "", false
		}
		text, more = strings.CutPrefix(strings.TrimLeft(text, " "), ",")
	}
	return strings.CutPrefix(text, closing)
}

// scalar reads one that has no quotes.
func scalar(text string) (any, bool) {
	switch {
	case isText(text):
		return text, true
	case text == "true" || text == "false":
		return text == "true", true
	case text == "" || !isDigit(text[0]) || text[0] == '0' && len(text) > 1:
		return nil, false
	}
	number, err := strconv.ParseInt(text, 10, 64)
	return number, err == nil
}

// notText holds the words that YAML 1.1 reads as true, false or null, in some or all of their spellings.
var notText = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// isText says that a scalar without quotes is sure to be no number, time, truth value or null.
func isText(text string) bool {
	switch {
	case text == "":
		return false
	case isDigit(text[0]):
		return strings.ContainsAny(text, "/Ghims") || strings.Count(text, ".") > 1
	}
	return text[0] == '/' || isLetter(text[0]) &&
		(len(text) > len("false") || !slices.ContainsFunc(notText, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) }))
}
