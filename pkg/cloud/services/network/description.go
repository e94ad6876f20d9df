package network

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cluster-api-berth/berth/pkg/placement"
)

// Description holds EC2's answers as EC2 gives them. The JSON that the
// `aws ec2 describe-*` commands print decodes into it.
type Description struct {
	Subnets               []types.Subnet
	RouteTables           []types.RouteTable
	AvailabilityZones     []types.AvailabilityZone
	InstanceTypeOfferings []types.InstanceTypeOffering
	InstanceTypes         []types.InstanceTypeInfo
	Vpcs                  []types.Vpc
}

// InstanceType is what Berth needs to know of an EC2 instance type.
type InstanceType struct {
	Name string
	// Architectures are as EC2 spells them: x86_64, arm64 and so on.
	Architectures []string
	VCPUs         int
	MemoryMiB     int64
	// Interfaces counts those of the default network card, the only one that the VPC CNI uses.
	Interfaces            int
	AddressesPerInterface int
	// GPUs counts those of every maker, and NVIDIAGPUs those that need NVIDIA's drivers.
	GPUs       int
	NVIDIAGPUs int
	// NeuronDevices counts Inferentia and Trainium chips.
	NeuronDevices int
}

// ReportedSubnets converts the subnets.
func (d *Description) ReportedSubnets() []placement.ReportedSubnet {
	subnets := make([]placement.ReportedSubnet, len(d.Subnets))
	for i := range d.Subnets {
		s := &d.Subnets[i]
		// A subnet that has only IPv6 keeps the zero prefix.
		cidr, _ := netip.ParsePrefix(aws.ToString(s.CidrBlock))
		subnets[i] = placement.ReportedSubnet{
			ID: aws.ToString(s.SubnetId), VPCID: aws.ToString(s.VpcId), CIDR: cidr,
			Zone: aws.ToString(s.AvailabilityZone), ZoneID: aws.ToString(s.AvailabilityZoneId),
			AssignsPublicIP: s.MapPublicIpOnLaunch, OutpostARN: aws.ToString(s.OutpostArn),
			Tags: make(map[string]string, len(s.Tags)), Attributes: filterAttributes(s),
		}
		if s.AvailableIpAddressCount != nil {
			subnets[i].FreeAddresses = new(int(*s.AvailableIpAddressCount))
		}
		for _, tag := range s.Tags {
			subnets[i].Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return subnets
}

// filterAttributes returns what the rarer filters of DescribeSubnets compare with.
func filterAttributes(s *types.Subnet) map[string][]string {
	attributes := map[string][]string{}
	text := func(name, value string) {
		if value != "" {
			attributes[name] = append(attributes[name], value)
		}
	}
	flag := func(name string, value *bool) { text(name, strconv.FormatBool(aws.ToBool(value))) }
	text("state", string(s.State))
	text("owner-id", aws.ToString(s.OwnerId))
	text("subnet-arn", aws.ToString(s.SubnetArn))
	text("customer-owned-ipv4-pool", aws.ToString(s.CustomerOwnedIpv4Pool))
	flag("default-for-az", s.DefaultForAz)
	flag("enable-dns64", s.EnableDns64)
	flag("ipv6-native", s.Ipv6Native)
	flag("map-customer-owned-ip-on-launch", s.MapCustomerOwnedIpOnLaunch)
	if s.EnableLniAtDeviceIndex != nil {
		text("enable-lni-at-device-index", strconv.Itoa(int(*s.EnableLniAtDeviceIndex)))
	}
	if dns := s.PrivateDnsNameOptionsOnLaunch; dns != nil {
		text("private-dns-name-options-on-launch.hostname-type", string(dns.HostnameType))
		flag("private-dns-name-options-on-launch.enable-resource-name-dns-a-record", dns.EnableResourceNameDnsARecord)
		flag("private-dns-name-options-on-launch.enable-resource-name-dns-aaaa-record", dns.EnableResourceNameDnsAAAARecord)
	}
	for _, block := range s.Ipv6CidrBlockAssociationSet {
		text("ipv6-cidr-block-association.association-id", aws.ToString(block.AssociationId))
		text("ipv6-cidr-block-association.ipv6-cidr-block", aws.ToString(block.Ipv6CidrBlock))
		if block.Ipv6CidrBlockState != nil {
			text("ipv6-cidr-block-association.state", string(block.Ipv6CidrBlockState.State))
		}
	}
	return attributes
}

// Routes converts the route tables.
func (d *Description) Routes() []placement.RouteTable {
	tables := make([]placement.RouteTable, len(d.RouteTables))
	for i, source := range d.RouteTables {
		table := placement.RouteTable{ID: aws.ToString(source.RouteTableId), VPCID: aws.ToString(source.VpcId)}
		for _, association := range source.Associations {
			if !inForce(association.AssociationState) {
				continue
			}
			table.Main = table.Main || aws.ToBool(association.Main)
			if id := aws.ToString(association.SubnetId); id != "" {
				table.SubnetIDs = append(table.SubnetIDs, id)
			}
		}
		for i := range source.Routes {
			addRoute(&table, &source.Routes[i])
		}
		tables[i] = table
	}
	return tables
}

func inForce(state *types.RouteTableAssociationState) bool {
	return state == nil || state.State == types.RouteTableAssociationStateCodeAssociated ||
		state.State == types.RouteTableAssociationStateCodeAssociating
}

func addRoute(table *placement.RouteTable, route *types.Route) {
	gateway := aws.ToString(route.GatewayId)
	switch route.State {
	case types.RouteStateActive, "":
		table.InternetGateway = table.InternetGateway || strings.HasPrefix(gateway, "igw-")
		table.CarrierGateway = table.CarrierGateway || strings.HasPrefix(gateway, "cagw-") || aws.ToString(route.CarrierGatewayId) != ""
	case types.RouteStateBlackhole:
		table.DefaultRouteBlackholed = table.DefaultRouteBlackholed ||
			aws.ToString(route.DestinationCidrBlock) == "0.0.0.0/0" || aws.ToString(route.DestinationIpv6CidrBlock) == "::/0"
	default:
	}
}

// Zones converts the zones.
func (d *Description) Zones() []placement.Zone {
	zones := make([]placement.Zone, len(d.AvailabilityZones))
	for i := range d.AvailabilityZones {
		zone := &d.AvailabilityZones[i]
		zones[i] = placement.Zone{
			Name: aws.ToString(zone.ZoneName), ID: aws.ToString(zone.ZoneId), Type: placement.ZoneType(aws.ToString(zone.ZoneType)),
		}
	}
	return zones
}

// Offerings lists the zones that offer each instance type. Offerings for a whole
// region or an Outpost say nothing about a zone, and are left out.
func (d *Description) Offerings() map[string][]string {
	offerings := map[string][]string{}
	for _, offering := range d.InstanceTypeOfferings {
		if offering.LocationType == types.LocationTypeRegion || offering.LocationType == types.LocationTypeOutpost {
			continue
		}
		name := string(offering.InstanceType)
		offerings[name] = append(offerings[name], aws.ToString(offering.Location))
	}
	for name, zones := range offerings {
		slices.Sort(zones)
		offerings[name] = slices.Compact(zones)
	}
	return offerings
}

// InstanceTypeFacts converts the instance types, and keys them by name.
func (d *Description) InstanceTypeFacts() map[string]InstanceType {
	facts := make(map[string]InstanceType, len(d.InstanceTypes))
	for i := range d.InstanceTypes {
		info := &d.InstanceTypes[i]
		t := InstanceType{Name: string(info.InstanceType)}
		if info.ProcessorInfo != nil {
			for _, architecture := range info.ProcessorInfo.SupportedArchitectures {
				t.Architectures = append(t.Architectures, string(architecture))
			}
		}
		if info.VCpuInfo != nil {
			t.VCPUs = count(info.VCpuInfo.DefaultVCpus)
		}
		if info.MemoryInfo != nil {
			t.MemoryMiB = aws.ToInt64(info.MemoryInfo.SizeInMiB)
		}
		if network := info.NetworkInfo; network != nil {
			t.Interfaces, t.AddressesPerInterface = count(network.MaximumNetworkInterfaces), count(network.Ipv4AddressesPerInterface)
			for _, card := range network.NetworkCards {
				if count(card.NetworkCardIndex) == count(network.DefaultNetworkCardIndex) && card.MaximumNetworkInterfaces != nil {
					t.Interfaces = count(card.MaximumNetworkInterfaces)
				}
			}
		}
		t.countAccelerators(info)
		facts[t.Name] = t
	}
	return facts
}

func (t *InstanceType) countAccelerators(info *types.InstanceTypeInfo) {
	if info.GpuInfo != nil {
		for _, gpu := range info.GpuInfo.Gpus {
			// A fraction of a GPU has a count of zero, and still needs a driver.
			gpus := max(count(gpu.Count), 1)
			t.GPUs += gpus
			if strings.EqualFold(aws.ToString(gpu.Manufacturer), "NVIDIA") {
				t.NVIDIAGPUs += gpus
			}
		}
	}
	if info.NeuronInfo != nil {
		for _, device := range info.NeuronInfo.NeuronDevices {
			t.NeuronDevices += count(device.Count)
		}
	} else if info.InferenceAcceleratorInfo != nil {
		for _, device := range info.InferenceAcceleratorInfo.Accelerators {
			t.NeuronDevices += count(device.Count)
		}
	}
}

func count(n *int32) int { return int(aws.ToInt32(n)) }
