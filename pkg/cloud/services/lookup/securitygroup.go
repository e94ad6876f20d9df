package lookup

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// SecurityGroupIDs returns the sorted ids of a VPC's groups that match all filters.
func SecurityGroupIDs(ctx context.Context, client EC2, vpcID string, filters []v1beta2.Filter) ([]string, error) {
	input := &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("vpc-id", vpcID)}}
	for _, wanted := range filters {
		input.Filters = append(input.Filters, filter(wanted.Name, wanted.Values...))
	}
	var ids []string
	for pages := ec2.NewDescribeSecurityGroupsPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, group := range page.SecurityGroups {
			ids = append(ids, aws.ToString(group.GroupId))
		}
	}
	slices.Sort(ids)
	return ids, nil
}
