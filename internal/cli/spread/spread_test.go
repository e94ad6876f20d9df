package spread_test

import (
	"strings"
	"testing"

	"github.com/cluster-api-berth/berth/internal/cli/spread"
)

// letters reads each letter as a zone, and - as no machine.
func letters(text string) []string {
	var zones []string
	for _, letter := range text {
		zones = append(zones, strings.Trim(string(letter), "-"))
	}
	return zones
}

// describe writes a moved machine in capitals, and so too a failure domain for the control plane.
func describe(result spread.Result) (machines, domains string) {
	cased := map[bool]func(string) string{true: strings.ToUpper, false: strings.ToLower}
	for _, machine := range result.Machines {
		machines += cased[machine.Moved]((machine.Zone + "-")[:1])
	}
	for _, domain := range result.FailureDomains {
		domains += cased[domain.ControlPlane](domain.Name)
	}
	return machines, domains
}

func TestMachines(t *testing.T) {
	for _, c := range []struct{ zones, existing, want string }{
		{"edcba", "", "abc"},
		{"cabb", "", "abcab"},
		{"a", "", "aaa"},
		{"abcde", "dbe", "dbe"},
		{"abc", "aaa", "aBC"},
		{"abc", "aba", "abC"},
		{"abc", "ccc", "cAB"},
		{"ab", "abc", "abA"},
		{"ab", "bab", "bab"},
		{"abd", "cab", "Dab"},
		{"abc", "b-a", "bca"},
		{"abc", "cba", "cbaab"},
		{"abc", "abbcc", "abbcc"},
		{"abc", "aaaaa", "aaCBB"},
		{"abc", "abccc", "abccB"},
		{"abc", "abcab", "abc"},
	} {
		result, err := spread.Spread(spread.Request{Replicas: len(c.want), Zones: letters(c.zones), Existing: letters(c.existing)})
		if got, _ := describe(result); err != nil || got != c.want {
			t.Errorf("%d over %s from %q = %s, %v; want %s", len(c.want), c.zones, c.existing, got, err, c.want)
		}
	}
}

// TestEveryStart tries five machines in every arrangement over five zones, of which some are listed.
func TestEveryStart(t *testing.T) {
	const replicas, all = 5, "abcde"
	for listed := 1; listed <= len(all); listed++ {
		zones, share := letters(all[:listed]), (replicas+listed-1)/listed
		for n := range 5 * 5 * 5 * 5 * 5 {
			var existing []string
			seen := map[string]int{}
			var mustMove []bool
			for ; len(existing) < replicas; n /= 5 {
				zone := all[n%5 : n%5+1]
				seen[zone]++
				existing, mustMove = append(existing, zone), append(mustMove, n%5 >= listed || seen[zone] > share)
			}
			result, err := spread.Spread(spread.Request{Replicas: replicas, Zones: zones, Existing: existing})
			if err != nil {
				t.Fatal(err)
			}
			counts := map[string]int{}
			for i, machine := range result.Machines {
				counts[machine.Zone]++
				if machine.Moved != mustMove[i] || counts[machine.Zone] > share || machine.Zone == "" || machine.Zone > zones[listed-1] {
					t.Fatalf("%v over %v gives %+v", existing, zones, result.Machines)
				}
			}
		}
	}
}

func TestFailureDomains(t *testing.T) {
	for _, c := range []struct {
		only                       string
		omit                       bool
		machines, domains, warning string
	}{
		{"", false, "abc", "ABC", ""},
		{"", true, "---", "abc", "one subnet"},
		{"cb", false, "bcb", "aBC", "the loss of b"},
		{"cb", true, "bcb", "aBC", "the loss of b"},
	} {
		result, err := spread.Spread(spread.Request{Replicas: 3, Zones: letters("abc"), ControlPlaneZones: letters(c.only), OmitZone: c.omit})
		machines, domains := describe(result)
		warnings := strings.Join(result.Warnings, "\n")
		if err != nil || machines != c.machines || domains != c.domains || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%+v: got %s, %s, %q, %v", c, machines, domains, warnings, err)
		}
	}
}
