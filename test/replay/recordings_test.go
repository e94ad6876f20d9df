package replay

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

// object is a part of a reply, as boto3 parsed it. The tests work out what they expect from this, not from the SDK's types.
type object map[string]any

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) number(key string) int {
	number, _ := o[key].(float64)
	return int(number)
}

func (o object) child(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

// list takes a single object for a list of one.
func (o object) list(key string) (items []object) {
	if child := o.child(key); child != nil {
		return []object{child}
	}
	list, _ := o[key].([]any)
	for _, item := range list {
		if fields, isObject := item.(map[string]any); isObject {
			items = append(items, fields)
		}
	}
	return items
}

func (o object) tags() map[string]string {
	tags := map[string]string{}
	for _, tag := range o.list("Tags") {
		tags[tag.text("Key")] = tag.text("Value")
	}
	return tags
}

type recording struct {
	path   string
	Status int `json:"status_code"`
	Data   object
}

func (r recording) failed() bool { return r.Status >= 300 }

// recordings returns all replies to an operation such as ec2.DescribeSubnets.
func recordings(t *testing.T, operation string) (all []recording) {
	dir := os.Getenv("BERTH_RECORDINGS")
	if dir == "" {
		t.Skip("BERTH_RECORDINGS is not set")
	}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*", operation+"_*.json"))) {
		r := recording{path: path}
		if err := json.Unmarshal(must(os.ReadFile(path)), &r); err != nil {
			t.Fatal(path, err)
		}
		withTimes(map[string]any(r.Data))
		// The next page is another recording.
		delete(r.Data, "NextToken")
		all = append(all, r)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no recording of %s", dir, operation)
	}
	return all
}

// withTimes replaces the objects in which times were recorded.
func withTimes(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = withTimes(v[i])
		}
	case map[string]any:
		if o := object(v); o.text("__class__") == "datetime" {
			return time.Date(o.number("year"), time.Month(o.number("month")), o.number("day"), o.number("hour"), o.number("minute"), o.number("second"), 0, time.UTC)
		}
		for key := range v {
			v[key] = withTimes(v[key])
		}
	}
	return value
}

// answering configures a client that gets the recording for any call, and sends nothing.
func answering[Output any](r recording) aws.Config {
	config := awsfake.New(awsfake.Options{}).Config()
	config.APIOptions = append(config.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Replay", func(
			context.Context, middleware.InitializeInput, middleware.InitializeHandler,
		) (middleware.InitializeOutput, middleware.Metadata, error) {
			output := new(Output)
			err := json.Unmarshal(must(json.Marshal(r.Data)), output)
			if refusal := r.Data.child("Error"); r.failed() {
				err = &smithy.GenericAPIError{Code: refusal.text("Code"), Message: refusal.text("Message")}
			}
			return middleware.InitializeOutput{Result: output}, middleware.Metadata{}, err
		}), middleware.Before)
	})
	return config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, r recording, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("%s: %s (-recorded +got):\n%s", r.path, what, diff)
	}
}
