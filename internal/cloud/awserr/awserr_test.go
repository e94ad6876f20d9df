package awserr_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/cluster-api-berth/berth/internal/cloud/awserr"
)

func TestWordsDropTheRequestID(t *testing.T) {
	failed := func(cause error) error {
		return fmt.Errorf("tagging: %w", &smithy.OperationError{ServiceID: "EC2", OperationName: "CreateTags", Err: cause})
	}
	tests := []struct {
		err       error
		want      string
		throttled bool
	}{
		{failed(fmt.Errorf("RequestID: 42, %w", &smithy.GenericAPIError{Code: "Throttling", Message: "Slow down"})), "tagging: CreateTags: Throttling: Slow down", true},
		{failed(&smithy.GenericAPIError{Code: "AccessDenied", Message: "No"}), "tagging: CreateTags: AccessDenied: No", false},
		{failed(errors.New("no route")), "tagging: operation error EC2: CreateTags, no route", false},
		{errors.New("Throttling"), "Throttling", false},
	}
	for _, tt := range tests {
		if got, is := awserr.Words(tt.err), awserr.Is(tt.err, "Other", "Throttling"); got != tt.want || is != tt.throttled {
			t.Errorf("got %q and %v, want %q and %v", got, is, tt.want, tt.throttled)
		}
	}
}
