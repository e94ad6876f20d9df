package awsfake

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

func (r *Region) getParameter(in *ssm.GetParameterInput) (*ssm.GetParameterOutput, *Error) {
	value, ok := r.parameters[val(in.Name)]
	if !ok {
		return nil, refuse("ParameterNotFound", "Parameter %s not found.", val(in.Name))
	}
	return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Name: in.Name, Value: &value, Type: ssmtypes.ParameterTypeString}}, nil
}

// AddBucket adds an empty S3 bucket.
func (a *Account) AddBucket(name string) {
	defer a.cloud.lock()()
	a.buckets[name] = map[string][]byte{}
}

// Objects returns a bucket's objects by key.
func (a *Account) Objects(bucket string) map[string][]byte {
	defer a.cloud.lock()()
	return maps.Clone(a.buckets[bucket])
}

// ExpireObjects deletes the objects with a prefix, as a bucket's lifecycle rule would.
func (a *Account) ExpireObjects(bucket, prefix string) {
	defer a.cloud.lock()()
	maps.DeleteFunc(a.buckets[bucket], func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
}

func (r *Region) bucket(name *string) (map[string][]byte, *Error) {
	if bucket := r.Account.buckets[val(name)]; bucket != nil {
		return bucket, nil
	}
	return nil, refuseWith(http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist")
}

func (r *Region) putObject(in *s3.PutObjectInput) (*s3.PutObjectOutput, *Error) {
	bucket, err := r.bucket(in.Bucket)
	if err == nil {
		bucket[*in.Key] = must(io.ReadAll(in.Body))
	}
	return &s3.PutObjectOutput{}, err
}

func (r *Region) deleteObject(in *s3.DeleteObjectInput) (*s3.DeleteObjectOutput, *Error) {
	bucket, err := r.bucket(in.Bucket)
	delete(bucket, *in.Key)
	return &s3.DeleteObjectOutput{}, err
}

func (r *Region) listObjects(in *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, *Error) {
	bucket, err := r.bucket(in.Bucket)
	if err != nil {
		return nil, err
	}
	keys := kept(slices.Collect(maps.Keys(bucket)), func(key string) bool { return strings.HasPrefix(key, val(in.Prefix)) })
	keys, token, err := page(r.cloud, keys, strings.Clone, paging{0, 1000, 1000, "InvalidArgument"}, in.MaxKeys, in.ContinuationToken)
	objects := mapped(keys, func(key string) s3types.Object { return s3types.Object{Key: &key, Size: new(int64(len(bucket[key])))} })
	return &s3.ListObjectsV2Output{Contents: objects, NextContinuationToken: token, IsTruncated: new(token != nil)}, err
}
