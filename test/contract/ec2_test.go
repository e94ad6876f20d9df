package contract

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func subnetsAndRoutes(w *world) {
	inVPC, public := filter("vpc-id", w.network.VPCID), w.network.Public[1]
	subnets := ok(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{
		Filters: []types.Filter{inVPC, filter("tag:Name", "*-public-*"), filter("availability-zone", public.Zone, "nowhere")},
	})).Subnets
	equal(w, "subnets", each(subnets, func(s types.Subnet) string { return *s.SubnetId }), []string{public.ID})
	equal(w, "free addresses", *subnets[0].AvailableIpAddressCount, 4091)
	equal(w, "public addresses", *subnets[0].MapPublicIpOnLaunch, true)
	equal(w, "an unknown id", code(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{public.ID, "subnet-0123"}})), "InvalidSubnetID.NotFound")
	byFilter := ok(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{Filters: []types.Filter{filter("subnet-id", public.ID, "subnet-0123")}}))
	equal(w, "an unknown id in a filter", len(byFilter.Subnets), 1)

	var routed []string
	mainTables := 0
	for _, table := range ok(w.ec2.DescribeRouteTables(w.ctx, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{inVPC}})).RouteTables {
		for _, association := range table.Associations {
			if aws.ToBool(association.Main) {
				mainTables++
			} else if slices.ContainsFunc(table.Routes, func(r types.Route) bool { return strings.HasPrefix(aws.ToString(r.GatewayId), "igw-") }) {
				routed = append(routed, *association.SubnetId)
			}
		}
	}
	equal(w, "main route tables", mainTables, 1)
	equal(w, "subnets with a gateway", slices.Sorted(slices.Values(routed)), slices.Sorted(slices.Values(awsfake.SubnetIDs(w.network.Public...))))
}

func zonesTypesAndImages(w *world) {
	zone := ok(w.ec2.DescribeAvailabilityZones(w.ctx, &ec2.DescribeAvailabilityZonesInput{ZoneNames: []string{"us-east-1a"}})).AvailabilityZones[0]
	equal(w, "zone", []string{*zone.ZoneType, (*zone.ZoneId)[:7]}, []string{"availability-zone", "use1-az"})
	info := ok(w.ec2.DescribeInstanceTypes(w.ctx, &ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{"m6g.large"}})).InstanceTypes[0]
	equal(w, "architecture", info.ProcessorInfo.SupportedArchitectures, []types.ArchitectureType{"arm64"})
	equal(w, "interfaces and addresses", []int32{*info.NetworkInfo.MaximumNetworkInterfaces, *info.NetworkInfo.Ipv4AddressesPerInterface}, []int32{3, 10})
	offerings := ok(w.ec2.DescribeInstanceTypeOfferings(w.ctx, &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: "availability-zone", Filters: []types.Filter{filter("instance-type", "m5.large"), filter("location", "us-east-1a")},
	})).InstanceTypeOfferings
	equal(w, "offerings", len(offerings), 1)
	image := ok(w.ec2.DescribeImages(w.ctx, &ec2.DescribeImagesInput{ImageIds: []string{w.image}})).Images[0]
	equal(w, "the image's architecture", image.Architecture, "x86_64")
	groups := ok(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("group-name", "net-lb")}})).SecurityGroups
	equal(w, "security groups", each(groups, func(g types.SecurityGroup) string { return *g.GroupId }), []string{w.network.SecurityGroups["lb"]})
}

func pagesAndFilters(w *world) {
	var sizes []int
	for pages := ec2.NewDescribeSubnetsPaginator(w.ec2, &ec2.DescribeSubnetsInput{MaxResults: new(int32(5))}); pages.HasMorePages(); {
		sizes = append(sizes, len(ok(pages.NextPage(w.ctx)).Subnets))
	}
	equal(w, "page sizes", sizes, []int{5, 1})
	for want, in := range map[string]*ec2.DescribeSubnetsInput{
		"InvalidParameterValue":       {Filters: []types.Filter{filter("colour", "red")}},
		"FilterLimitExceeded":         {Filters: []types.Filter{filter("subnet-id", slices.Repeat([]string{"x"}, 201)...)}},
		"InvalidParameterCombination": {SubnetIds: []string{w.network.Public[0].ID}, MaxResults: new(int32(5))},
	} {
		equal(w, "refusal", code(w.ec2.DescribeSubnets(w.ctx, in)), want)
	}
}

