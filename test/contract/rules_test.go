package contract

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) addVersionFromFirst(data ec2types.RequestLaunchTemplateData) {
	ok(w.ec2.CreateLaunchTemplateVersion(w.ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: &w.name, SourceVersion: new("1"), LaunchTemplateData: &data}))
}

func TestImagesThatAreDeprecatedOrGone(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	theirs, ours := w.region.AddImage(awsfake.Image{Name: "node", Owner: "222222222222"}), w.region.AddImage(awsfake.Image{Name: "node"})
	w.region.DeprecateImage(theirs)
	w.region.DeprecateImage(ours)
	found := func(in ec2.DescribeImagesInput) []string {
		return each(ok(w.ec2.DescribeImages(w.ctx, &in)).Images, func(i ec2types.Image) string { return *i.ImageId })
	}
	byName := []ec2types.Filter{filter("name", "node")}
	equal(w, "by name", found(ec2.DescribeImagesInput{Filters: byName}), []string{ours})
	equal(w, "with IncludeDeprecated", found(ec2.DescribeImagesInput{Filters: byName, IncludeDeprecated: new(true)}), []string{theirs, ours})
	equal(w, "by id", found(ec2.DescribeImagesInput{ImageIds: []string{theirs}}), []string{theirs})
	w.region.DeregisterImage(theirs)
	equal(w, "once gone", code(w.ec2.DescribeImages(w.ctx, &ec2.DescribeImagesInput{ImageIds: []string{theirs}})), "InvalidAMIID.NotFound")
}

func TestObjectsExpireByPrefix(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	w.region.Account.AddBucket("data")
	for _, key := range []string{"machine-pool/a", "node/a"} {
		ok(s3.NewFromConfig(w.config).PutObject(w.ctx, &s3.PutObjectInput{Bucket: new("data"), Key: &key, Body: strings.NewReader("x")}))
	}
	w.region.Account.ExpireObjects("data", "machine-pool/")
	equal(w, "objects", w.region.Account.Objects("data"), map[string][]byte{"node/a": []byte("x")})
}

func TestWhatFailsALaunch(t *testing.T) {
	tagged := func(state ec2types.LaunchTemplateInstanceMetadataTagsState, keys ...string) func(*world) {
		return func(w *world) {
			w.addVersionFromFirst(ec2types.RequestLaunchTemplateData{
				MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{InstanceMetadataTags: state},
				TagSpecifications: []ec2types.LaunchTemplateTagSpecificationRequest{{
					ResourceType: "instance", Tags: each(keys, func(key string) ec2types.Tag { return ec2types.Tag{Key: &key} }),
				}},
			})
		}
	}
	byDefault := func(prepare func(*world)) func(*world) {
		return func(w *world) {
			w.region.SetMetadataTagsDefault(true)
			prepare(w)
		}
	}
	for name, c := range map[string]struct {
		prepare func(*world)
		want    string
	}{
		"architecture":           {func(w *world) { w.addVersionFromFirst(ec2types.RequestLaunchTemplateData{InstanceType: "m6g.large"}) }, "architecture"},
		"image gone":             {func(w *world) { w.region.DeregisterImage(w.image) }, "does not exist"},
		"quota":                  {func(w *world) { w.region.SetVCPUQuota(7) }, "VcpuLimitExceeded"},
		"within the quota":       {func(w *world) { w.region.SetVCPUQuota(8) }, "launched"},
		"slash in metadata":      {tagged("enabled", "a/b"), "'a/b' is not a valid tag key"},
		"plain key in metadata":  {tagged("enabled", "a.b"), "launched"},
		"slash and no metadata":  {tagged("", "a/b"), "launched"},
		"the account default":    {byDefault(tagged("", "a/b")), "'a/b' is not a valid tag key"},
		"the default overridden": {byDefault(tagged("disabled", "a/b")), "launched"},
		"51 tags with the group": {tagged("", numbered(50)...), "number of tags"},
	} {
		t.Run(name, func(t *testing.T) {
			w := standIn(t, awsfake.Options{})
			w.createGroup()
			w.states()
			c.prepare(w)
			w.region.Scale(w.name, 4)
			last := ok(w.autoscaling.DescribeScalingActivities(w.ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &w.name})).Activities[0]
			if got := *cmp.Or(last.StatusMessage, new("launched")); !strings.Contains(got, c.want) {
				t.Errorf("the last activity says %q, want %q", got, c.want)
			}
		})
	}
}

