package awsclient

import (
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func TestEachAttemptIsCounted(t *testing.T) {
	ctx := t.Context()
	subnets := func(c *Clients) error { return errorOf(c.EC2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})) }
	groups := func(c *Clients) error {
		return errorOf(c.AutoScaling.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{}))
	}
	presign := func(c *Clients) error {
		return errorOf(c.Presigner.PresignGetObject(ctx, &s3.GetObjectInput{Bucket: new("boot"), Key: new("key")}))
	}
	tests := []struct {
		name, service, action string
		call                  func(*Clients) error
		faults                []awsfake.Fault
		calls, throttles      float64
	}{
		{"a plain call", "EC2", "DescribeSubnets", subnets, nil, 1, 0},
		{"EC2's throttle", "EC2", "DescribeSubnets", subnets, []awsfake.Fault{awsfake.Throttle, awsfake.Throttle}, 3, 2},
		{"Auto Scaling's throttle", "Auto Scaling", "DescribeAutoScalingGroups", groups, []awsfake.Fault{awsfake.Throttle}, 2, 1},
		{"another failure", "EC2", "DescribeSubnets", subnets, []awsfake.Fault{awsfake.ServerError}, 2, 0},
		{"presigning sends nothing", "S3", "GetObject", presign, nil, 0, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			calls.Reset()
			throttles.Reset()
			cloud := awsfake.New(awsfake.Options{})
			cloud.SetHook(func(awsfake.Call) (fault awsfake.Fault) {
				if len(tt.faults) > 0 {
					fault, tt.faults = tt.faults[0], tt.faults[1:]
				}
				return fault
			})
			config := cloud.Config()
			config.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) }
			if err := tt.call(New(config, Identity{}, awsfake.DefaultRegion)); err != nil {
				t.Fatal(err)
			}
			sent, throttled := testutil.ToFloat64(calls.WithLabelValues(tt.service, tt.action)), testutil.ToFloat64(throttles.WithLabelValues(tt.service, tt.action))
			if sent != tt.calls || throttled != tt.throttles {
				t.Errorf("counted %v calls and %v throttles", sent, throttled)
			}
		})
	}
}

func TestRolesAreAssumedInTurnAndOnce(t *testing.T) {
	const first, second, third = "222222222222", "333333333333", "444444444444"
	cloud := awsfake.New(awsfake.Options{})
	cloud.Account(first).AddAccessKey("AKIAFIRST")
	clients := New(cloud.Config(), Identity{Key: &AccessKey{ID: "AKIAFIRST", Secret: awsfake.SecretKey}, Roles: []Role{
		{ARN: cloud.Account(second).AddRole("hop", awsfake.Trust{Account: first})},
		{ARN: cloud.Account(third).AddRole("end", awsfake.Trust{Account: second, ExternalID: "word"}), ExternalID: "word"},
	}}, "eu-west-1")
	for range 2 {
		if _, err := clients.STS.GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{}); err != nil {
			t.Fatal(err)
		}
	}
	var callers []string
	for _, call := range cloud.Calls() {
		callers = append(callers, call.Account)
	}
	if !slices.Equal(callers, []string{first, second, third, third}) {
		t.Errorf("the calls %v came from %v", cloud.Calls().Actions(), callers)
	}
}

func errorOf[Output any](_ Output, err error) error { return err }

func TestClientsShareTheirConnections(t *testing.T) {
	var opened atomic.Int32
	cloud := awsfake.New(awsfake.Options{})
	server := httptest.NewUnstartedServer(cloud)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	config := cloud.Config()
	config.BaseEndpoint, config.HTTPClient = &server.URL, nil
	config = SharingConnections(config, 4)
	const clients = 20
	for range clients {
		if _, err := New(config, Identity{}, awsfake.DefaultRegion).EC2.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{}); err != nil {
			t.Fatal(err)
		}
	}
	// A call may begin just before the last one's connection is idle.
	if got := opened.Load(); got > clients/2 {
		t.Errorf("%d clients opened %d connections", clients, got)
	}
}
