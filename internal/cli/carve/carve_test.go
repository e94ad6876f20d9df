package carve_test

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cluster-api-berth/berth/internal/cli/carve"
	"github.com/cluster-api-berth/berth/pkg/placement"
)

func blocks(text string) []netip.Prefix {
	var all []netip.Prefix
	for field := range strings.FieldsSeq(text) {
		all = append(all, netip.MustParsePrefix(field))
	}
	return all
}

func TestCarve(t *testing.T) {
	for _, c := range []struct{ name, ranges, taken, roles, fixed, want string }{
		{"day one", "10.0.0.0/16", "", "m=/24:public w=/20", "", "10.0.32.0/24 10.0.33.0/24 10.0.0.0/20 10.0.16.0/20"},
		{"holes come first", "10.0.0.0/16", "10.0.128.0/18 10.0.192.0/24", "w=/24", "", "10.0.193.0/24 10.0.194.0/24"},
		{"a second range", "10.0.0.0/24 10.9.0.0/23", "", "w=/24", "", "10.0.0.0/24 10.9.0.0/24"},
		{"a fixed range", "10.0.0.0/16", "", "w=/20", "w:b=10.0.4.0/22", "10.0.16.0/20 10.0.4.0/22"},
		{"nodes that just fit, and one more", "10.0.0.0/16", "", "x=252nodes w=251", "", "10.0.0.0/23 10.0.2.0/23 10.0.4.0/24 10.0.5.0/24"},
		{"no room", "10.0.0.0/22", "10.0.1.0/24", "w=/23", "", "no room for a /23 for w in b; before any new subnet, the VPC has free: 10.0.2.0/23, 10.0.0.0/24"},
		{"fixed on a taken range", "10.0.0.0/16", "10.0.4.0/28", "w=/24", "w:a=10.0.4.0/24", "overlaps another subnet"},
		{"fixed outside", "10.0.0.0/16", "", "w=/24", "w:a=10.1.0.0/24", "outside the VPC"},
		{"fixed in no slot", "10.0.0.0/16", "", "w=/24", "w:z=10.0.0.0/24", "not among the roles and zones"},
		{"unaligned", "10.0.0.0/16", "", "w=/24", "w:a=10.0.1.0/22", "the block that holds it is 10.0.0.0/22"},
		{"too small", "10.0.0.0/16", "", "w=/29", "", "a subnet is from /28"},
		{"a role twice", "10.0.0.0/16", "", "w=/24 w=/25", "", "given twice"},
	} {
		request := carve.Request{Ranges: blocks(c.ranges), Taken: blocks(c.taken), Zones: []string{"b", "a"}}
		var failure error
		for text := range strings.FieldsSeq(c.roles) {
			role, err := carve.ParseRole(text, 1)
			request.Roles, failure = append(request.Roles, role), errors.Join(failure, err)
		}
		if c.fixed != "" {
			slot, block, err := carve.ParseFixed(c.fixed)
			request.Fixed, failure = map[carve.Slot]netip.Prefix{slot: block}, errors.Join(failure, err)
		}
		var result carve.Result
		if failure == nil {
			result, failure = carve.Carve(request)
		}
		var got []netip.Prefix
		for _, subnet := range result.Subnets {
			got = append(got, subnet.CIDR)
		}
		if text := fmt.Sprint(got, failure); !strings.Contains(text, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, text, c.want)
		}
	}
}

// The property's VPC is 10.0.0.0/18, and its smallest subnet a /24.
const units = 64

func block(unit, length int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, byte(unit), 0}), length).Masked()
}

func freeBlocks(taken []netip.Prefix, length int) int {
	count := 0
	for unit := 0; unit < units; unit += 1 << (24 - length) {
		if !slices.ContainsFunc(taken, block(unit, length).Overlaps) {
			count++
		}
	}
	return count
}

func TestProperties(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		request := carve.Request{Ranges: []netip.Prefix{block(0, 18)}, Zones: []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(t, "zones")]}
		for range rapid.IntRange(0, 6).Draw(t, "taken") {
			request.Taken = append(request.Taken, block(rapid.IntRange(0, units-1).Draw(t, "at"), rapid.IntRange(21, 24).Draw(t, "length")))
		}
		lengths := rapid.SliceOfN(rapid.IntRange(20, 24), 1, 3).Draw(t, "roles")
		for i, length := range lengths {
			request.Roles = append(request.Roles, carve.Role{Name: fmt.Sprint(i), Length: length})
		}
		// There is room exactly if, at each size, the subnets of that size and larger fit in the free blocks of that size.
		possible := true
		for size := 20; size <= 24; size++ {
			needed := 0
			for _, length := range lengths {
				if length <= size {
					needed += len(request.Zones) << (size - length)
				}
			}
			possible = possible && needed <= freeBlocks(request.Taken, size)
		}
		result, err := carve.Carve(request)
		if possible != (err == nil) {
			t.Fatalf("possible: %t, but the error is %v", possible, err)
		}
		taken := slices.Clone(request.Taken)
		for i, subnet := range result.Subnets {
			cidr := subnet.CIDR
			if cidr != cidr.Masked() || cidr.Bits() != lengths[i/len(request.Zones)] || !request.Ranges[0].Contains(cidr.Addr()) || slices.ContainsFunc(taken, cidr.Overlaps) {
				t.Fatalf("%s does not belong among %v", cidr, taken)
			}
			taken = append(taken, cidr)
		}
		// A lone subnet breaks up a larger block only if every place for it would.
		if len(result.Subnets) == 1 {
			for size := 18; size < lengths[0]; size++ {
				larger := freeBlocks(request.Taken, size)
				if freeBlocks(request.Taken, lengths[0]) > larger<<(lengths[0]-size) && freeBlocks(taken, size) < larger {
					t.Fatalf("%s breaks up a /%d for nothing", result.Subnets[0].CIDR, size)
				}
			}
		}
	})
}

func TestAnInterruptedRunIsFinished(t *testing.T) {
	site := carve.Site{Ranges: blocks("10.0.0.0/16"), Facts: placement.Facts{
		VPCID: "vpc",
		Reported: []placement.ReportedSubnet{
			{ID: "half-made", VPCID: "vpc", Zone: "a", CIDR: block(9, 24), Tags: map[string]string{carve.RoleTag: "w"}},
			{ID: "private", VPCID: "vpc", Zone: "a", CIDR: block(0, 24)},
		},
		RouteTables: []placement.RouteTable{
			{ID: "main", VPCID: "vpc", Main: true, InternetGateway: true}, {ID: "nat", VPCID: "vpc", SubnetIDs: []string{"private"}},
		},
	}}
	steps := func(role carve.Role) string {
		request := carve.Request{Zones: []string{"a"}, Roles: []carve.Role{role}}
		if err := site.Complete(&request); err != nil {
			t.Fatal(err)
		}
		result, err := carve.Carve(request)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(site.Steps(&result))
	}
	for role, want := range map[carve.Role]string{
		{Name: "w", Length: 24}:               "[finish w-a 10.0.9.0/24 with nat of private]",
		{Name: "w", Length: 23}:               "range cannot change",
		{Name: "x", Length: 24, Public: true}: "a has no public subnet",
	} {
		if got := steps(role); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s, want %s", role, got, want)
		}
	}
}
