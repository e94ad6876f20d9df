package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-api-berth/berth/internal/cli/reference"
)

// An example is a console block that holds one berth command, with no shell syntax, and what it prints.
var (
	consoleBlock    = regexp.MustCompile("(?m)^```console\n\\$ (?:bin/)?berth ([^\n|<>$'\"]*)\n((?:[^`$].*\n|\n)*?)```$")
	needsConnection = regexp.MustCompile(`--live|--from-cluster|--apply|^(doctor|snapshot|manager|version)`)
)

// TestBook runs the examples in the book and the README. With -update it rewrites their output.
func TestBook(t *testing.T) {
	stayOffline(t)
	t.Chdir("../..")
	pages, err := filepath.Glob("docs/book/src/*.md")
	if err != nil {
		t.Fatal(err)
	}
	readme, _ := filepath.Glob("README.md")
	examples := 0
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		checkFile(t, page, consoleBlock.ReplaceAllStringFunc(string(text), func(block string) string {
			parts := consoleBlock.FindStringSubmatch(block)
			if needsConnection.MatchString(parts[1]) {
				return block
			}
			examples++
			got := berth("", strings.Fields(parts[1])...)
			return strings.TrimSuffix(block, parts[2]+"```") + got.stderr + got.stdout + "```"
		}))
	}
	if examples == 0 {
		t.Error("the book has no example")
	}
	checkFile(t, "docs/book/src/map.svg", berth("", "plan", "-f", "examples/shop", "-o", "svg").stdout)
}

// TestReferences keeps the generated pages current. With -update it writes them.
func TestReferences(t *testing.T) {
	checkFile(t, "../../docs/book/src/commands.md", reference.Commands(newRootCommand()))
	checkFile(t, "../../docs/book/src/api.md", must(reference.API())(t))
}

func checkFile(t *testing.T, path, want string) {
	t.Helper()
	have, _ := os.ReadFile(path)
	switch diff := cmp.Diff(string(have), want); {
	case diff == "":
	case !*update:
		t.Errorf("%s is out of date; run `make generate`:\n%s", path, diff)
	default:
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
