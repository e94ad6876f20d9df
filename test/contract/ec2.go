package contract

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/test/awsfake"
)

func (w *world) subnets(filters ...types.Filter) []types.Subnet {
	return ok(w.ec2.DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{Filters: filters})).Subnets
}

func (w *world) routeTables() []types.RouteTable {
	return ok(w.ec2.DescribeRouteTables(w.ctx, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{filter("vpc-id", w.network.VPCID)}})).RouteTables
}

func subnetsAndRoutes(w *world) {
	first, named := w.network.Private[0], awsfake.SubnetIDs(w.network.Private...)
	subnets := w.subnets(filter("subnet-id", named...), filter("availability-zone", "*"+first.Zone[1:], "nowhere"))
	equal(w, "subnets that match two filters, with a wildcard", each(subnets, func(s types.Subnet) string { return *s.SubnetId }), []string{first.ID})
	const reserved = 5
	room := int32(1)<<(32-netip.MustParsePrefix(first.CIDR).Bits()) - reserved
	equal(w, "free addresses within the block", *subnets[0].AvailableIpAddressCount <= room, true)

	// The main table, under no name, serves the subnets that no association lists.
	hasGateway := map[string]bool{}
	for _, table := range w.routeTables() {
		for _, association := range table.Associations {
			if association.SubnetId != nil || aws.ToBool(association.Main) {
				hasGateway[aws.ToString(association.SubnetId)] = slices.ContainsFunc(table.Routes, func(r types.Route) bool { return strings.HasPrefix(aws.ToString(r.GatewayId), "igw-") })
			}
		}
	}
	for _, subnet := range slices.Concat(w.network.Private, w.network.Public) {
		public, associated := hasGateway[subnet.ID]
		equal(w, "an internet gateway for "+subnet.ID, public || !associated && hasGateway[""], subnet.Public)
	}
}

func zonesTypesAndImages(w *world) {
	name := w.network.Private[0].Zone
	zone := ok(w.ec2.DescribeAvailabilityZones(w.ctx, &ec2.DescribeAvailabilityZonesInput{ZoneNames: []string{name}})).AvailabilityZones[0]
	equal(w, "the zone's type", *zone.ZoneType, "availability-zone")
	equal(w, "the form of its id", strings.Contains(*zone.ZoneId, "-az"), true)
	info := ok(w.ec2.DescribeInstanceTypes(w.ctx, &ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{"m6g.large"}})).InstanceTypes[0]
	equal(w, "architecture", info.ProcessorInfo.SupportedArchitectures, []types.ArchitectureType{"arm64"})
	equal(w, "interfaces and addresses", []int32{*info.NetworkInfo.MaximumNetworkInterfaces, *info.NetworkInfo.Ipv4AddressesPerInterface}, []int32{3, 10})
	offerings := ok(w.ec2.DescribeInstanceTypeOfferings(w.ctx, &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: "availability-zone", Filters: []types.Filter{filter("instance-type", "m5.large"), filter("location", name)},
	})).InstanceTypeOfferings
	equal(w, "offerings", len(offerings), 1)
	image := ok(w.ec2.DescribeImages(w.ctx, &ec2.DescribeImagesInput{ImageIds: []string{w.image}})).Images[0]
	equal(w, "the image's architecture", image.Architecture, "x86_64")
	node := []string{w.network.SecurityGroups["node"]}
	group := ok(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: node})).SecurityGroups[0]
	groups := ok(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{
		Filters: []types.Filter{filter("vpc-id", w.network.VPCID), filter("group-name", *group.GroupName)},
	})).SecurityGroups
	equal(w, "security groups by name", each(groups, func(g types.SecurityGroup) string { return *g.GroupId }), node)
}

func pagesAndFilters(w *world) {
	const pageSize = 5
	inVPC, paged := filter("vpc-id", w.network.VPCID), 0
	for pages := ec2.NewDescribeSubnetsPaginator(w.ec2, &ec2.DescribeSubnetsInput{Filters: []types.Filter{inVPC}, MaxResults: new(int32(pageSize))}); pages.HasMorePages(); {
		size := len(ok(pages.NextPage(w.ctx)).Subnets)
		equal(w, "a page within its size", size <= pageSize, true)
		paged += size
	}
	equal(w, "subnets on all pages", paged, len(w.subnets(inVPC)))
	for want, in := range map[string]*ec2.DescribeSubnetsInput{
		"InvalidParameterValue":       {Filters: []types.Filter{filter("colour", "red")}},
		"InvalidParameterCombination": {SubnetIds: []string{w.network.Private[0].ID}, MaxResults: new(int32(pageSize))},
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
	equal(w, "tags", withoutRunTag(awsfake.EC2Tags(template.Tags)), map[string]string{w.name: "owned"})
	equal(w, "latest number", *template.LatestVersionNumber, 2)

	ok(w.ec2.DeleteLaunchTemplate(w.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: id}))
	equal(w, "templates left", len(ok(w.ec2.DescribeLaunchTemplates(w.ctx, tagged)).LaunchTemplates), 0)
}

func templateTags(w *world) {
	id := w.createTemplate()
	ok(w.ec2.CreateTags(w.ctx, &ec2.CreateTagsInput{Resources: []string{*id}, Tags: []types.Tag{{Key: new("a"), Value: new("<1&>")}, {Key: new("b"), Value: new("2")}}}))
	ok(w.ec2.DeleteTags(w.ctx, &ec2.DeleteTagsInput{Resources: []string{*id}, Tags: []types.Tag{{Key: new("b")}}}))
	template := ok(w.ec2.DescribeLaunchTemplates(w.ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{*id}})).LaunchTemplates[0]
	equal(w, "tags", withoutRunTag(awsfake.EC2Tags(template.Tags)), map[string]string{w.name: "owned", "a": "<1&>"})
}

func templateVersions(w *world) {
	id := w.createTemplate()
	in := &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: id, SourceVersion: new("1"), LaunchTemplateData: &types.RequestLaunchTemplateData{InstanceType: "c5.large"},
	}
	equal(w, "the inherited image", *ok(w.ec2.CreateLaunchTemplateVersion(w.ctx, in)).LaunchTemplateVersion.LaunchTemplateData.ImageId, w.image)
	in.LaunchTemplateData = w.templateData(strings.Repeat("x", 16385))
	in.ClientToken = nil // The SDK has filled it in.
	equal(w, "too much user data", code(w.ec2.CreateLaunchTemplateVersion(w.ctx, in)), "InvalidUserData.Malformed")

	w.addVersion("third")
	deleted := ok(w.ec2.DeleteLaunchTemplateVersions(w.ctx, &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateId: id, Versions: []string{"1", "2"}}))
	equal(w, "the version kept", *deleted.UnsuccessfullyDeletedLaunchTemplateVersions[0].VersionNumber, 1)
	equal(w, "versions left", each(w.versions(), number), []int64{3, 1})
	var latest []int64
	for pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(w.ec2, &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{"$Latest"}}); pages.HasMorePages(); {
		for _, version := range ok(pages.NextPage(w.ctx)).LaunchTemplateVersions {
			if *version.LaunchTemplateId == *id {
				latest = append(latest, number(version))
			}
		}
	}
	equal(w, "among the latest of all templates", latest, []int64{3})
}
