package awsclient

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func TestAThrottleSlowsOneServiceOfOneAccount(t *testing.T) {
	const region = awsfake.DefaultRegion
	cloud, limits := awsfake.New(awsfake.Options{}), &Limits{}
	role := func(account, name string) Identity {
		return Identity{Roles: []Role{{ARN: cloud.Account(account).AddRole(name, awsfake.Trust{})}}}
	}
	call := func(ctx context.Context, identity Identity) error {
		config := cloud.Config()
		config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
		config.APIOptions = append(config.APIOptions, limits.Pace(identity, region))
		return errorOf(New(config, identity, region).EC2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{}))
	}
	first, sameAccount, otherAccount := role("222222222222", "a"), role("222222222222", "b"), role("333333333333", "a")
	cloud.SetHook(func(call awsfake.Call) awsfake.Fault {
		return map[string]awsfake.Fault{"DescribeSubnets": awsfake.Throttle}[call.Action]
	})
	if err := call(t.Context(), first); !isThrottle(err) {
		t.Fatalf("got %v", err)
	}
	cloud.SetHook(nil)

	throttled := func(identity Identity, region, service string) bool {
		return limits.Throttled(identity, region, service, time.Hour)
	}
	if !throttled(sameAccount, region, ec2.ServiceID) {
		t.Error("another role of the account has a limit of its own")
	}
	if throttled(otherAccount, region, ec2.ServiceID) || throttled(first, "eu-west-1", ec2.ServiceID) || throttled(first, region, autoscaling.ServiceID) {
		t.Error("the limit reaches another account, region or service")
	}
	// The limit is now a call or two a second.
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	var err error
	for range 20 {
		err = call(ctx, sameAccount)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("20 calls did not wait: %v", err)
	}
}
