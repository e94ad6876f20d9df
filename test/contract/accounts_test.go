package contract

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

func roles(w *world) {
	client := iam.NewFromConfig(w.config)
	create := &iam.CreateRoleInput{RoleName: &w.name, Path: new("/pools/"), AssumeRolePolicyDocument: new("{}")}
	arn := *ok(client.CreateRole(w.ctx, create)).Role.Arn
	equal(w, "the ARN's end", arn[strings.LastIndex(arn, ":"):], ":role/pools/"+w.name)
	equal(w, "a name in use", code(client.CreateRole(w.ctx, create)), "EntityAlreadyExists")

	assumed := w.config.Copy()
	assumed.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(w.config), arn, func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "session" })
	caller := *ok(sts.NewFromConfig(assumed).GetCallerIdentity(w.ctx, &sts.GetCallerIdentityInput{})).Arn
	equal(w, "the caller", caller[strings.LastIndex(caller, ":"):], ":assumed-role/"+w.name+"/session")

	policy := new("arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy")
	ok(client.AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: &w.name, PolicyArn: policy}))
	equal(w, "the policy", ok(client.ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: &w.name})).AttachedPolicies[0].PolicyArn, policy)
	equal(w, "deleting with a policy", code(client.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: &w.name})), "DeleteConflict")
	ok(client.DetachRolePolicy(w.ctx, &iam.DetachRolePolicyInput{RoleName: &w.name, PolicyArn: policy}))
	ok(client.DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: &w.name}))
	equal(w, "once deleted", code(client.GetRole(w.ctx, &iam.GetRoleInput{RoleName: &w.name})), "NoSuchEntity")
}

func objects(w *world) {
	client := s3.NewFromConfig(w.config)
	equal(w, "no bucket", code(client.ListObjectsV2(w.ctx, &s3.ListObjectsV2Input{Bucket: &w.name})), "NoSuchBucket")
	w.addBucket(w.name)
	for _, key := range []string{"pool/a b", "pool/c", "pool/d", "other"} {
		ok(client.PutObject(w.ctx, &s3.PutObjectInput{Bucket: &w.name, Key: &key, Body: strings.NewReader("data")}))
	}
	ok(client.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: &w.name, Key: new("pool/c")}))
	var listed []s3types.Object
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &w.name, Prefix: new("pool/"), MaxKeys: new(int32(1))}); pages.HasMorePages(); {
		listed = append(listed, ok(pages.NextPage(w.ctx)).Contents...)
	}
	equal(w, "keys", each(listed, func(o s3types.Object) string { return *o.Key }), []string{"pool/a b", "pool/d"})
	equal(w, "size", *listed[0].Size, 4)
}

func missingParameter(w *world) {
	equal(w, "a missing parameter", code(ssm.NewFromConfig(w.config).GetParameter(w.ctx, &ssm.GetParameterInput{Name: new("/none")})), "ParameterNotFound")
}
