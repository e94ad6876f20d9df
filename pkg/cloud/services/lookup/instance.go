package lookup

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Instance is an EC2 instance.
type Instance struct {
	SubnetID string
	// Group is the name of its Auto Scaling group, if it has one.
	Group string
	// Terminated is true from the time that it starts to shut down.
	Terminated bool
	Launched   time.Time
	Type       string
	// Spot and CapacityBlock are false for an On-Demand instance.
	Spot, CapacityBlock bool
}

// Instances reads instances by id, and leaves out those that EC2 does not know.
func Instances(ctx context.Context, client EC2, ids []string) (map[string]Instance, error) {
	const filterValues = 200
	instances := make(map[string]Instance, len(ids))
	for batch := range slices.Chunk(ids, filterValues) {
		input := &ec2.DescribeInstancesInput{Filters: []types.Filter{filter("instance-id", batch...)}}
		for pages := ec2.NewDescribeInstancesPaginator(client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, reservation := range page.Reservations {
				for i := range reservation.Instances {
					instances[aws.ToString(reservation.Instances[i].InstanceId)] = instanceOf(&reservation.Instances[i])
				}
			}
		}
	}
	return instances, nil
}

func instanceOf(described *types.Instance) Instance {
	instance := Instance{
		SubnetID: aws.ToString(described.SubnetId), Launched: aws.ToTime(described.LaunchTime),
		Type: string(described.InstanceType), Spot: described.InstanceLifecycle == types.InstanceLifecycleTypeSpot,
		CapacityBlock: described.InstanceLifecycle == types.InstanceLifecycleTypeCapacityBlock,
	}
	if state := described.State; state != nil {
		instance.Terminated = state.Name == types.InstanceStateNameShuttingDown || state.Name == types.InstanceStateNameTerminated
	}
	for _, tag := range described.Tags {
		if aws.ToString(tag.Key) == "aws:autoscaling:groupName" {
			instance.Group = aws.ToString(tag.Value)
		}
	}
	return instance
}
