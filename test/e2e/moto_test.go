//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/test/awsfake"
	"github.com/cluster-api-berth/berth/test/moto"
	"github.com/cluster-api-berth/berth/test/stack"
)

func TestPoolsOnMoto(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := must(moto.Start(ctx, t.TempDir()))(t)
	t.Cleanup(server.Stop)
	network := must(server.AddNetwork(ctx, "net"))(t)
	s := startStack(t, stack.Options{})
	untilTheEnd(t, must(s.RunClusterAPI(ctx, ""))(t))
	startManager(t, s, stack.Manager{Command: s.Berth("--poll-interval=1s"), Env: awsfake.Environ(server.URL)})

	t.Run("a group is placed, runs, grows, moves and goes", func(t *testing.T) {
		cluster := must(s.CreateCluster(ctx, stack.ClusterOptions{Network: &network}))(t)
		pool := stack.NewPool("workers")
		pool.Spec.AWSLaunchTemplate.AMI.ID = must(server.Image(ctx))(t)
		pool.Spec.AvailabilityZones, pool.Spec.AvailabilityZoneSubnetType = []string{"us-east-1a", "us-east-1c"}, v1beta2.SubnetTypePublic
		machinePool := must(cluster.CreatePool(ctx, stack.Pool{Infrastructure: pool, Replicas: 2, Unowned: true}))(t)
		kubelet := &stack.Kubelet{Client: s.Client, Instances: func() []*awsfake.Instance { return must(server.Instances(ctx))(t) }}
		join := func(count int) {
			eventually(t, "instances", func() error { return differ(len(kubelet.Instances()), count) })
			check(t, kubelet.Sync(ctx))
			running(t, s, cluster.Namespace, 1)
		}
		groups := func() *autoscaling.DescribeAutoScalingGroupsOutput {
			return must(autoscaling.NewFromConfig(server.Config).DescribeAutoScalingGroups(ctx, nil))(t)
		}
		subnets := func() []string { return strings.Split(*groups().AutoScalingGroups[0].VPCZoneIdentifier, ",") }
		join(2)
		check(t, sameSubnets(subnets(), network.Public[0], network.Public[2]))

		check(t, s.Client.Patch(ctx, machinePool, stack.MergePatch(`{"spec": {"replicas": 3}}`)))
		join(3)

		check(t, s.Client.Patch(ctx, pool, stack.MergePatch(`{"spec": {"availabilityZones": ["us-east-1b"], "availabilityZoneSubnetType": "private"}}`)))
		eventually(t, "the new subnet", func() error { return sameSubnets(subnets(), network.Private[1]) })

		must(s.Kubectl(ctx, "delete", "machinepool", "workers", "-n", cluster.Namespace, "--timeout=2m"))(t)
		templates := must(ec2.NewFromConfig(server.Config).DescribeLaunchTemplates(ctx, nil))(t).LaunchTemplates
		check(t, errors.Join(differ(len(groups().AutoScalingGroups), 0), differ(len(templates), 0)))
	})

	// moto gives a nodegroup no instances, so this pool cannot reach Running.
	t.Run("a nodegroup is placed and goes", func(t *testing.T) {
		cluster := must(s.CreateCluster(ctx, stack.ClusterOptions{Network: &network, EKS: true}))(t)
		must(server.AddEKSCluster(ctx, cluster.EKSName, network))(t)
		pool := stack.NewManagedPool("managed")
		pool.Spec.AvailabilityZones, pool.Spec.AvailabilityZoneSubnetType = []string{"us-east-1a", "us-east-1b"}, v1beta2.SubnetTypePrivate
		must(cluster.CreatePool(ctx, stack.Pool{Infrastructure: pool, Replicas: 2, Unowned: true}))(t)
		client := eks.NewFromConfig(server.Config)
		names := func() []string {
			return must(client.ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: &cluster.EKSName}))(t).Nodegroups
		}
		eventually(t, "the nodegroup", func() error { return differ(len(names()), 1) })
		nodegroup := must(client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster.EKSName, NodegroupName: &names()[0]}))(t).Nodegroup
		check(t, errors.Join(sameSubnets(nodegroup.Subnets, network.Private[:2]...), differ(*nodegroup.ScalingConfig.DesiredSize, 2)))

		must(s.Kubectl(ctx, "delete", "machinepool", "managed", "-n", cluster.Namespace, "--timeout=2m"))(t)
		check(t, differ(len(names()), 0))
	})
}
