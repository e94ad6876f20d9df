package contract

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

const eksCluster = "contract"

// world is an AWS with one network and one EKS cluster, as one test sees it.
type world struct {
	*testing.T
	ctx         context.Context
	config      aws.Config
	ec2         *ec2.Client
	autoscaling *autoscaling.Client
	eks         *eks.Client
	network     awsfake.Network
	image       string
	nodeRole    string
	addBucket   func(name string)
	// name is unique to the test.
	name string
	// cloud and region are nil on moto.
	cloud  *awsfake.Cloud
	region *awsfake.Region
}

func (w world) in(t *testing.T) *world {
	w.T, w.ctx, w.name = t, t.Context(), strings.ToLower(strings.ReplaceAll(t.Name()[strings.LastIndex(t.Name(), "/")+1:], "_", "-"))
	w.config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	w.ec2, w.autoscaling, w.eks = ec2.NewFromConfig(w.config), autoscaling.NewFromConfig(w.config), eks.NewFromConfig(w.config)
	return &w
}

func standIn(t *testing.T, options awsfake.Options) *world {
	cloud := awsfake.New(options)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	w := world{cloud: cloud, region: cloud.Default(), config: cloud.Config(), image: awsfake.DefaultImage}
	w.config.HTTPClient, w.config.BaseEndpoint = server.Client(), &server.URL
	w.network, w.nodeRole, w.addBucket = w.region.AddNetwork("net"), w.region.Account.AddRole("nodes", awsfake.Trust{}), w.region.Account.AddBucket
	w.region.AddEKSCluster(eksCluster, "1.33", w.network)
	return w.in(t)
}

func TestContractOnTheStandIn(t *testing.T) {
	for _, c := range contract {
		t.Run(c.name, func(t *testing.T) { c.run(standIn(t, awsfake.Options{})) })
	}
}

// ok takes the results of a call that must succeed. The panic names the line, and fails the test.
func ok[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

// code takes the results of a call, and gives its error code.
func code[T any](_ T, err error) string {
	if apiError, isAPIError := errors.AsType[smithy.APIError](err); isAPIError {
		return apiError.ErrorCode()
	}
	if err != nil {
		return "no reply"
	}
	return "accepted"
}

func equal[T any](w *world, what string, got, want T) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func each[In, Out any](items []In, read func(In) Out) (out []Out) {
	for _, item := range items {
		out = append(out, read(item))
	}
	return out
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func (w *world) templateData(userData string) *ec2types.RequestLaunchTemplateData {
	return &ec2types.RequestLaunchTemplateData{
		ImageId: &w.image, InstanceType: "m5.large", SecurityGroupIds: []string{w.network.SecurityGroups["node"]},
		UserData: new(base64.StdEncoding.EncodeToString([]byte(userData))),
	}
}

func (w *world) createTemplate() (id *string) {
	return ok(w.ec2.CreateLaunchTemplate(w.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &w.name, LaunchTemplateData: w.templateData("first"),
		TagSpecifications: []ec2types.TagSpecification{{ResourceType: "launch-template", Tags: []ec2types.Tag{{Key: &w.name, Value: new("owned")}}}},
	})).LaunchTemplate.LaunchTemplateId
}

func (w *world) addVersion(userData string) {
	ok(w.ec2.CreateLaunchTemplateVersion(w.ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: &w.name, LaunchTemplateData: w.templateData(userData)}))
}

func subnetList(subnets ...awsfake.Subnet) *string {
	return new(strings.Join(awsfake.SubnetIDs(subnets...), ","))
}

// groupInput also creates the template that it names.
func (w *world) groupInput() *autoscaling.CreateAutoScalingGroupInput {
	return &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &w.name, MinSize: new(int32(1)), MaxSize: new(int32(5)), DesiredCapacity: new(int32(3)),
		VPCZoneIdentifier: subnetList(w.network.Private...),
		LaunchTemplate:    &astypes.LaunchTemplateSpecification{LaunchTemplateId: w.createTemplate(), Version: new("$Latest")},
		Tags:              []astypes.Tag{{Key: &w.name, Value: new("owned"), PropagateAtLaunch: new(true)}},
	}
}

func (w *world) createGroup() { ok(w.autoscaling.CreateAutoScalingGroup(w.ctx, w.groupInput())) }

func (w *world) groups() []astypes.AutoScalingGroup {
	return ok(w.autoscaling.DescribeAutoScalingGroups(w.ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{w.name}})).AutoScalingGroups
}

func (w *world) group() astypes.AutoScalingGroup { return w.groups()[0] }

func (w *world) nodegroupInput() *eks.CreateNodegroupInput {
	return &eks.CreateNodegroupInput{
		ClusterName: new(eksCluster), NodegroupName: &w.name, NodeRole: &w.nodeRole, Subnets: awsfake.SubnetIDs(w.network.Private...),
		Labels: map[string]string{"tier": "web"}, Tags: map[string]string{"team": "a"},
	}
}
