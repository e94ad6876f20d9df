package transfer

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/capa"
	"github.com/cluster-api-berth/berth/internal/digest"
	"github.com/cluster-api-berth/berth/internal/pool/ownership"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/launchtemplate"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/lookup"
	"github.com/cluster-api-berth/berth/pkg/cloud/services/network"
)

// readTemplate returns the latest version of the template that CAPA looks for. It returns nil, with a
// finding, if that is not the one in use or CAPA cannot work with it.
func (v *review) readTemplate(ctx context.Context, name, inUse string) (*ec2types.LaunchTemplateVersion, error) {
	read, err := v.aws.EC2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: &name, Versions: []string{"$Latest"}})
	switch {
	case err != nil && !launchtemplate.IsNotFound(err):
		return nil, err
	case err != nil || len(read.LaunchTemplateVersions) == 0 || aws.ToString(read.LaunchTemplateVersions[0].LaunchTemplateId) != inUse:
		v.refuse(keepWithBerth, "its launch template %s is not called %s. CAPA would make or take one of that name, and rebuild the pool from it", inUse, name)
	case read.LaunchTemplateVersions[0].LaunchTemplateData == nil || read.LaunchTemplateVersions[0].LaunchTemplateData.ImageId == nil:
		v.refuse(keepWithBerth, "its launch template has no image, since EKS supplies it. CAPA crashes on such a template")
	case v.templateField("bootstrap", "dataSecretName") == "":
		v.refuse("give the MachinePool bootstrap data", "its MachinePool names no bootstrap Secret, without which CAPA fails on a launch template")
	default:
		return &read.LaunchTemplateVersions[0], nil
	}
	return nil, nil
}

// differences names the settings for which CAPA would add a version to a template, and roll the nodes to it.
func (v *review) differences(ctx context.Context, want *infrav1.AWSLaunchTemplate, latest *ec2types.LaunchTemplateVersion) ([]string, error) {
	image, err := v.capaImage(ctx, want)
	if err != nil {
		return nil, err
	}
	securityGroups, err := v.capaSecurityGroups(ctx, want)
	if err != nil {
		return nil, err
	}
	data := latest.LaunchTemplateData
	have, secret := asCAPAReads(data), instanceTag(data, ownership.BootstrapSecretTag)
	var differing []string
	for name, same := range map[string]bool{
		"image":                    image == aws.ToString(data.ImageId),
		"instanceType":             want.InstanceType == have.InstanceType,
		"iamInstanceProfile":       want.IAMInstanceProfile == have.IAMInstanceProfile,
		"sshKeyName":               want.SSHKeyName == have.SSHKeyName,
		"capacityReservationId":    want.CapacityReservationID == have.CapacityReservationID,
		"spotMarketOptions":        reflect.DeepEqual(want.SpotMarketOptions, have.SpotMarketOptions),
		"instanceMetadataOptions":  reflect.DeepEqual(want.InstanceMetadataOptions, have.InstanceMetadataOptions),
		"enclaveOptions":           reflect.DeepEqual(want.EnclaveOptions, have.EnclaveOptions),
		"privateDnsName":           reflect.DeepEqual(want.PrivateDNSName, have.PrivateDNSName),
		"list of security groups":  slices.Equal(securityGroups, slices.Sorted(slices.Values(data.SecurityGroupIds))),
		"bootstrap.dataSecretName": secret == "" || secret == v.Namespace+"/"+v.templateField("bootstrap", "dataSecretName"),
	} {
		if !same {
			differing = append(differing, name)
		}
	}
	slices.Sort(differing)
	return differing, nil
}

// remedyFor returns the start of the advice, which the last resort follows.
func remedyFor(differing []string, latest *ec2types.LaunchTemplateVersion) string {
	if options := latest.LaunchTemplateData.MetadataOptions; slices.Contains(differing, "instanceMetadataOptions") && options != nil && options.HttpTokens == "" {
		return "Berth set instanceMetadataTags to disabled when it built the pool, and cannot take that back without a rollout, so "
	}
	return "let Berth apply any recent edit. Otherwise "
}

// asCAPAReads fills in only what CAPA compares with a pool.
func asCAPAReads(data *ec2types.ResponseLaunchTemplateData) infrav1.AWSLaunchTemplate {
	t := infrav1.AWSLaunchTemplate{InstanceType: string(data.InstanceType), SSHKeyName: aws.ToString(data.KeyName)}
	if profile := data.IamInstanceProfile; profile != nil {
		_, inARN, _ := strings.Cut(aws.ToString(profile.Arn), "instance-profile/")
		t.IAMInstanceProfile = cmp.Or(inARN, aws.ToString(profile.Name))
	}
	if reservation := data.CapacityReservationSpecification; reservation != nil && reservation.CapacityReservationTarget != nil {
		t.CapacityReservationID = aws.ToString(reservation.CapacityReservationTarget.CapacityReservationId)
	}
	if market := data.InstanceMarketOptions; market != nil && market.MarketType == ec2types.MarketTypeSpot {
		if t.SpotMarketOptions = (&infrav1.SpotMarketOptions{}); market.SpotOptions != nil {
			t.SpotMarketOptions.MaxPrice = aws.ToString(market.SpotOptions.MaxPrice)
		}
	}
	if options := data.MetadataOptions; options != nil {
		t.InstanceMetadataOptions = &infrav1.InstanceMetadataOptions{
			HTTPEndpoint: infrav1.Toggle(cmp.Or(options.HttpEndpoint, "enabled")), HTTPProtocolIPv6: infrav1.Toggle(cmp.Or(options.HttpProtocolIpv6, "disabled")),
			InstanceMetadataTags: infrav1.Toggle(cmp.Or(options.InstanceMetadataTags, "disabled")), HTTPTokens: infrav1.HTTPTokens(options.HttpTokens),
			HTTPPutResponseHopLimit: int64(aws.ToInt32(options.HttpPutResponseHopLimit)),
		}
	}
	if data.EnclaveOptions != nil && aws.ToBool(data.EnclaveOptions.Enabled) {
		t.EnclaveOptions = &infrav1.EnclaveOptions{Enabled: new(true)}
	}
	if name := data.PrivateDnsNameOptions; name != nil {
		t.PrivateDNSName = &infrav1.PrivateDNSName{
			HostnameType:                 infrav1.HostnameType(name.HostnameType),
			EnableResourceNameDNSARecord: name.EnableResourceNameDnsARecord, EnableResourceNameDNSAAAARecord: name.EnableResourceNameDnsAAAARecord,
		}
	}
	return t
}

