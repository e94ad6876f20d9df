//go:build e2e

package contract

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cluster-api-berth/berth/test/moto"
)

func TestContractOnMoto(t *testing.T) {
	ctx := t.Context()
	server := ok(moto.Start(ctx, t.TempDir()))
	defer server.Stop()
	w := world{config: server.Config, network: ok(server.AddNetwork(ctx, "net")), image: ok(server.Image(ctx))}
	w.nodeRole = ok(server.AddEKSCluster(ctx, eksCluster, w.network))
	w.addBucket = func(name string) {
		ok(s3.NewFromConfig(w.config).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name}))
	}
	for _, c := range contract {
		if c.motoDiffers == "" {
			t.Run(c.name, func(t *testing.T) { c.run(w.in(t)) })
		}
	}
}
