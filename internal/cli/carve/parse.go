package carve

import (
	"fmt"
	"math/bits"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// AWS's bounds on a subnet, and the addresses that it keeps in each.
const shortestPrefix, longestPrefix, reserved = 16, 28, 5

var roleForm = regexp.MustCompile(`^([A-Za-z0-9][\w.-]{0,62})=(?:/(\d{1,2})|(\d{1,6})(nodes?)?)(?::(public|private))?$`)

// ParseRole reads NAME=/LENGTH or NAME=NODES, and then :public if wanted. NODES are those of one zone.
func ParseRole(text string, addressesPerNode int) (Role, error) {
	parts := roleForm.FindStringSubmatch(text)
	if parts == nil {
		return Role{}, fmt.Errorf("%q is not a role such as workers=/20, workers=200nodes or ingress=/24:public", text)
	}
	role := Role{Name: parts[1], Public: parts[5] == "public"}
	role.Length, _ = strconv.Atoi(parts[2])
	if nodes, _ := strconv.Atoi(parts[3]); parts[4] == "" && nodes >= shortestPrefix && nodes <= longestPrefix {
		return Role{}, fmt.Errorf("%s: write /%d for a prefix length, or %[2]dnodes", text, nodes)
	} else if nodes > 0 {
		role.Length = min(32-bits.Len(uint(nodes*addressesPerNode+reserved-1)), longestPrefix)
	}
	if role.Length < shortestPrefix || role.Length > longestPrefix {
		return Role{}, fmt.Errorf("%s: a subnet is from /%d (11 addresses) to /%d (65,531)", text, longestPrefix, shortestPrefix)
	}
	return role, nil
}

// ParseFixed reads ROLE:ZONE=CIDR.
func ParseFixed(text string) (Slot, netip.Prefix, error) {
	name, cidr, _ := strings.Cut(text, "=")
	role, zone, _ := strings.Cut(name, ":")
	if role == "" || zone == "" || cidr == "" {
		return Slot{}, netip.Prefix{}, fmt.Errorf("%q is not of the form workers:us-east-1a=10.0.48.0/22", text)
	}
	block, err := ParseBlock(cidr)
	if err == nil && (block.Bits() < shortestPrefix || block.Bits() > longestPrefix) {
		err = fmt.Errorf("%s: a subnet is from /%d to /%d", block, longestPrefix, shortestPrefix)
	}
	return Slot{role, zone}, block, err
}

// ParseBlock reads an aligned IPv4 range.
func ParseBlock(text string) (netip.Prefix, error) {
	block, err := netip.ParsePrefix(strings.TrimSpace(text))
	switch {
	case err != nil || !block.Addr().Is4():
		return block, fmt.Errorf("%q is not an IPv4 range such as 10.0.0.0/16", text)
	case block != block.Masked():
		return block, fmt.Errorf("%s is not aligned; the block that holds it is %s", block, block.Masked())
	}
	return block, nil
}
