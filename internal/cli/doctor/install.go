package doctor

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/cluster-api-berth/berth/exp/api/v1beta2"
	"github.com/cluster-api-berth/berth/internal/cli/crdschema"
)

const (
	applyCRDs = "apply Berth's CRDs over the installed ones, and patch CAPA's components so that an upgrade does not put its own back. " +
		"Never delete a CRD: that deletes every pool"
	patchCAPA = "patch CAPA's components as the manual's page on switching from CAPA says"
)

// PoolKinds are the kinds that Berth and CAPA both define.
var PoolKinds = []string{infrav1.AWSMachinePoolKind, infrav1.AWSManagedMachinePoolKind}

// CRDName returns the name of a pool kind's CRD.
func CRDName(kind string) string { return resource(kind) + "." + infrav1.GroupVersion.Group }

func resource(kind string) string { return strings.ToLower(kind) + "s" }

func checkCRDs(site *Site) []Finding {
	var findings []Finding
	for _, kind := range PoolKinds {
		at := slices.IndexFunc(site.CRDs, func(crd apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == CRDName(kind) })
		own, err := crdschema.Definition(kind)
		switch {
		case err != nil:
			findings = append(findings, finding(Problem, "build berth again", "%v", err))
		case at < 0:
			findings = append(findings, finding(Problem, "install Berth's components", "the CRD of %s is not installed", kind))
		default:
			findings = append(findings, checkCRD(kind, &site.CRDs[at], own)...)
		}
	}
	return findings
}

func checkCRD(kind string, installed, own *apiextensionsv1.CustomResourceDefinition) []Finding {
	var findings []Finding
	var schema apiextensionsv1.JSONSchemaProps
	for _, version := range installed.Spec.Versions {
		if version.Name == infrav1.GroupVersion.Version && version.Served && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			schema = *version.Schema.OpenAPIV3Schema
		}
	}
	if missing := missingFields("", own.Spec.Versions[0].Schema.OpenAPIV3Schema, &schema); len(missing) > 0 {
		findings = append(findings, finding(Problem, applyCRDs, "the CRD of %s lacks %s, so it is CAPA's or an older Berth's", kind, some(missing)))
	} else if installed.Labels[clusterv1.GroupVersion.String()] == "" {
		findings = append(findings, finding(Problem, applyCRDs, "the CRD of %s lacks the label %s, by which Cluster API finds it", kind, clusterv1.GroupVersion))
	}
	if old := slices.DeleteFunc(slices.Clone(installed.Status.StoredVersions), func(v string) bool { return v == infrav1.GroupVersion.Version }); len(old) > 0 {
		findings = append(findings, finding(Problem,
			"while CAPA still runs, rewrite the pools with `kubectl get "+resource(kind)+" -A -o json | kubectl replace -f -`, "+
				"and then set the CRD's status.storedVersions to v1beta2 alone",
			"the CRD of %s may have objects stored as %s, which Berth's CRD does not have", kind, some(old)))
	}
	return findings
}

func missingFields(path string, want, have *apiextensionsv1.JSONSchemaProps) []string {
	if want.Items != nil && have.Items != nil && have.Items.Schema != nil {
		return missingFields(path, want.Items.Schema, have.Items.Schema)
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(want.Properties)) {
		wanted := want.Properties[name]
		if present, found := have.Properties[name]; found {
			missing = append(missing, missingFields(path+name+".", &wanted, &present)...)
		} else {
			missing = append(missing, path+name)
		}
	}
	return missing
}

func some(items []string) string {
	const longest = 4
	if len(items) > longest {
		return strings.Join(items[:longest], ", ") + " and " + strconv.Itoa(len(items)-longest) + " more"
	}
	return strings.Join(items, ", ")
}

func checkWebhooks(site *Site) []Finding {
	onPools := func(rule admissionv1.RuleWithOperations) bool {
		return slices.ContainsFunc(PoolKinds, func(kind string) bool { return slices.Contains(rule.Resources, resource(kind)) })
	}
	var findings []Finding
	for i := range site.Webhooks {
		var left []string
		for _, webhook := range site.Webhooks[i].Webhooks {
			// A policy engine may watch pools too, under a name of its own.
			if strings.HasSuffix(webhook.Name, infrav1.GroupVersion.Group) && slices.ContainsFunc(webhook.Rules, onPools) {
				left = append(left, webhook.Name)
			}
		}
		if len(left) > 0 {
			findings = append(findings, finding(Problem, "remove those entries, and "+patchCAPA,
				"%s still has %s. With CAPA's pool controllers off, they refuse every write to a pool", site.Webhooks[i].Name, some(left)))
		}
	}
	return findings
}

func checkControllers(site *Site) []Finding {
	var findings []Finding
	managers := 0
	for i := range site.Providers {
		deployment := &site.Providers[i]
		provider, name := deployment.Labels[clusterv1.ProviderNameLabel], deployment.Namespace+"/"+deployment.Name
		poolsOff := slices.Contains(strings.Split(flagValue(deployment, "--feature-gates"), ","), "MachinePool=false")
		switch {
		case deployment.Spec.Replicas != nil && *deployment.Spec.Replicas == 0:
		case strings.HasSuffix(provider, "berth"):
			if managers++; deployment.Status.AvailableReplicas == 0 {
				findings = append(findings, finding(Problem, "see `kubectl -n "+deployment.Namespace+" logs deployment/"+deployment.Name+"`",
					"Berth's manager %s has no available replica", name))
			}
		case provider == "cluster-api" && poolsOff:
			findings = append(findings, finding(Problem, "turn it on again. EXP_MACHINE_POOL=false turns it off in every provider, not in CAPA alone",
				"Cluster API's own MachinePool gate is off in %s", name))
		case provider != "infrastructure-aws" || poolsOff:
		case flagValue(deployment, "--watch-filter") != "":
			findings = append(findings, finding(Warning, "keep that label off Berth's pools and their MachinePools",
				"CAPA (%s) reconciles the pools labelled %s=%s", name, clusterv1.WatchLabel, flagValue(deployment, "--watch-filter")))
		default:
			findings = append(findings, finding(Problem, "set MachinePool=false in its --feature-gates: "+patchCAPA,
				"CAPA (%s) reconciles pools too, so two controllers would change one group", name))
		}
	}
	if managers == 0 {
		findings = append(findings, finding(Warning, "install Berth's components, unless the manager runs outside the cluster", "no Deployment of Berth's manager is running"))
	}
	return findings
}

// flagValue returns the last value of a flag, in either way of writing it.
func flagValue(deployment *appsv1.Deployment, flag string) string {
	value := ""
	for i := range deployment.Spec.Template.Spec.Containers {
		container := &deployment.Spec.Template.Spec.Containers[i]
		arguments := slices.Concat(container.Command, container.Args)
		for j, argument := range arguments {
			if rest, found := strings.CutPrefix(argument, flag+"="); found {
				value = rest
			} else if argument == flag && j+1 < len(arguments) {
				value = arguments[j+1]
			}
		}
	}
	return value
}
