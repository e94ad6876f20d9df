package eks_test

import (
	"errors"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/golang/mock/gomock"
	"github.com/google/go-cmp/cmp"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/eks"
	"github.com/cluster-api-berth/berth/test/request"
)

type spec = v1beta2.AWSManagedMachinePoolSpec

var (
	anything     = gomock.Any()
	errThrottled = errors.New("throttled")
	errNotFound  = &types.ResourceNotFoundException{}
	size         = eks.Size{Min: 0, Max: 5, Desired: 2}
	sizeInAWS    = &types.NodegroupScalingConfig{MinSize: n(0), MaxSize: n(5), DesiredSize: n(2)}
	started      = &types.Update{Id: new("u-1"), Status: "InProgress"}
)

func n(number int32) *int32 { return &number }

func newClient(t *testing.T) *MockClient { return NewMockClient(gomock.NewController(t)) }

func TestCreateSendsAndReadsBackEveryField(t *testing.T) {
	full := &spec{
		Labels: map[string]string{"tier": "web"}, UpdateConfig: &v1beta2.UpdateConfig{MaxUnavailablePercentage: 25}, NodeRepairConfig: &v1beta2.NodeRepairConfig{Enabled: true},
		Taints: []v1beta2.Taint{{Key: "c", Effect: "prefer-no-schedule"}, {Key: "b", Effect: "no-execute"}, {Key: "a", Value: "1", Effect: "no-schedule"}},
	}
	tests := []struct {
		name      string
		nodegroup eks.Nodegroup
		want      sdk.CreateNodegroupInput
	}{
		{
			"a template, and all else left to EKS",
			eks.Nodegroup{Fixed: eks.Fixed{TemplateID: "lt-1"}, Release: eks.Release{TemplateVersion: "3"}, Config: eks.ConfigFor(&spec{}, size)},
			sdk.CreateNodegroupInput{
				CapacityType: "ON_DEMAND", UpdateConfig: &types.NodegroupUpdateConfig{MaxUnavailable: n(1)},
				LaunchTemplate: &types.LaunchTemplateSpecification{Id: new("lt-1"), Version: new("3")},
			},
		},
		{
			"every other field",
			eks.Nodegroup{
				Fixed: eks.Fixed{
					AMIType: "AL2023_ARM_64_STANDARD", Spot: true, InstanceTypes: []string{"m7g.large"}, DiskSize: 50,
					RemoteAccess: &eks.RemoteAccess{KeyName: "ops", SourceGroups: []string{"sg-1"}},
				},
				Release: eks.Release{Version: "1.33", AMIVersion: "1.33.0-20250701"}, Config: eks.ConfigFor(full, size), Tags: map[string]string{"team": "a"},
			},
			sdk.CreateNodegroupInput{
				AmiType: "AL2023_ARM_64_STANDARD", CapacityType: "SPOT", InstanceTypes: []string{"m7g.large"}, DiskSize: n(50),
				RemoteAccess: &types.RemoteAccessConfig{Ec2SshKey: new("ops"), SourceSecurityGroups: []string{"sg-1"}},
				Version:      new("1.33"), ReleaseVersion: new("1.33.0-20250701"), Tags: map[string]string{"team": "a"}, Labels: map[string]string{"tier": "web"},
				UpdateConfig: &types.NodegroupUpdateConfig{MaxUnavailablePercentage: n(25)}, NodeRepairConfig: &types.NodeRepairConfig{Enabled: new(true)},
				Taints: []types.Taint{{Key: new("a"), Value: new("1"), Effect: "NO_SCHEDULE"}, {Key: new("b"), Effect: "NO_EXECUTE"}, {Key: new("c"), Effect: "PREFER_NO_SCHEDULE"}},
			},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want, in := &tt.nodegroup, &tt.want
			want.Cluster, want.Name, want.RoleARN, want.SubnetIDs = "prod", "web", "arn:role", []string{"subnet-a", "subnet-b"}
			in.ClusterName, in.NodegroupName, in.NodeRole, in.Subnets, in.ScalingConfig = new("prod"), new("web"), new("arn:role"), []string{"subnet-a", "subnet-b"}, sizeInAWS
			client := newClient(t)
			client.EXPECT().CreateNodegroup(anything, request.Is(in)).Return(&sdk.CreateNodegroupOutput{Nodegroup: &types.Nodegroup{
				ClusterName: in.ClusterName, NodegroupName: in.NodegroupName, NodeRole: in.NodeRole, Subnets: []string{"subnet-b", "subnet-a"},
				AmiType: in.AmiType, CapacityType: in.CapacityType, InstanceTypes: in.InstanceTypes, DiskSize: in.DiskSize, RemoteAccess: in.RemoteAccess,
				Version: in.Version, ReleaseVersion: in.ReleaseVersion, LaunchTemplate: in.LaunchTemplate, Tags: in.Tags, Labels: in.Labels, Taints: in.Taints,
				ScalingConfig: in.ScalingConfig, UpdateConfig: in.UpdateConfig, NodeRepairConfig: in.NodeRepairConfig,
				NodegroupArn: new("arn:web"), Status: "DEGRADED", Resources: &types.NodegroupResources{AutoScalingGroups: []types.AutoScalingGroup{{Name: new("eks-web")}}},
				Health: &types.NodegroupHealth{Issues: []types.Issue{{Code: "Ec2SubnetNotFound", Message: new("words")}}},
			}}, nil)
			got, err := eks.Create(t.Context(), client, want)
			want.ARN, want.Status, want.GroupNames, want.Issues = "arn:web", eks.Degraded, []string{"eks-web"}, []eks.Issue{{Code: "Ec2SubnetNotFound", Message: "words"}}
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("error %v, and %s", err, diff)
			}
		})
	}
}

