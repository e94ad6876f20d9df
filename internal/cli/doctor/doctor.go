// Package doctor judges whether a management cluster is fit for Berth. It changes nothing.
package doctor

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/cluster-api-berth/berth/internal/cli/manifest"
	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
)

// Site is what was read of a management cluster.
type Site struct {
	// CRDs holds the installed CRDs of the pool kinds.
	CRDs []apiextensionsv1.CustomResourceDefinition
	// Webhooks holds the configurations of both kinds, which agree in all that is read here.
	Webhooks []admissionv1.ValidatingWebhookConfiguration
	// Providers holds the Deployments of Cluster API providers.
	Providers []appsv1.Deployment
	// Identities holds the kind and name of each of CAPA's identities.
	Identities [][2]string
	Objects    *manifest.Resolved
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
		{"crds", "both pool CRDs have Berth's fields, and store v1beta2 alone", checkCRDs},
		{"webhooks", "none of CAPA's webhooks is left on the pool kinds", checkWebhooks},
		{"controllers", "Berth's manager is up, and nothing else reconciles pools", checkControllers},
		{"credentials", "every cluster's identity exists, and no pool reports trouble with AWS", checkCredentials},
		{"pools", "every running pool is where the rules put it", checkPools},
	} {
		findings := check.run(site)
		if len(findings) == 0 {
			findings = []Finding{{Status: OK, Message: check.clear}}
		}
		for _, f := range findings {
			f.Check = check.name
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

// Healthy says that no finding is a problem.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Problem })
}

// Show lists the findings, each with its fix.
func (r Report) Show(page *terminal.Page) {
	styles := map[Status]terminal.Style{OK: terminal.Green, Warning: terminal.Yellow, Problem: terminal.Red}
	var rows [][]terminal.Cell
	for _, f := range r.Findings {
		rows = append(rows, []terminal.Cell{{Text: f.Check}, {Text: string(f.Status), Style: styles[f.Status]}, {Text: f.Message}})
		if f.Fix != "" {
			rows = append(rows, []terminal.Cell{{}, {}, {Text: "Fix: " + f.Fix, Style: terminal.Bold}})
		}
	}
	page.Table([]string{"CHECK", "STATUS", "FINDING"}, rows)
}
