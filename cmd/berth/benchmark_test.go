package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

// manyPools returns copies of the three example pools, for their one cluster. Each has a tag of its own.
func manyPools(tb testing.TB, pools int) string {
	tb.Helper()
	text, err := os.ReadFile("../../examples/shop/pools.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	documents := strings.Split(string(text), "---\n")
	var all strings.Builder
	for i := range pools {
		name := fmt.Sprintf("name: pool-%d", i)
		rename := strings.NewReplacer("name: web", name, "name: ingress", name, "name: gpu", name)
		all.WriteString(rename.Replace("---\n" + documents[i%3*2] + "---\n" + documents[i%3*2+1]))
		fmt.Fprintf(&all, "  additionalTags: {team: team-%d}\n", i)
	}
	return all.String()
}

// BenchmarkPlan times the whole command but for its start: parsing, validation, placement, forecast and JSON.
func BenchmarkPlan(b *testing.B) {
	for _, pools := range []int{1000, 10000} {
		input := manyPools(b, pools)
		arguments := strings.Fields("plan -f ../../examples/shop/cluster.yaml -f ../../examples/shop/network.json -f - -o json")
		b.Run(fmt.Sprintf("%dPools", pools), func(b *testing.B) {
			for b.Loop() {
				if status := run(arguments, strings.NewReader(input), io.Discard, os.Stderr); status != 0 {
					b.Fatalf("exit status %d", status)
				}
			}
		})
	}
}
