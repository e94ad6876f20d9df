package placement_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/cluster-api-berth/berth/pkg/placement"
)

func tagMatches(pattern, value string) bool {
	network := NewNetwork(Facts{VPCID: "vpc-1", Reported: []ReportedSubnet{{ID: "s", VPCID: "vpc-1", Zone: zoneA, Tags: tags{"k": value}}}})
	return Place(network, Request{Filters: filter("tag:k", pattern)}).Failure == nil
}

var wildcardCases = []struct {
	pattern, value string
	want           bool
}{
	{"app", "app", true},
	{"app", "App", false},
	{"", "", true},
	{"*", "", true},
	{"*-private-*", "prod-private-a", true},
	{"*-private", "prod-private-a", false},
	{"a?", "a", true},
	{"a?", "aé", true},
	{"a?", "abc", false},
	{"a.c", "abc", false},
	{`a\*`, "a*", true},
	{`a\*`, "ab", false},
	{`a\\`, `a\`, true},
	{`a\`, `a\`, true},
	{"ab*ba", "aba", false},
	{strings.Repeat("*a", 100) + "?b", strings.Repeat("a", 255), false},
}

func TestWildcards(t *testing.T) {
	for _, c := range wildcardCases {
		if got := tagMatches(c.pattern, c.value); got != c.want {
			t.Errorf("%q on %q = %t, want %t", c.pattern, c.value, got, c.want)
		}
	}
}

// FuzzWildcards compares the matcher with the regexp package.
func FuzzWildcards(f *testing.F) {
	for _, c := range wildcardCases {
		f.Add(c.pattern, c.value)
	}
	token := regexp.MustCompile(`(?s)\\.|.`)
	f.Fuzz(func(t *testing.T, pattern, value string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(value) || len(pattern) > 255 {
			t.Skip("EC2 refuses such a value")
		}
		expression := token.ReplaceAllStringFunc(pattern, func(text string) string {
			switch {
			case text == "*" || text == "?":
				return "." + text
			case len(text) > 1 && text[0] == '\\':
				return regexp.QuoteMeta(text[1:])
			}
			return regexp.QuoteMeta(text)
		})
		if got, want := tagMatches(pattern, value), regexp.MustCompile(`(?s)^`+expression+`$`).MatchString(value); got != want {
			t.Errorf("%q on %q = %t, want %t", pattern, value, got, want)
		}
	})
}
