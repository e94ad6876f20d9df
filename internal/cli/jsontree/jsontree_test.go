package jsontree_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	kjson "sigs.k8s.io/json"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/jsontree"
)

const pool = `{"kind":"AWSMachinePool","metadata":{"annotations":{"a\"\\":"é\n{[,:","b":null},"creationTimestamp":"2026-01-02T03:04:05Z","labels":{},"name":"a"},` +
	`"spec":{"MinSize":7,"awsLaunchTemplate":{"rootVolume":{"encrypted":false,"size":20}},"defaultCoolDown":"5m","disruption":{"maxSurge":"10%","maxUnavailable":1},` +
	`"maxSize":3,"providerIDList":[],"refreshPreferences":null,"subnets":[{"id":"b"},{"filters":[{"name":"c","values":["d"]}]}],"unknown":[1.5]},` +
	`"status":{"capacity":{"cpu":2,"memory":"8Gi"}}}`

func parse(t *testing.T, text string) (tree any) {
	if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestAllThreeAgreeWithTheLibrary(t *testing.T) {
	if diff := cmp.Diff(pool, string(jsontree.Append(nil, parse(t, pool)))); diff != "" {
		t.Errorf("Append:\n%s", diff)
	}
	many := []byte("[" + strings.Repeat(pool+",", 100) + "1]")
	var indented bytes.Buffer
	var got, want infrav1.AWSMachinePool
	if err := errors.Join(json.Indent(&indented, many, "", "  "), kjson.UnmarshalCaseSensitivePreserveInts([]byte(pool), &want), jsontree.Decode(parse(t, pool), &got)); err != nil {
		t.Fatal(err)
	}
	var written bytes.Buffer
	_, err := jsontree.Indenter{Out: &written}.Write(many)
	if diff := cmp.Diff(indented.String(), written.String()); diff != "" || err != nil {
		t.Errorf("Indenter: %v\n%s", err, diff)
	}
	if !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("Decode gave %+v, want %+v", got, want)
	}
}

func TestAMismatchNamesItsField(t *testing.T) {
	for text, want := range map[string]string{
		`{"spec":{"maxSize":"3","minSize":"1"}}`: "spec.maxSize", `{"spec":{"maxSize":99999999999}}`: "spec.maxSize",
		`{"spec":{"subnets":[{"id":1}]}}`: "spec.subnets.id", `{"metadata":{"labels":{"a":true}}}`: "metadata.labels.a", `{"spec":[]}`: "spec",
	} {
		err := jsontree.Decode(parse(t, text), &infrav1.AWSMachinePool{})
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); !ok || mismatch.Field != want {
			t.Errorf("%s: got %v, want a mismatch at %s", text, err, want)
		}
	}
}
