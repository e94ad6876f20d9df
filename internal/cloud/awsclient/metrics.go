package awsclient

import (
	"context"

	"github.com/aws/smithy-go/middleware"
	"github.com/prometheus/client_golang/prometheus"
)

var (
	calls = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "berth_aws_calls_total", Help: "Requests sent to AWS, retries included.",
	}, []string{"service", "action"})
	throttles = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "berth_aws_throttles_total", Help: "Requests that AWS throttled.",
	}, []string{"service", "action"})
)

// Metrics returns the counters of all clients' requests.
func Metrics() []prometheus.Collector { return []prometheus.Collector{calls, throttles} }

// countCalls sits below the retryer, where each attempt passes.
func countCalls(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("CountCalls", func(
		ctx context.Context, input middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		output, metadata, err := next.HandleDeserialize(ctx, input)
		service, action := middleware.GetServiceID(ctx), middleware.GetOperationName(ctx)
		calls.WithLabelValues(service, action).Inc()
		if isThrottle(err) {
			throttles.WithLabelValues(service, action).Inc()
		}
		return output, metadata, err
	}), middleware.Before)
}
