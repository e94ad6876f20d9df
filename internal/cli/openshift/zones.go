package openshift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-api-berth/berth/internal/cli/impossible"
	"github.com/cluster-api-berth/berth/internal/pool/translate"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

// site is a zone and a pool's subnet in it.
type site struct {
	zone   string
	subnet reference
}

// sites has the engine pick one private subnet in each of a pool's zones. They are in the order given, or else sorted.
func (g *generator) sites(role string, settings *machinePlatform) ([]site, error) {
	facts := placement.Facts{Region: g.Region(), Zones: g.Facts.Zones, Offerings: g.Facts.Offerings}
	request := placement.Request{Zones: settings.Zones, Type: placement.Private, OnePerZone: true, InstanceTypes: []string{settings.Type}}
	for _, m := range g.machines[role] {
		request.Current = append(request.Current, m.place.Subnet.ID)
	}
	supplied := g.config.Platform.AWS.nodeSubnets()
	for _, id := range supplied {
		if !slices.ContainsFunc(g.Facts.Subnets, func(s placement.ReportedSubnet) bool { return s.ID == id }) || len(g.Facts.RouteTables) == 0 {
			return nil, impossible.Errorf("the zone and type of %s are not known; add with -f the output of "+
				"`aws ec2 describe-subnets` and `aws ec2 describe-route-tables`, or a snapshot", id)
		}
		facts.Declared, facts.Reported, facts.RouteTables = append(facts.Declared, placement.DeclaredSubnet{ID: id}), g.Facts.Subnets, g.Facts.RouteTables
	}
	if len(supplied) == 0 {
		var err error
		if facts.Declared, err = g.installerSubnets(role, settings, placement.NewNetwork(facts)); err != nil {
			return nil, err
		}
		// The installer routes them through NAT gateways, so there is nothing left to verify.
		facts.RouteTables = []placement.RouteTable{{SubnetIDs: translate.DeclaredIDs(facts)}}
	}
	network := placement.NewNetwork(facts)
	decision := placement.Place(network, request)
	if decision.Failure != nil {
		return nil, impossible.Errorf("%s: %s", role, decision.Failure.Message)
	}
	for _, warning := range decision.Warnings {
		g.warnings = append(g.warnings, role+": "+warning.Message)
	}

	zones := settings.Zones
	if len(zones) == 0 {
		zones = decision.Zones()
	}
	var sites []site
	for _, zone := range zones {
		s := site{zone: network.ZoneName(zone)}
		at := slices.IndexFunc(decision.Subnets, func(subnet placement.Subnet) bool { return subnet.Zone == s.zone })
		switch {
		case at < 0:
			return nil, impossible.Errorf("%s: %s does not offer %s; change the zones or the type", role, zone, settings.Type)
		case len(supplied) > 0:
			s.subnet = reference{ID: decision.Subnets[at].ID}
		default:
			s.subnet = g.installerSubnet(role, s.zone)
		}
		if !slices.ContainsFunc(sites, func(other site) bool { return other.zone == s.zone }) {
			sites = append(sites, s)
		}
	}
	return sites, nil
}

// installerSubnets stands in for the private subnet that the installer makes in each zone.
func (g *generator) installerSubnets(role string, settings *machinePlatform, network *placement.Network) ([]placement.DeclaredSubnet, error) {
	zones := settings.Zones
	if len(zones) == 0 {
		zones = g.Facts.Offerings[settings.Type]
	}
	if len(zones) == 0 {
		for _, m := range slices.Concat(g.machines[master], g.machines[worker]) {
			zones = append(zones, m.zone())
		}
	}
	if len(zones) == 0 {
		return nil, impossible.Errorf("%s: the install-config names no zones, and none is known to offer %s; name them, or add with -f the output of "+
			"`aws ec2 describe-instance-type-offerings --location-type availability-zone`", role, settings.Type)
	}
	var subnets []placement.DeclaredSubnet
	for _, zone := range zones {
		name := network.ZoneName(zone)
		listed := slices.ContainsFunc(g.Facts.Zones, func(z placement.Zone) bool { return z.Name == name })
		if !listed && (len(g.Facts.Zones) > 0 || name == g.Region() || !strings.HasPrefix(name, g.Region())) {
			return nil, impossible.Errorf("%s: %s is not the name of a zone of %s", role, zone, g.Region())
		}
		subnets = append(subnets, placement.DeclaredSubnet{ID: "the subnet in " + name, Zone: name, Type: placement.Private})
	}
	return subnets, nil
}

// installerSubnet keeps the reference of a machine in the zone, since the operator replaces a machine whose reference differs.
func (g *generator) installerSubnet(role, zone string) reference {
	for _, m := range slices.Backward(g.machines[role]) {
		if subnet := m.place.Subnet.union(); m.zone() == zone && subnet.Type != "" {
			subnet.Type = ""
			return subnet
		}
	}
	return named(g.byNaming([]string{fmt.Sprintf("%s-subnet-private-%s", g.InfraID, zone)}, fmt.Sprintf("%s-private-%s", g.InfraID, zone))...)
}
