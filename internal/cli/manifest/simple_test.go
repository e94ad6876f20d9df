package manifest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// agrees holds the simple parser to the full one, and says whether it took the text.
func agrees(t *testing.T, text []byte) bool {
	t.Helper()
	got, taken := parseSimple(text)
	if !taken {
		return false
	}
	var want any
	encoded, err := yaml.YAMLToJSONStrict(text)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(encoded, &want)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\ngives %#v\nand in the full parser %#v, %v", text, got, want, err)
	}
	return true
}

func exampleDocuments(tb testing.TB) []Document {
	paths, _ := filepath.Glob("../../../examples/shop/*.yaml")
	var documents []Document
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		documents = append(documents, File{Name: path, Text: text}.Documents()...)
	}
	return documents
}

func TestTheSimpleParserAgreesWithTheFullOne(t *testing.T) {
	documents := exampleDocuments(t)
	for _, document := range documents {
		if !agrees(t, document.Text) {
			t.Errorf("%s is left to the full parser", document.Where())
		}
	}
	pieces := append(strings.Fields(`a b: c: - -- --- ... # [ ] { } , : " ' '' \ ? & * ! | > % @ ~ << = 0 1 007 -1 1.5 1e3 0x1f 1_0 1:30 10m 1.2.3 10.0.0.0/8 2026-01-01 `+
		`2026-01-01T00:00:00Z 9223372036854775808 y No ON true True null .inf /x é`), " ", " ", "  ", "\n", "\n", "\n  ", "\n- ", "\n  - ", "\na: ", "\n  b: ", ": ", ", ", " #", "\t", "\r")
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 60_000 {
		text := []byte("a: ")
		if i%20 == 0 {
			text = slices.Clone(documents[random.IntN(len(documents))].Text)
		}
		for range 1 + random.IntN(5) {
			at := len(text)
			if i%20 == 0 {
				at = random.IntN(len(text))
			}
			text = slices.Insert(text, at, []byte(pieces[random.IntN(len(pieces))])...)
		}
		if agrees(t, text) {
			taken++
		}
	}
	if taken < 3000 {
		t.Errorf("only %d texts were compared", taken)
	}
}

func FuzzTheSimpleParser(f *testing.F) {
	f.Add([]byte("a:\n- b: [1, {c: 'd'}] # e\n  f:\n    - 10m\ng: \"h\"\n"))
	f.Fuzz(func(t *testing.T, text []byte) { agrees(t, text) })
}
