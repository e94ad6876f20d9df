// Package jsontree converts the maps, lists and scalars of a parsed document. With thousands of
// pools, the round trips through text that encoding/json needs would take most of a plan's time.
package jsontree

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Append adds a value's JSON to text. Keys are sorted, so equal values give equal text.
func Append(text []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendString(text, v)
	case int64:
		return strconv.AppendInt(text, v, 10)
	case bool:
		return strconv.AppendBool(text, v)
	case []any:
		if v == nil {
			break
		}
		text = append(text, '[')
		for i, item := range v {
			if i > 0 {
				text = append(text, ',')
			}
			text = Append(text, item)
		}
		return append(text, ']')
	case map[string]any:
		if v != nil {
			return appendMap(text, v)
		}
	}
	encoded, _ := json.Marshal(value) // What was parsed from JSON encodes.
	return append(text, encoded...)
}

func appendMap(text []byte, fields map[string]any) []byte {
	keys := make([]string, 0, 16)
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	text = append(text, '{')
	for i, key := range keys {
		if i > 0 {
			text = append(text, ',')
		}
		text = Append(append(appendString(text, key), ':'), fields[key])
	}
	return append(text, '}')
}

func appendString(text []byte, value string) []byte {
	if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		encoded, _ := json.Marshal(value) // Text always encodes.
		return append(text, encoded...)
	}
	return append(append(append(text, '"'), value...), '"')
}
