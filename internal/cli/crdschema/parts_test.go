package crdschema_test

import (
	"strings"
	"testing"

	kjson "sigs.k8s.io/json"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/crdschema"
)

func TestAValidPoolDoesNotVouchForAnInvalidOne(t *testing.T) {
	schema, err := crdschema.For(infrav1.AWSMachinePoolKind)
	if err != nil {
		t.Fatal(err)
	}
	const valid = `{"spec": {"awsLaunchTemplate": {"rootVolume": {"size": 20}}, "minSize": 1, "maxSize": 3, "subnets": [{"id": "a"}], "placement": {"minZones": 1, "maxZones": 2}}}`
	problems := func(text string) int {
		var object map[string]any
		if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		schema.Normalize(object)
		return len(schema.Validate(t.Context(), object))
	}
	for old, wrong := range map[string]string{
		`"size": 20`: `"size": 2`, `"minSize": 1`: `"minSize": 4`, `"minZones": 1`: `"minZones": 3`, `"maxSize": 3`: `"maxSize": "3"`,
		`{"id": "a"}`: `{"id": "a", "filters": [{"name": "b", "values": ["c"]}]}`, `"awsLaunchTemplate": {"rootVolume": {"size": 20}},`: "",
	} {
		for range 2 {
			if problems(valid) > 0 || problems(strings.Replace(valid, old, wrong, 1)) == 0 {
				t.Errorf("%q in place of %q passes, or the valid pool fails", wrong, old)
			}
		}
	}
}
