package placement

import "strings"

// pattern is a filter value. The usual one, with no wildcard but *, is kept as
// the pieces between its stars, and any other as tokens.
type pattern struct {
	pieces []string
	tokens []rune
}

// Wildcards are negative so that no character can be taken for one.
const (
	anyText     rune = -1
	optionalOne rune = -2
)

func compilePattern(value string) pattern {
	if !strings.ContainsAny(value, `?\`) {
		return pattern{pieces: strings.Split(value, "*")}
	}
	var tokens []rune
	escaped := false
	for _, r := range value {
		switch {
		case escaped:
			tokens, escaped = append(tokens, r), false
		case r == '\\':
			escaped = true
		case r == '*':
			tokens = append(tokens, anyText)
		case r == '?':
			tokens = append(tokens, optionalOne)
		default:
			tokens = append(tokens, r)
		}
	}
	if escaped {
		tokens = append(tokens, '\\')
	}
	return pattern{tokens: tokens}
}

// matches tracks every position of the pattern that the text so far can reach.
// Unlike backtracking, that stays fast however many wildcards there are.
func (p *pattern) matches(text string) bool {
	if p.tokens == nil {
		return p.matchesPieces(text)
	}
	var buffer [64]bool
	reached := append(buffer[:0], make([]bool, len(p.tokens)+1)...)
	reached[0] = true
	p.skipWildcards(reached)
	for _, r := range text {
		alive := false
		for i := len(p.tokens); i >= 0; i-- {
			stays := reached[i] && i < len(p.tokens) && p.tokens[i] == anyText
			arrives := i > 0 && reached[i-1] && (p.tokens[i-1] == r || p.tokens[i-1] == optionalOne)
			reached[i] = stays || arrives
			alive = alive || reached[i]
		}
		if !alive {
			return false
		}
		p.skipWildcards(reached)
	}
	return reached[len(p.tokens)]
}

func (p *pattern) matchesPieces(text string) bool {
	last := len(p.pieces) - 1
	rest, found := strings.CutPrefix(text, p.pieces[0])
	if last == 0 {
		return found && rest == ""
	}
	for i := 1; found && i < last; i++ {
		_, rest, found = strings.Cut(rest, p.pieces[i])
	}
	return found && strings.HasSuffix(rest, p.pieces[last])
}

// skipWildcards lets each reached wildcard match nothing.
func (p *pattern) skipWildcards(reached []bool) {
	for i, token := range p.tokens {
		if reached[i] && token < 0 {
			reached[i+1] = true
		}
	}
}