func instanceTag(data *ec2types.ResponseLaunchTemplateData, key string) string {
	for _, specification := range data.TagSpecifications {
		if specification.ResourceType == ec2types.ResourceTypeInstance {
			return tagValue(specification.Tags, key)
		}
	}
	return ""
}

// holdsBootstrapData says that the user data is the Secret's own, going by the tags, so that no Secret need be read.
func holdsBootstrapData(data *ec2types.ResponseLaunchTemplateData) bool {
	userData, err := base64.StdEncoding.DecodeString(aws.ToString(data.UserData))
	hash := instanceTag(data, ownership.BootstrapHashTag)
	return err == nil && data.UserData != nil && instanceTag(data, ownership.BootstrapSecretTag) != "" && (hash == "" || hash == digest.Bytes(userData))
}

// capaSecurityGroups is sorted, and keeps repeats as CAPA does.
func (v *review) capaSecurityGroups(ctx context.Context, want *infrav1.AWSLaunchTemplate) ([]string, error) {
	roles := []capa.SecurityGroupRole{capa.SecurityGroupNode, capa.SecurityGroupLB}
	if v.owner.EKSCluster != "" {
		roles[1] = capa.SecurityGroupEKSNodeAdditional
	}
	var ids []string
	for _, role := range roles {
		id, _, _ := unstructured.NestedString(v.infrastructure.Object, "status", "networkStatus", "securityGroups", string(role), "id")
		ids = append(ids, id)
	}
	for _, reference := range want.AdditionalSecurityGroups {
		if reference.ID != "" {
			ids = append(ids, reference.ID)
		} else if len(reference.Filters) > 0 {
			// CAPA looks in every VPC.
			matches, err := v.aws.EC2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{Filters: ec2Filters(reference.Filters)})
			if err != nil {
				return nil, err
			}
			for _, group := range matches.SecurityGroups {
				ids = append(ids, aws.ToString(group.GroupId))
			}
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// capaImage returns nothing where CAPA would find no image.
func (v *review) capaImage(ctx context.Context, want *infrav1.AWSLaunchTemplate) (string, error) {
	kubernetes, _ := version.ParseGeneric(v.templateField("version"))
	if want.AMI.ID != "" || kubernetes == nil {
		return want.AMI.ID, nil
	}
	architecture := "x86_64"
	if want.InstanceType != "" {
		types, err := network.ReadInstanceTypes(ctx, v.aws.EC2, []string{want.InstanceType})
		if err != nil {
			return "", err
		}
		if slices.Contains(types[want.InstanceType].Architectures, "arm64") {
			architecture = "arm64"
		}
	}
	cluster := v.Cluster.Infrastructure
	format, owner := cmp.Or(want.ImageLookupFormat, cluster.ImageLookupFormat), cmp.Or(want.ImageLookupOrg, cluster.ImageLookupOrg)
	baseOS := cmp.Or(want.ImageLookupBaseOS, cluster.ImageLookupBaseOS)
	if v.owner.EKSCluster != "" && format+owner+baseOS == "" {
		return lookup.ImageIDInParameter(ctx, v.aws.SSM, fmt.Sprintf("/aws/service/eks/optimized-ami/%d.%d/%s/recommended/image_id",
			kubernetes.Major(), kubernetes.Minor(), eksFlavour(want.AMI.EKSLookupType, architecture)))
	}
	name := imageName(cmp.Or(format, "capa-ami-{{.BaseOS}}-?{{.K8sVersion}}-*"), cmp.Or(baseOS, "ubuntu-24.04"), v.templateField("version"))
	if name == "" {
		return "", nil
	}
	image, err := lookup.NewestImage(ctx, v.aws.EC2, lookup.ImageQuery{Owner: cmp.Or(owner, "819546954734"), Name: name, Architecture: architecture})
	return image.ID, err
}

// imageName returns nothing for a broken format.
func imageName(format, baseOS, kubernetes string) string {
	var name strings.Builder
	parsed, err := template.New("").Parse(format)
	if err != nil || parsed.Execute(&name, struct{ BaseOS, K8sVersion string }{baseOS, strings.TrimPrefix(kubernetes, "v")}) != nil {
		return ""
	}
	return name.String()
}

// eksFlavour falls back on Amazon Linux 2 at every version, unlike Berth.
func eksFlavour(family infrav1.EKSLookupType, architecture string) string {
	switch {
	case family == infrav1.AmazonLinux2023GPU:
		return "amazon-linux-2023/x86_64/nvidia"
	case family == infrav1.AmazonLinuxGPU:
		return "amazon-linux-2-gpu"
	case family == infrav1.AmazonLinux2023:
		return "amazon-linux-2023/" + architecture + "/standard"
	case architecture == "arm64":
		return "amazon-linux-2-arm64"
	}
	return "amazon-linux-2"
}
