package awsfake

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

var metadataTagKey = regexp.MustCompile(`^[0-9a-zA-Z\-_+=,.@:]+$`)

// checkInstanceTags applies EC2's rules to the tags that a template and its group give an instance together.
func (r *Region) checkInstanceTags(tags map[string]string, data *ec2types.ResponseLaunchTemplateData) error {
	keys := kept(slices.Sorted(maps.Keys(tags)), func(key string) bool { return !strings.HasPrefix(key, "aws:") })
	if len(keys) > maxTags {
		return fmt.Errorf("the maximum number of tags for an instance, %d, has been exceeded", maxTags)
	}
	if state := val(data.MetadataOptions).InstanceMetadataTags; state == "disabled" || (state == "" && !r.metadataTagsByDefault) {
		return nil
	}
	for _, key := range keys {
		if !metadataTagKey.MatchString(key) || key == "." || key == ".." || key == "_index" {
			return errors.New(badMetadataTagKey(key))
		}
	}
	return nil
}

func badMetadataTagKey(key string) string {
	return fmt.Sprintf("'%s' is not a valid tag key. Tag keys must match pattern %s, and must not be a reserved name", key, metadataTagKey)
}

func (r *Region) checkQuota(instanceType string) error {
	if r.vCPUQuota == 0 {
		return nil
	}
	vCPUs := func(name string) int32 {
		t, _ := r.instanceType(name)
		return t.VCPUs
	}
	used := vCPUs(instanceType)
	for _, i := range r.instances() {
		used += vCPUs(i.Type)
	}
	if used > r.vCPUQuota {
		return fmt.Errorf("VcpuLimitExceeded - You have requested more vCPU capacity than your current vCPU limit of %d allows", r.vCPUQuota)
	}
	return nil
}

// userDataIssue is why EKS cannot merge its own user data with a template's, or nil.
func userDataIssue(n *nodegroup, data *ec2types.ResponseLaunchTemplateData) *ekstypes.Issue {
	userData := must(base64.StdEncoding.DecodeString(val(data.UserData)))
	if !strings.HasPrefix(string(n.AmiType), "AL2") || len(userData) == 0 || isMultipart(userData) {
		return nil
	}
	return &ekstypes.Issue{Code: ekstypes.NodegroupIssueCodeEc2LaunchTemplateInvalidConfiguration, Message: new("User data was not in the MIME multipart format.")}
}

func isMultipart(userData []byte) bool {
	message, err := mail.ReadMessage(bytes.NewReader(userData))
	if err != nil {
		return false
	}
	mediaType, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") {
		return false
	}
	for parts := multipart.NewReader(message.Body, parameters["boundary"]); err == nil; {
		_, err = parts.NextRawPart()
	}
	// A wrapped EOF means that the closing boundary is missing.
	return errors.Is(err, io.EOF) && errors.Unwrap(err) == nil
}
