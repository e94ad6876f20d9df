package awsfake

import (
	"context"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// SkipReplyFormats is an API option that hands replies to the SDK as values. Writing and parsing XML is half
// of a simulation's time. Requests are still encoded, signed and retried.
func (c *Cloud) SkipReplyFormats(stack *middleware.Stack) error {
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("SkipReplyFormats", func(
		_ context.Context, input middleware.FinalizeInput, _ middleware.FinalizeHandler,
	) (output middleware.FinalizeOutput, _ middleware.Metadata, err error) {
		request := input.Request.(*smithyhttp.Request).Build(context.Background())
		call, operation, refusal := decode(request)
		refusal, lost := c.answer(call, request.Header, operation, refusal, func(result smithy.Serializable) { output.Result = clone(result) })
		switch {
		case lost:
			return middleware.FinalizeOutput{}, middleware.Metadata{}, errLostReply
		case refusal != nil:
			err = apiError{&smithy.GenericAPIError{Code: refusal.Code, Message: refusal.Message}, refusal.Status}
		}
		return output, middleware.Metadata{}, err
	}), middleware.After)
}

type apiError struct {
	smithy.APIError
	status int
}

func (e apiError) HTTPStatusCode() int { return e.status }