func numbered(count int) (keys []string) {
	for n := range count {
		keys = append(keys, fmt.Sprint("key", n))
	}
	return keys
}

func TestTagRulesDifferByService(t *testing.T) {
	const accepted, inEC2, inGroups, inEKS = "accepted", "InvalidParameterValue", "ValidationError", "InvalidParameterException"
	for name, c := range map[string]struct {
		keys []string
		want []string
	}{
		"usual":             {[]string{"a/b c:é"}, []string{accepted, accepted, accepted}},
		"comma":             {[]string{"a,b"}, []string{accepted, accepted, inEKS}},
		"control character": {[]string{"a\x01"}, []string{accepted, inGroups, inEKS}},
		"reserved":          {[]string{"AWS:a"}, []string{inEC2, inGroups, inEKS}},
		"long":              {[]string{strings.Repeat("a", 129)}, []string{inEC2, inGroups, inEKS}},
		"fifty":             {numbered(49), []string{accepted, accepted, accepted}},
		"fifty-one":         {numbered(50), []string{inEC2, inGroups, inEKS}},
	} {
		t.Run(name, func(t *testing.T) {
			w := standIn(t, awsfake.Options{})
			group, nodegroup := w.groupInput(), w.nodegroupInput()
			template := &ec2.CreateTagsInput{Resources: []string{*group.LaunchTemplate.LaunchTemplateId}}
			for _, key := range c.keys {
				template.Tags, group.Tags, nodegroup.Tags[key] = append(template.Tags, ec2types.Tag{Key: &key}), append(group.Tags, astypes.Tag{Key: &key}), ""
			}
			equal(w, "a template, a group and a nodegroup", []string{
				code(w.ec2.CreateTags(w.ctx, template)), code(w.autoscaling.CreateAutoScalingGroup(w.ctx, group)), code(w.eks.CreateNodegroup(w.ctx, nodegroup)),
			}, c.want)
		})
	}
}

// createTemplatedNodegroup uses EKS's image.
func (w *world) createTemplatedNodegroup(userData string) {
	data, in := w.templateData(userData), w.nodegroupInput()
	data.ImageId, in.LaunchTemplate = nil, &ekstypes.LaunchTemplateSpecification{Name: &w.name}
	ok(w.ec2.CreateLaunchTemplate(w.ctx, &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &w.name, LaunchTemplateData: data}))
	ok(w.eks.CreateNodegroup(w.ctx, in))
}

func (w *world) health() []string {
	n := w.nodegroup()
	return append([]string{text(n.Status)}, each(n.Health.Issues, func(i ekstypes.Issue) string { return text(i.Code) })...)
}

const openMultipart = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/x-shellscript\n\ntrue\n"

func TestNodegroupUserDataIsMIME(t *testing.T) {
	failed := []string{"CREATE_FAILED", "Ec2LaunchTemplateInvalidConfiguration"}
	for userData, want := range map[string][]string{"": {"ACTIVE"}, openMultipart + "--b--\n": {"ACTIVE"}, openMultipart: failed, "#!/bin/sh\n": failed} {
		w := standIn(t, awsfake.Options{})
		w.createTemplatedNodegroup(userData)
		equal(w, userData, w.health(), want)
	}
}

