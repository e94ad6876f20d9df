package jsontree

import "io"

// Indenter indents by two spaces as json.Indent does, without checking the JSON again or holding the result.
type Indenter struct{ Out io.Writer }

// Write takes whole values with no space between their tokens, as a json.Encoder gives them.
func (w Indenter) Write(compact []byte) (int, error) {
	const chunk = 32 << 10
	text, margin := make([]byte, 0, 2*chunk), []byte{'\n'}
	for i := 0; i < len(compact); i++ {
		if len(text) > chunk {
			if _, err := w.Out.Write(text); err != nil {
				return i, err
			}
			text = text[:0]
		}
		switch c := compact[i]; c {
		case '"':
			start := i
			for i++; compact[i] != '"'; i++ {
				if compact[i] == '\\' {
					i++
				}
			}
			text = append(text, compact[start:i+1]...)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				text, i = append(text, c, next), i+1
			} else {
				margin = append(margin, ' ', ' ')
				text = append(append(text, c), margin...)
			}
		case '}', ']':
			margin = margin[:len(margin)-2]
			text = append(append(text, margin...), c)
		case ',':
			text = append(append(text, c), margin...)
		case ':':
			text = append(text, c, ' ')
		default:
			text = append(text, c)
		}
	}
	_, err := w.Out.Write(text)
	return len(compact), err
}