func TestConfigureSendsOnlyWhatDiffers(t *testing.T) {
	type input = sdk.UpdateNodegroupConfigInput
	taint := func(value string, effect v1beta2.TaintEffect) spec {
		return spec{Taints: []v1beta2.Taint{{Key: "gpu", Value: value, Effect: effect}}}
	}
	taintInAWS := func(value string, effect types.TaintEffect) []types.Taint {
		return []types.Taint{{Key: new("gpu"), Value: &value, Effect: effect}}
	}
	tests := []struct {
		name       string
		have, spec spec
		resized    bool
		want       *input
	}{
		{name: "unchanged", have: taint("1", "no-schedule"), spec: taint("1", "no-schedule")},
		{name: "defaults spelt out", spec: spec{Labels: map[string]string{}, UpdateConfig: &v1beta2.UpdateConfig{MaxUnavailable: 1}, NodeRepairConfig: &v1beta2.NodeRepairConfig{}}},
		{name: "size", resized: true, want: &input{ScalingConfig: sizeInAWS}},
		{
			name: "labels", have: spec{Labels: map[string]string{"kept": "1", "changed": "1", "gone": "1"}}, spec: spec{Labels: map[string]string{"kept": "1", "changed": "2", "empty": ""}},
			want: &input{Labels: &types.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"changed": "2", "empty": ""}, RemoveLabels: []string{"gone"}}},
		},
		{
			name: "a taint's value", have: taint("1", "no-schedule"), spec: taint("2", "no-schedule"),
			want: &input{Taints: &types.UpdateTaintsPayload{AddOrUpdateTaints: taintInAWS("2", "NO_SCHEDULE")}},
		},
		{
			name: "a taint's effect", have: taint("1", "no-schedule"), spec: taint("1", "no-execute"),
			want: &input{Taints: &types.UpdateTaintsPayload{AddOrUpdateTaints: taintInAWS("1", "NO_EXECUTE"), RemoveTaints: taintInAWS("1", "NO_SCHEDULE")}},
		},
		{name: "the upgrade's bound", spec: spec{UpdateConfig: &v1beta2.UpdateConfig{MaxUnavailablePercentage: 25}}, want: &input{UpdateConfig: &types.NodegroupUpdateConfig{MaxUnavailablePercentage: n(25)}}},
		{name: "repair turned off", have: spec{NodeRepairConfig: &v1beta2.NodeRepairConfig{Enabled: true}}, want: &input{NodeRepairConfig: &types.NodeRepairConfig{Enabled: new(false)}}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			nodegroup := &eks.Nodegroup{Cluster: "prod", Name: "web", Config: eks.ConfigFor(&tt.have, size)}
			if tt.resized {
				nodegroup.Desired++
			}
			client := newClient(t)
			if tt.want != nil {
				tt.want.ClusterName, tt.want.NodegroupName = new("prod"), new("web")
				client.EXPECT().UpdateNodegroupConfig(anything, request.Is(tt.want)).Return(&sdk.UpdateNodegroupConfigOutput{Update: started}, nil)
			}
			if update, err := eks.Configure(t.Context(), client, nodegroup, eks.ConfigFor(&tt.spec, size), false); err != nil || update.Running != (tt.want != nil) {
				t.Errorf("got %+v and error %v", update, err)
			}
		})
	}
}

