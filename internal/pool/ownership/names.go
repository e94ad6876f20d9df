package ownership

import (
	"strings"

	"github.com/cluster-api-berth/berth/internal/digest"
)

// AWS's limits on names.
const (
	longestGroupName     = 255
	shortestTemplateName = 3
	longestTemplateName  = 128
	longestNodegroupName = 63
	longestRoleName      = 64
	suffixDigits         = 8
)

// GroupNames returns CAPA's name for the pool's group, and the name to take if another has that.
func (p Pool) GroupNames() [2]string {
	return [2]string{p.Name, suffixed(p.Name, p.ID(), longestGroupName)}
}

// TemplateNames returns the name that is wanted for a launch template, and the
// name to take if another has that.
func (p Pool) TemplateNames(wanted string) [2]string {
	own := suffixed(wanted, p.ID(), longestTemplateName)
	if len(wanted) < shortestTemplateName || len(wanted) > longestTemplateName {
		return [2]string{own, own}
	}
	return [2]string{wanted, own}
}

// DefaultNodegroupName is <namespace>_<name>, shortened to fit.
func (p Pool) DefaultNodegroupName() string {
	return fit(p.Namespace+"_"+strings.ReplaceAll(p.Name, ".", "_"), longestNodegroupName)
}

// NodegroupNames returns the two names between which a pool's nodegroup moves.
func (p Pool) NodegroupNames(first string) [2]string {
	return [2]string{first, suffixed(first, p.ID(), longestNodegroupName)}
}

// RoleName is the name of a node role that is made for the pool alone.
func (p Pool) RoleName() string {
	return suffixed(p.Cluster+"-"+p.Name, p.ID(), longestRoleName)
}

func fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return suffixed(name, name, limit)
}

func suffixed(name, distinction string, limit int) string {
	return name[:min(len(name), limit-suffixDigits-1)] + "-" + digest.Of(distinction)[:suffixDigits]
}
