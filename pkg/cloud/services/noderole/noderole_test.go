package noderole_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/golang/mock/gomock"
	"github.com/google/go-cmp/cmp"

	"github.com/cluster-api-berth/berth/pkg/cloud/services/noderole"
	"github.com/cluster-api-berth/berth/test/request"
)

var (
	anything     = gomock.Any()
	errThrottled = errors.New("throttled")
	errNotFound  = &types.NoSuchEntityException{}
	tags         = []types.Tag{{Key: new("team"), Value: new("a")}}
	full         = noderole.Role{Name: "nodes", ARN: "arn:aws-cn:iam::1:role/eks/nodes", Path: "/eks/", Boundary: "arn:boundary", Tags: map[string]string{"team": "a"}}
)

func newClient(t *testing.T) *MockIAM { return NewMockIAM(gomock.NewController(t)) }

func TestRead(t *testing.T) {
	tests := []struct {
		answer, wantErr error
		want            noderole.Role
	}{{want: full}, {answer: errNotFound, want: noderole.Role{Name: "nodes"}}, {answer: errThrottled, wantErr: errThrottled}}
	for _, tt := range tests {
		client := newClient(t)
		client.EXPECT().GetRole(anything, request.Is(&iam.GetRoleInput{RoleName: new("nodes")})).Return(&iam.GetRoleOutput{Role: &types.Role{
			Arn: &full.ARN, Path: &full.Path, Tags: tags, PermissionsBoundary: &types.AttachedPermissionsBoundary{PermissionsBoundaryArn: &full.Boundary},
		}}, tt.answer)
		if got, err := noderole.Read(t.Context(), client, "nodes"); !cmp.Equal(got, tt.want) || !errors.Is(err, tt.wantErr) {
			t.Errorf("%v gave %+v and error %v", tt.answer, got, err)
		}
	}
}

func TestCreateTrustsEC2Alone(t *testing.T) {
	for role, want := range map[*noderole.Role]*iam.CreateRoleInput{
		{Name: "nodes"}: {},
		&full:           {Path: new("/eks/"), PermissionsBoundary: new("arn:boundary"), Tags: tags},
	} {
		want.RoleName = new("nodes")
		want.AssumeRolePolicyDocument = new(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`)
		client := newClient(t)
		client.EXPECT().CreateRole(anything, request.Is(want))
		if err := noderole.Create(t.Context(), client, *role); err != nil {
			t.Error(err)
		}
	}
}

func TestNodePoliciesAreInTheRolesPartition(t *testing.T) {
	const prefix = "arn:aws-cn:iam::aws:policy/"
	want := []string{prefix + "AmazonEC2ContainerRegistryReadOnly", prefix + "AmazonEKSWorkerNodePolicy", prefix + "AmazonEKS_CNI_Policy"}
	if got, err := full.NodePolicies(); !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v and error %v", got, err)
	}
}

func expectDetach(client *MockIAM, policy string) *gomock.Call {
	return client.EXPECT().DetachRolePolicy(anything, request.Is(&iam.DetachRolePolicyInput{RoleName: new("nodes"), PolicyArn: &policy}))
}

func TestSetPolicies(t *testing.T) {
	tests := []struct {
		name                 string
		want                 []string
		attach, detach       bool
		attachErr, detachErr error
	}{
		{name: "unchanged", want: []string{"old", "kept"}},
		{name: "one for another", want: []string{"kept", "new"}, attach: true, detach: true},
		{name: "detached already", want: []string{"kept"}, detach: true, detachErr: errNotFound},
		{name: "the old one stays until the new one holds", want: []string{"kept", "new"}, attach: true, attachErr: errNotFound},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			client := newClient(t)
			if tt.attach {
				client.EXPECT().AttachRolePolicy(anything, request.Is(&iam.AttachRolePolicyInput{RoleName: new("nodes"), PolicyArn: new("new")})).Return(nil, tt.attachErr)
			}
			if tt.detach {
				expectDetach(client, "old").Return(nil, tt.detachErr)
			}
			if err := noderole.SetPolicies(t.Context(), client, "nodes", []string{"kept", "old"}, tt.want); !errors.Is(err, tt.attachErr) {
				t.Errorf("got error %v", err)
			}
		})
	}
}

func TestDeleteNeedsEveryPageOfPolicies(t *testing.T) {
	for secondPageErr, want := range map[error]error{nil: nil, errNotFound: nil, errThrottled: errThrottled} {
		client := newClient(t)
		client.EXPECT().ListAttachedRolePolicies(anything, anything, anything).
			Return(&iam.ListAttachedRolePoliciesOutput{AttachedPolicies: []types.AttachedPolicy{{PolicyArn: new("b")}}, IsTruncated: true, Marker: new("2")}, nil)
		client.EXPECT().ListAttachedRolePolicies(anything, anything, anything).
			Return(&iam.ListAttachedRolePoliciesOutput{AttachedPolicies: []types.AttachedPolicy{{PolicyArn: new("a")}}}, secondPageErr)
		if secondPageErr == nil {
			client.EXPECT().DeleteRole(anything, request.Is(&iam.DeleteRoleInput{RoleName: new("nodes")})).After(expectDetach(client, "a")).After(expectDetach(client, "b"))
		}
		if err := noderole.Delete(t.Context(), client, "nodes"); !errors.Is(err, want) {
			t.Errorf("%v gave error %v", secondPageErr, err)
		}
	}
}
