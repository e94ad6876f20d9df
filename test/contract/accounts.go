package contract

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

func (w *world) roleName() string { return w.target.Run + "-role" }

// roles makes one that only EC2 could assume, and no instance profile holds.
func roles(w *world) {
	const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	w.name = w.roleName()
	client := iam.NewFromConfig(w.config)
	create := &iam.CreateRoleInput{RoleName: &w.name, Path: new("/pools/"), AssumeRolePolicyDocument: new(trust)}
	role := ok(arn.Parse(*ok(client.CreateRole(w.ctx, create)).Role.Arn))
	equal(w, "the ARN's end", role.Resource, "role/pools/"+w.name)
	document := *ok(client.GetRole(w.ctx, &iam.GetRoleInput{RoleName: &w.name})).Role.AssumeRolePolicyDocument
	equal(w, "the trust policy, once decoded", json.Valid([]byte(ok(url.PathUnescape(document)))), true)
	equal(w, "a name in use", code(client.CreateRole(w.ctx, create)), "EntityAlreadyExists")

	policy := new("arn:" + role.Partition + ":iam::aws:policy/AmazonEKSWorkerNodePolicy")
	ok(client.AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: &w.name, PolicyArn: policy}))
	equal(w, "the policy", ok(client.ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: &w.name})).AttachedPolicies[0].PolicyArn, policy)
	equal(w, "deleting with a policy", code(client.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: &w.name})), "DeleteConflict")
	ok(client.DetachRolePolicy(w.ctx, &iam.DetachRolePolicyInput{RoleName: &w.name, PolicyArn: policy}))
	ok(client.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: &w.name}))
	equal(w, "once deleted", code(client.GetRole(w.ctx, &iam.GetRoleInput{RoleName: &w.name})), "NoSuchEntity")
}

func (w *world) folder() string { return w.target.Run + "/" }

func objects(w *world) {
	w.needs(w.target.Bucket != "", "it needs a bucket")
	client, bucket, folder := s3.NewFromConfig(w.config), &w.target.Bucket, w.folder()
	equal(w, "no bucket", code(client.ListObjectsV2(w.ctx, &s3.ListObjectsV2Input{Bucket: &w.name})), "NoSuchBucket")
	for _, key := range []string{"pool/a b", "pool/c", "pool/d", "other"} {
		ok(client.PutObject(w.ctx, &s3.PutObjectInput{Bucket: bucket, Key: new(folder + key), Body: strings.NewReader("data")}))
	}
	ok(client.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: new(folder + "pool/c")}))
	var listed []s3types.Object
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new(folder + "pool/"), MaxKeys: new(int32(1))}); pages.HasMorePages(); {
		listed = append(listed, ok(pages.NextPage(w.ctx)).Contents...)
	}
	equal(w, "keys", each(listed, func(o s3types.Object) string { return *o.Key }), []string{folder + "pool/a b", folder + "pool/d"})
	equal(w, "size", *listed[0].Size, 4)
}

func missingParameter(w *world) {
	equal(w, "a missing parameter", code(ssm.NewFromConfig(w.config).GetParameter(w.ctx, &ssm.GetParameterInput{Name: new("/" + w.name)})), "ParameterNotFound")
}
