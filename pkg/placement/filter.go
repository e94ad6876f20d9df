package placement

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const freeAddressFilter = "available-ip-address-count"

// filter is a Filter that is ready to be matched.
type filter struct {
	// name is the canonical spelling.
	name     string
	patterns []pattern
	text     string
	mismatch string
}

// filterAliases holds the older spellings that EC2 still takes.
var filterAliases = map[string]string{
	"availabilityZone":   "availability-zone",
	"availabilityZoneId": "availability-zone-id",
	"cidr":               "cidr-block",
	"cidrBlock":          "cidr-block",
	"defaultForAz":       "default-for-az",
}

// filterNames holds the filters of DescribeSubnets, but for tag:KEY.
var filterNames = []string{
	"availability-zone", "availability-zone-id", freeAddressFilter, "cidr-block",
	"customer-owned-ipv4-pool", "default-for-az", "enable-dns64", "enable-lni-at-device-index",
	"ipv6-cidr-block-association.association-id", "ipv6-cidr-block-association.ipv6-cidr-block",
	"ipv6-cidr-block-association.state", "ipv6-native", "map-customer-owned-ip-on-launch",
	"map-public-ip-on-launch", "outpost-arn", "owner-id",
	"private-dns-name-options-on-launch.enable-resource-name-dns-a-record",
	"private-dns-name-options-on-launch.enable-resource-name-dns-aaaa-record",
	"private-dns-name-options-on-launch.hostname-type",
	"state", "subnet-arn", "subnet-id", "tag-key", "tag-value", "vpc-id",
}

// compileFilters sorts the filters, so that their order shows in no message.
func compileFilters(filters []Filter) ([]filter, *Failure) {
	var compiled []filter
	var unknown []string
	for _, given := range filters {
		f := filter{name: cmp.Or(filterAliases[given.Name], given.Name)}
		if !strings.HasPrefix(f.name, "tag:") && !slices.Contains(filterNames, f.name) {
			unknown = append(unknown, strconv.Quote(f.name))
			continue
		}
		values := slices.Sorted(slices.Values(given.Values))
		for _, value := range values {
			f.patterns = append(f.patterns, compilePattern(value))
		}
		f.text = f.name + "=" + joinSome(values, ",")
		f.mismatch = "it does not match the filter " + f.text
		compiled = append(compiled, f)
	}
	slices.SortFunc(compiled, func(a, b filter) int { return strings.Compare(a.text, b.text) })
	if len(unknown) > 0 {
		return compiled, failf(UnknownFilter, "EC2 has no subnet filter %s; the usual ones are tag:KEY, tag-key, "+
			"availability-zone, cidr-block and subnet-id", slices.Min(unknown))
	}
	return compiled, nil
}

func (f *filter) matches(n *Network, s *subnet) bool {
	if key, ok := strings.CutPrefix(f.name, "tag:"); ok {
		value, tagged := s.tag(key)
		return tagged && f.accepts(value)
	}
	if f.name == "tag-key" || f.name == "tag-value" {
		return f.matchesAnyTag(s)
	}
	if value := fieldValue(f.name, n, s); value != "" {
		return f.accepts(value)
	}
	return s.reported != nil && slices.ContainsFunc(s.reported.Attributes[f.name], f.accepts)
}

func (f *filter) matchesAnyTag(s *subnet) bool {
	anyOf := func(tags map[string]string) bool {
		for key := range tags {
			text := key
			if f.name == "tag-value" {
				text, _ = s.tag(key)
			}
			if f.accepts(text) {
				return true
			}
		}
		return false
	}
	return s.reported != nil && anyOf(s.reported.Tags) || s.declared != nil && anyOf(s.declared.Tags)
}

func (f *filter) accepts(value string) bool {
	for i := range f.patterns {
		if f.patterns[i].matches(value) {
			return true
		}
	}
	return false
}

// answerable says whether the facts about s bear on the filter at all.
func (f *filter) answerable(n *Network, s *subnet) bool {
	if strings.HasPrefix(f.name, "tag") {
		return s.declared != nil && len(s.declared.Tags) > 0
	}
	return fieldValue(f.name, n, s) != ""
}

// fieldValue returns what a filter compares with, or "" if no known field answers it.
func fieldValue(name string, n *Network, s *subnet) string {
	switch {
	case name == "subnet-id":
		return s.ID
	case name == "vpc-id":
		return n.vpcID
	case name == "availability-zone":
		return s.Zone
	case name == "availability-zone-id":
		return n.zones[s.Zone].ID
	case name == "cidr-block" && s.CIDR.IsValid():
		return s.CIDR.String()
	case name == freeAddressFilter && s.FreeAddresses != nil:
		return strconv.Itoa(*s.FreeAddresses)
	case s.reported == nil:
		return ""
	case name == "outpost-arn":
		return s.reported.OutpostARN
	case name == "map-public-ip-on-launch" && s.reported.AssignsPublicIP != nil:
		return strconv.FormatBool(*s.reported.AssignsPublicIP)
	}
	return ""
}
