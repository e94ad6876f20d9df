package carve

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// space is the free addresses of a VPC, as the largest aligned blocks that they form.
type space []netip.Prefix

func halves(block netip.Prefix) (low, high netip.Prefix) {
	length, address := block.Bits()+1, block.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])|1<<(32-length))
	return netip.PrefixFrom(block.Addr(), length), netip.PrefixFrom(netip.AddrFrom4(address), length)
}

// without returns the space less a block.
func (s space) without(taken netip.Prefix) space {
	var rest space
	for _, block := range s {
		if !block.Overlaps(taken) {
			rest = append(rest, block)
			continue
		}
		for block.Bits() < taken.Bits() {
			inside, outside := halves(block)
			if !inside.Overlaps(taken) {
				inside, outside = outside, inside
			}
			block, rest = inside, append(rest, outside)
		}
	}
	return rest
}

func contains(block, inner netip.Prefix) bool {
	return block.Bits() <= inner.Bits() && block.Overlaps(inner)
}

func (s space) has(inner netip.Prefix) bool {
	return slices.ContainsFunc(s, func(block netip.Prefix) bool { return contains(block, inner) })
}

// bestFit returns the start of the smallest block that is large enough, so that larger ones stay whole.
func (s space) bestFit(length int) (netip.Prefix, bool) {
	fitting := slices.DeleteFunc(slices.Clone(s), func(block netip.Prefix) bool { return block.Bits() > length })
	if len(fitting) == 0 {
		return netip.Prefix{}, false
	}
	best := slices.MinFunc(fitting, func(a, b netip.Prefix) int { return cmp.Or(b.Bits()-a.Bits(), a.Addr().Compare(b.Addr())) })
	return netip.PrefixFrom(best.Addr(), length), true
}

// String lists the largest blocks.
func (s space) String() string {
	const longest = 8
	if len(s) == 0 {
		return "nothing"
	}
	sorted := slices.SortedFunc(slices.Values(s), func(a, b netip.Prefix) int { return cmp.Or(a.Bits()-b.Bits(), a.Addr().Compare(b.Addr())) })
	var texts []string
	for _, block := range sorted[:min(len(s), longest)] {
		texts = append(texts, block.String())
	}
	if len(s) > longest {
		texts = append(texts, fmt.Sprintf("%d more blocks", len(s)-longest))
	}
	return strings.Join(texts, ", ")
}
