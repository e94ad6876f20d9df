//go:build e2e

package contract

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cluster-api-berth/berth/test/moto"
)

func TestContractOnMoto(t *testing.T) {
	ctx := t.Context()
	server := ok(moto.Start(ctx, t.TempDir()))
	defer server.Stop()
	target := Target{
		Config: server.Config, Run: "run", Network: ok(server.AddNetwork(ctx, "net")), Image: ok(server.Image(ctx)),
		EKSCluster: eksCluster, Bucket: "bucket", Pause: func(context.Context) {},
	}
	target.NodeRole = ok(server.AddEKSCluster(ctx, eksCluster, target.Network))
	ok(s3.NewFromConfig(server.Config).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &target.Bucket}))
	for _, c := range Cases {
		if c.MotoDiffers == "" {
			t.Run(c.Name, func(t *testing.T) { runCase(t, c, target) })
		}
	}
}
