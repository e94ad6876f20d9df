package yamledit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-api-berth/berth/internal/cli/yamledit"
)

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"nothing", "# top\na:   'x'  # odd\n", "# top\na:   'x'  # odd\n"},
		{"a scalar", "a: 1 # why\n\n# about b\nb: \"x\"\n", "a: 3 # why\n\n# about b\nb: \"x\"\n"},
		{"new keys at two depths", "a:\n    b: 1\n\n# about c\nc: 2\n# end\n", "a:\n    b: 1\n    d:\n      e: \"true\"\n\n# about c\nc: 2\nf: 3\n# end\n"},
		{"after a script", "a:\n  run: |\n    x\n    # not a comment\n", "a:\n  run: |\n    x\n    # not a comment\n  z: 1\n"},
		{"an indented list", "a:\n  # first\n  - k: 1 # one\nb: 2\n", "a:\n  # first\n  - k: 1 # one\n  - k: 2\n    v: 3\nb: 2\n"},
		{"an item goes", "a:\n- x: 1\n# keep\n- z: 2\n", "a:\n# keep\n- z: 2\n"},
		{"inside an item", "a:\n- k: 1 # one\n  v:\n    x: 1\n", "a:\n- k: 1 # one\n  v:\n    x: 1\n    z: 2\n"},
		{"a key goes", "a:\n  b: 1\nc: 2\n", "c: 2\n"},
		{"flow style and null", "a: {b: 1} # why\nc: [1,  2]\nd:\n", "a: # why\n  b: 1\n  e: 2\nc: [1,  2]\nd:\n  f: 1\n"},
		{"an anchor's aliases keep their value", "a: &x\n  b: 1\nc: *x\n", "a: &x\n  b: 1\n  d: 2\nc:\n  b: 1\n"},
		{"a merged key", "a: &x {b: 1}\nc:\n  <<: *x\n", "a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n"},
		{"a marker, and no last line break", "--- # one\na: 1", "--- # one\na: 1\nb: 2\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			before, after := strings.ReplaceAll(c.before, "\n", newline), strings.ReplaceAll(c.after, "\n", newline)
			want, err := yamledit.Parse(after)
			if err != nil {
				t.Fatal(err)
			}
			got, err := yamledit.Rewrite(before, want)
			if diff := cmp.Diff(after, got); diff != "" || err != nil {
				t.Errorf("%s, %q: %v\n%s", c.name, newline, err, diff)
			}
		}
	}
}

func TestAnEditThatWouldBreakTheDocumentIsRefused(t *testing.T) {
	if got, err := yamledit.Rewrite("a: &x {b: 1}\nc: *x\n", yamledit.Map{"a": "new", "c": yamledit.Map{"b": 1.0}}); err == nil {
		t.Errorf("got %q", got)
	}
}