func (w *world) versions(names ...string) []types.LaunchTemplateVersion {
	return ok(w.ec2.DescribeLaunchTemplateVersions(w.ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: &w.name, Versions: names})).LaunchTemplateVersions
}

func number(v types.LaunchTemplateVersion) int64 { return *v.VersionNumber }

func templateLifecycle(w *world) {
	id := w.createTemplate()
	again := &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &w.name, LaunchTemplateData: w.templateData("again")}
	equal(w, "a name in use", code(w.ec2.CreateLaunchTemplate(w.ctx, again)), "InvalidLaunchTemplateName.AlreadyExistsException")
	w.addVersion("second")
	latest := w.versions("$Latest")[0]
	equal(w, "latest and default", []int64{number(latest), number(w.versions("$Default")[0])}, []int64{2, 1})
	equal(w, "user data", latest.LaunchTemplateData.UserData, w.templateData("second").UserData)
	equal(w, "security groups", latest.LaunchTemplateData.SecurityGroupIds, []string{w.network.SecurityGroups["node"]})

	tagged := &ec2.DescribeLaunchTemplatesInput{Filters: []types.Filter{filter("tag-key", w.name)}}
	template := ok(w.ec2.DescribeLaunchTemplates(w.ctx, tagged)).LaunchTemplates[0]
	equal(w, "tags", awsfake.EC2Tags(template.Tags), map[string]string{w.name: "owned"})
	equal(w, "latest number", *template.LatestVersionNumber, 2)

	ok(w.ec2.DeleteLaunchTemplate(w.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: id}))
	equal(w, "templates left", len(ok(w.ec2.DescribeLaunchTemplates(w.ctx, tagged)).LaunchTemplates), 0)
}

func templateTags(w *world) {
	id := w.createTemplate()
	ok(w.ec2.CreateTags(w.ctx, &ec2.CreateTagsInput{Resources: []string{*id}, Tags: []types.Tag{{Key: new("a"), Value: new("<1&>")}, {Key: new("b"), Value: new("2")}}}))
	ok(w.ec2.DeleteTags(w.ctx, &ec2.DeleteTagsInput{Resources: []string{*id}, Tags: []types.Tag{{Key: new("b")}}}))
	template := ok(w.ec2.DescribeLaunchTemplates(w.ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{*id}})).LaunchTemplates[0]
	equal(w, "tags", awsfake.EC2Tags(template.Tags), map[string]string{w.name: "owned", "a": "<1&>"})
}

func templateVersions(w *world) {
	id := w.createTemplate()
	in := &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: id, ClientToken: new("token"), SourceVersion: new("1"), LaunchTemplateData: &types.RequestLaunchTemplateData{InstanceType: "c5.large"},
	}
	for range 2 {
		version := ok(w.ec2.CreateLaunchTemplateVersion(w.ctx, in)).LaunchTemplateVersion
		equal(w, "the version for one token", number(*version), 2)
		equal(w, "the inherited image", *version.LaunchTemplateData.ImageId, w.image)
	}
	in.LaunchTemplateData = w.templateData(strings.Repeat("x", 16385))
	equal(w, "a token with other data", code(w.ec2.CreateLaunchTemplateVersion(w.ctx, in)), "IdempotentParameterMismatch")
	in.ClientToken = nil
	equal(w, "too much user data", code(w.ec2.CreateLaunchTemplateVersion(w.ctx, in)), "InvalidUserData.Malformed")

	w.addVersion("third")
	deleted := ok(w.ec2.DeleteLaunchTemplateVersions(w.ctx, &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateId: id, Versions: []string{"1", "2"}}))
	equal(w, "the version kept", *deleted.UnsuccessfullyDeletedLaunchTemplateVersions[0].VersionNumber, 1)
	equal(w, "versions left", each(w.versions(), number), []int64{3, 1})
	all := ok(w.ec2.DescribeLaunchTemplateVersions(w.ctx, &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{"$Latest"}}))
	equal(w, "the latest of all templates", each(all.LaunchTemplateVersions, number), []int64{3})
}