func TestUpgrade(t *testing.T) {
	for release, want := range map[eks.Release]*sdk.UpdateNodegroupVersionInput{
		{Version: "1.34"}:                         {Version: new("1.34")},
		{Version: "1.33", AMIVersion: "1.33.1-2"}: {Version: new("1.33"), ReleaseVersion: new("1.33.1-2")},
		{TemplateVersion: "4"}:                    {LaunchTemplate: &types.LaunchTemplateSpecification{Id: new("lt-1"), Version: new("4")}},
	} {
		want.ClusterName, want.NodegroupName = new("prod"), new("web")
		client := newClient(t)
		client.EXPECT().UpdateNodegroupVersion(anything, request.Is(want)).Return(&sdk.UpdateNodegroupVersionOutput{Update: started}, nil)
		if update, err := eks.Upgrade(t.Context(), client, &eks.Nodegroup{Cluster: "prod", Name: "web", Fixed: eks.Fixed{TemplateID: "lt-1"}}, release, false); err != nil || update.ID != "u-1" {
			t.Errorf("got %+v and error %v", update, err)
		}
	}
}

func TestReadUpdate(t *testing.T) {
	tests := []struct {
		described types.Update
		want      eks.Update
	}{
		{*started, eks.Update{ID: "u-1", Running: true}},
		{types.Update{Status: "Successful"}, eks.Update{}},
		{types.Update{Status: "Cancelled"}, eks.Update{Failed: true}},
		{
			types.Update{Status: "Failed", Errors: []types.ErrorDetail{{ErrorCode: "PodEvictionFailure", ErrorMessage: new("words")}}},
			eks.Update{Failed: true, Issues: []eks.Issue{{Code: "PodEvictionFailure", Message: "words"}}},
		},
	}
	for _, tt := range tests {
		client := newClient(t)
		client.EXPECT().DescribeUpdate(anything, request.Is(&sdk.DescribeUpdateInput{Name: new("prod"), NodegroupName: new("web"), UpdateId: new("u-1")})).
			Return(&sdk.DescribeUpdateOutput{Update: &tt.described}, nil)
		if got, err := eks.ReadUpdate(t.Context(), client, &eks.Nodegroup{Cluster: "prod", Name: "web"}, "u-1"); err != nil || !cmp.Equal(got, tt.want) {
			t.Errorf("got %+v and error %v, want %+v", got, err, tt.want)
		}
	}
}

func TestOnlyNotFoundMeansGone(t *testing.T) {
	for answer, want := range map[error]error{errNotFound: nil, errThrottled: errThrottled} {
		client, nodegroup := newClient(t), &eks.Nodegroup{Cluster: "prod", Name: "web"}
		client.EXPECT().DescribeNodegroup(anything, request.Is(&sdk.DescribeNodegroupInput{ClusterName: new("prod"), NodegroupName: new("web")})).Return(nil, answer)
		client.EXPECT().DeleteNodegroup(anything, request.Is(&sdk.DeleteNodegroupInput{ClusterName: new("prod"), NodegroupName: new("web")})).Return(nil, answer)
		client.EXPECT().DescribeUpdate(anything, anything).Return(nil, answer)
		found, readErr := eks.Read(t.Context(), client, "prod", "web")
		_, updateErr := eks.ReadUpdate(t.Context(), client, nodegroup, "u-1")
		deleteErr := eks.Delete(t.Context(), client, nodegroup)
		if found != nil || !errors.Is(readErr, want) || !errors.Is(updateErr, want) || !errors.Is(deleteErr, want) {
			t.Errorf("the answer %v gave %v and the errors %v, %v, %v", answer, found, readErr, updateErr, deleteErr)
		}
	}
}

func TestChangeTags(t *testing.T) {
	client, nodegroup := newClient(t), &eks.Nodegroup{ARN: "arn:web"}
	client.EXPECT().UntagResource(anything, request.Is(&sdk.UntagResourceInput{ResourceArn: new("arn:web"), TagKeys: []string{"old"}}))
	client.EXPECT().TagResource(anything, request.Is(&sdk.TagResourceInput{ResourceArn: new("arn:web"), Tags: map[string]string{"new": "1"}}))
	if err := errors.Join(
		eks.ChangeTags(t.Context(), client, nodegroup, map[string]string{"new": "1"}, []string{"old"}),
		eks.ChangeTags(t.Context(), client, nodegroup, nil, nil),
	); err != nil {
		t.Error(err)
	}
}