func TestWhatANodegroupCannotBecome(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	old := w.nodegroupInput()
	old.ReleaseVersion = new("1.32.0-20250701")
	equal(w, "creating with an older minor's release", code(w.eks.CreateNodegroup(w.ctx, old)), "InvalidParameterException")
	w.createTemplatedNodegroup("")
	moveTo := func(data ec2types.RequestLaunchTemplateData) string {
		w.addVersionFromFirst(data)
		version := fmt.Sprint(w.region.Template(w.name).LastNumber)
		return w.updateNodegroup(eks.UpdateNodegroupVersionInput{LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Name: &w.name, Version: &version}})
	}
	equal(w, "an older release", w.updateNodegroup(eks.UpdateNodegroupVersionInput{ReleaseVersion: new("1.33.0-20250101")}), "InvalidParameterException")
	equal(w, "a custom image", moveTo(ec2types.RequestLaunchTemplateData{ImageId: &w.image}), "InvalidParameterException")
	equal(w, "tags in metadata", moveTo(ec2types.RequestLaunchTemplateData{
		MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{InstanceMetadataTags: "enabled"},
	}), "InvalidRequestException")
	equal(w, "plain user data", moveTo(ec2types.RequestLaunchTemplateData{UserData: w.templateData("plain").UserData}), "accepted")
	equal(w, "its update", w.region.Updates(eksCluster, w.name)[0].Status, "Failed")
	w.wantEnds("after all that")

	w.region.DeleteTemplate(w.name)
	equal(w, "without its template", w.health(), []string{"DEGRADED", "Ec2LaunchTemplateNotFound"})
}

func TestAQuotaLeavesANodegroupShort(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	w.createGroup()
	ok(w.eks.CreateNodegroup(w.ctx, w.nodegroupInput()))
	w.region.SetVCPUQuota(10)
	ok(w.eks.UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: new(eksCluster), NodegroupName: &w.name, ScalingConfig: &ekstypes.NodegroupScalingConfig{MaxSize: new(int32(3)), DesiredSize: new(int32(3))},
	}))
	group := *w.nodegroup().Resources.AutoScalingGroups[0].Name
	equal(w, "health", w.health(), []string{"ACTIVE"})
	equal(w, "instances", len(w.region.GroupInstances(group)), 2)
	w.terminate(w.firstInstance(), true)
	equal(w, "instances once another group has shrunk", len(w.region.GroupInstances(group)), 3)
}

func TestLiesChangeRepliesAlone(t *testing.T) {
	w := standIn(t, awsfake.Options{})
	type counts struct{ Subnets, Tagged, Tables, Gateways, Offerings, SecurityGroups, Images int }
	read := func() counts {
		tables := ok(w.ec2.DescribeRouteTables(w.ctx, nil)).RouteTables
		c := counts{
			Subnets: len(ok(w.ec2.DescribeSubnets(w.ctx, nil)).Subnets), Tables: len(tables),
			Tagged: len(ok(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{filter("tag-key", "Name")}})).Subnets),
			Offerings: len(ok(w.ec2.DescribeInstanceTypeOfferings(w.ctx, &ec2.DescribeInstanceTypeOfferingsInput{
				LocationType: "availability-zone", Filters: []ec2types.Filter{filter("instance-type", "m5.large")},
			})).InstanceTypeOfferings),
			SecurityGroups: len(ok(w.ec2.DescribeSecurityGroups(w.ctx, nil)).SecurityGroups),
			Images:         len(ok(w.ec2.DescribeImages(w.ctx, &ec2.DescribeImagesInput{Filters: []ec2types.Filter{filter("image-id", w.image)}})).Images),
		}
		for _, table := range tables {
			if table.Routes[1].GatewayId != nil {
				c.Gateways++
			}
		}
		return c
	}
	private := awsfake.SubnetIDs(w.network.Private...)
	w.region.SetLies(awsfake.Lies{
		MissingSubnets: private[:1], UntaggedSubnets: private[1:], UnroutedSubnets: private[:1], PublicSubnets: private[2:],
		ZonesWithoutOfferings: []string{"us-east-1a", "us-east-1b"},
		MissingSecurityGroups: []string{w.network.SecurityGroups["node"]}, MissingImages: []string{w.image},
	})
	equal(w, "with lies", read(), counts{Subnets: 5, Tagged: 3, Tables: 6, Gateways: 4, Offerings: 1, SecurityGroups: 4})
	w.createGroup()
	equal(w, "where instances launch", each(w.region.Instances(), func(i *awsfake.Instance) string { return i.SubnetID }), private)
	w.region.SetLies(awsfake.Lies{NoRouteTables: true})
	equal(w, "route tables", read().Tables, 0)
	w.region.SetLies(awsfake.Lies{})
	equal(w, "without lies", read(), counts{Subnets: 6, Tagged: 6, Tables: 7, Gateways: 3, Offerings: 3, SecurityGroups: 5, Images: 1})
}
