// Package doctor judges whether a management cluster is fit for Berth. It changes nothing.
package doctor

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
	"github.com/cluster-api-berth/berth/internal/handover"
)

// Site is what was read of a management cluster.
type Site struct {
	// CRDs holds the installed CRDs of Berth's kinds.
	CRDs     []apiextensionsv1.CustomResourceDefinition
	Webhooks []handover.Configuration
	// Providers holds the Deployments of Cluster API providers.
	Providers []appsv1.Deployment
	// Managers holds Berth's, and has one with no Deployment if the cluster has none.
	Managers []Manager
	// InventoryVersion is CAPA's version as clusterctl recorded it, if it did.
	InventoryVersion string
	// Identities holds CAPA's static and role identities by kind and name, with the ARN of a role.
	Identities map[[2]string]string
	Objects    *manifest.Resolved
	// stored holds whole objects by kind, namespace and name. Objects has only what placement reads.
	stored map[[3]string]*unstructured.Unstructured
	// Permissions is nil if IAM was not asked.
	Permissions []Permissions
	// Plan compares the pools with AWS. It is nil if AWS was not asked, or AWSError says why it failed.
	Plan     *plan.Plan
	AWSError error
}

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Skipped Status = "skipped"
	Warning Status = "warning"
	Problem Status = "problem"
)

// Finding is one outcome of a check. Fix is empty if Status is OK.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Report is the outcome of all checks.
type Report struct {
	Findings []Finding `json:"findings"`
}

func finding(status Status, fix, format string, args ...any) Finding {
	return Finding{Status: status, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// Examine runs every check.
func Examine(site *Site) Report {
	var report Report
	for _, check := range []struct {
		name, clear string
		run         func(*Site) []Finding
	}{
		{"crds", "the CRDs have Berth's fields, and store v1beta2 alone", checkCRDs},
		{"webhooks", "CAPA's webhooks do not get in the way of Berth's pools", checkWebhooks},
		{"controllers", "Berth's manager is up, and no pool has two controllers", checkControllers},
		{"handover", site.shares(), checkHandOver},
		{"credentials", "every cluster's identity exists, and no pool reports trouble with AWS", checkCredentials},
		{"permissions", "IAM allows every call that the manager makes", checkPermissions},
		{"pools", "every running pool is where the rules put it", checkPools},
	} {
		report.Add(check.name, check.clear, check.run(site))
	}
	return report
}

// Add records a check's findings or, if it has none, that all is clear.
func (r *Report) Add(check, clear string, findings []Finding) {
	if len(findings) == 0 {
		findings = []Finding{{Status: OK, Message: clear}}
	}
	for _, f := range findings {
		f.Check = check
		r.Findings = append(r.Findings, f)
	}
}

// Healthy says that no finding is a problem.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Problem })
}

// Show lists the findings, each with its fix.
func (r Report) Show(page *terminal.Page) { r.ShowUnder(page, "CHECK") }

// ShowUnder is Show with another heading for the first column.
func (r Report) ShowUnder(page *terminal.Page, first string) {
	styles := map[Status]terminal.Style{OK: terminal.Green, Warning: terminal.Yellow, Problem: terminal.Red}
	var rows [][]terminal.Cell
	for _, f := range r.Findings {
		rows = append(rows, []terminal.Cell{{Text: f.Check}, {Text: string(f.Status), Style: styles[f.Status]}, {Text: f.Message}})
		if f.Fix != "" {
			rows = append(rows, []terminal.Cell{{}, {}, {Text: "Fix: " + f.Fix, Style: terminal.Bold}})
		}
	}
	page.Table([]string{first, "STATUS", "FINDING"}, rows)
}
