package openshift

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// platformKeys holds the keys of each machine platform in an install-config.
type platformKeys struct {
	ControlPlane poolKeys   `json:"controlPlane"`
	Compute      []poolKeys `json:"compute"`
	Platform     struct {
		AWS struct {
			Defaults map[string]skipped `json:"defaultMachinePlatform"`
		} `json:"aws"`
	} `json:"platform"`
}

type poolKeys struct {
	Platform struct {
		AWS map[string]skipped `json:"aws"`
	} `json:"platform"`
}

// skipped takes any value.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// unread warns of each key that machinePlatform lacks, be it misspelt or a feature that Berth does not carry over.
func (k *platformKeys) unread() []string {
	var read, warnings []string
	for field := range reflect.TypeFor[machinePlatform]().Fields() {
		read = append(read, field.Tag.Get("json"))
	}
	check := func(path string, keys map[string]skipped) {
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if !slices.Contains(read, key) {
				warnings = append(warnings, fmt.Sprintf("%s: Berth does not read the field %q, so it has no effect on the output", path, key))
			}
		}
	}
	check("platform.aws.defaultMachinePlatform", k.Platform.AWS.Defaults)
	check("controlPlane.platform.aws", k.ControlPlane.Platform.AWS)
	for i, pool := range k.Compute {
		check(fmt.Sprintf("compute[%d].platform.aws", i), pool.Platform.AWS)
	}
	return warnings
}
