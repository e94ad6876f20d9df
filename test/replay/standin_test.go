package replay

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func errorOf[T any](_ T, err error) error { return err }

// The recordings lack the requests, so each is made again from the name in the message.
func TestTheStandInsErrors(t *testing.T) {
	ctx, cloud := t.Context(), awsfake.New(awsfake.Options{})
	cloud.Default().AddEKSCluster("cluster", "1.33", cloud.Default().AddNetwork("net"))
	client := ec2.NewFromConfig(cloud.Config())
	missing := regexp.MustCompile(`(?:'|ID lt|name:? )([\w-]+)`)
	for operation, ask := range map[string]func(name string) error{
		"ec2.DescribeSubnets": func(id string) error {
			return errorOf(client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{id}}))
		},
		"ec2.DescribeSecurityGroups": func(id string) error {
			return errorOf(client.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}}))
		},
		"ec2.DescribeLaunchTemplateVersions": func(id string) error {
			return errorOf(client.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: new("lt" + id)}))
		},
		"eks.DescribeNodegroup": func(name string) error {
			return errorOf(eks.NewFromConfig(cloud.Config()).DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: new("cluster"), NodegroupName: &name}))
		},
		"iam.GetRole": func(name string) error {
			return errorOf(iam.NewFromConfig(cloud.Config()).GetRole(ctx, &iam.GetRoleInput{RoleName: &name}))
		},
	} {
		refusals := slices.DeleteFunc(recordings(t, operation), func(r recording) bool { return !r.failed() })
		for _, r := range refusals {
			want := r.Data.child("Error")
			err := ask(missing.FindStringSubmatch(want.text("Message"))[1])
			got, _ := errors.AsType[smithy.APIError](err)
			response, _ := errors.AsType[*smithyhttp.ResponseError](err)
			equal(t, r, "the error", line(response.HTTPStatusCode(), got.ErrorCode(), got.ErrorMessage()), line(r.Status, want["Code"], want["Message"]))
		}
		t.Logf("%d errors of %s", len(refusals), operation)
	}
}

// A field that AWS always fills, and the stand-in leaves out, could hide a false difference that makes Berth write for ever.
func TestTheStandInHasWhatAWSAlwaysSends(t *testing.T) {
	ctx, cloud := t.Context(), awsfake.New(awsfake.Options{})
	region, config := cloud.Default(), cloud.Config()
	network, name := region.AddNetwork("net"), new("name")
	region.AddEKSCluster(*name, "1.33", network)
	client, scaling, subnets := ec2.NewFromConfig(config), autoscaling.NewFromConfig(config), awsfake.SubnetIDs(network.Private...)
	must(client.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{LaunchTemplateName: name, LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
		ImageId: new(awsfake.DefaultImage), InstanceType: "m5.large",
	}}))
	must(scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: name, MinSize: new(int32(1)), MaxSize: new(int32(1)), VPCZoneIdentifier: &subnets[0], LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: name},
	}))
	role := must(iam.NewFromConfig(config).CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new("{}")})).Role
	must(eks.NewFromConfig(config).CreateNodegroup(ctx, &eks.CreateNodegroupInput{ClusterName: name, NodegroupName: name, NodeRole: role.Arn, Subnets: subnets}))

	for _, c := range []struct {
		operation, key string
		item           any
	}{
		{"ec2.DescribeSubnets", "Subnets", must(client.DescribeSubnets(ctx, nil)).Subnets[0]},
		{"ec2.DescribeRouteTables", "RouteTables", must(client.DescribeRouteTables(ctx, nil)).RouteTables[0]},
		{"ec2.DescribeLaunchTemplateVersions", "LaunchTemplateVersions", must(client.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: name})).LaunchTemplateVersions[0]},
		{"autoscaling.DescribeAutoScalingGroups", "AutoScalingGroups", must(scaling.DescribeAutoScalingGroups(ctx, nil)).AutoScalingGroups[0]},
		{"eks.DescribeNodegroup", "nodegroup", region.Nodegroup(*name, *name)},
		{"iam.GetRole", "Role", role},
	} {
		var have object
		must(0, json.Unmarshal(must(json.Marshal(c.item)), &have))
		var recorded []object
		for _, r := range recordings(t, c.operation) {
			recorded = append(recorded, r.Data.list(c.key)...)
		}
		for _, field := range slices.Sorted(maps.Keys(recorded[0])) {
			lacks := func(o object) bool { return isEmpty(o[field]) }
			// Tags are the caller's.
			if field != "tags" && !slices.ContainsFunc(recorded, lacks) && isEmpty(have[strings.ToUpper(field[:1])+field[1:]]) {
				t.Errorf("%s: the stand-in leaves out %s, such as %v", c.operation, field, recorded[0][field])
			}
		}
	}
}

func isEmpty(value any) bool {
	return slices.Contains([]string{"null", `""`, "[]", "{}"}, string(must(json.Marshal(value))))
}
