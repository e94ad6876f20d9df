package openshift

import (
	"cmp"
	"maps"
	"slices"
)

// Naming is the way in which an installer release names subnets and security groups.
type Naming string

// The namings. Either writes filters that match both.
const (
	Either  Naming = "either"
	Current Naming = "current"
	Legacy  Naming = "legacy"
)

func (g *generator) byNaming(current []string, legacy string) []string {
	switch g.Naming {
	case Current:
		return current
	case Legacy:
		return []string{legacy}
	default:
		return append(current, legacy)
	}
}

type nameAndValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type nameAndType struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

type volume struct {
	Type       string    `json:"volumeType"`
	Size       int       `json:"volumeSize"`
	IOPS       int       `json:"iops,omitempty"`
	Throughput int       `json:"throughputMib,omitempty"`
	Encrypted  bool      `json:"encrypted"`
	KMSKey     reference `json:"kmsKey,omitzero"`
}

// provider returns a role's provider spec, without a zone or a subnet: the newest machine's, if there is one.
func (g *generator) provider(role string, settings *machinePlatform) providerSpec {
	if machines := g.machines[role]; len(machines) > 0 {
		spec := maps.Clone(machines[len(machines)-1].Spec.ProviderSpec.Value)
		delete(spec, "subnet")
		return inZone(spec, "")
	}
	root := settings.RootVolume
	spec := providerSpec{
		"apiVersion": machineAPIVersion, "kind": "AWSMachineProviderConfig", "deviceIndex": 0,
		"ami": g.image(settings), "instanceType": settings.Type, "placement": map[string]any{"region": g.Region()},
		"blockDevices":       []map[string]volume{{"ebs": {root.Type, root.Size, root.IOPS, root.Throughput, true, reference{ARN: root.KMSKeyARN}}}},
		"iamInstanceProfile": reference{ID: cmp.Or(settings.IAMProfile, g.InfraID+"-"+role+"-profile")},
		"credentialsSecret":  nameAndType{Name: "aws-cloud-credentials"}, "userDataSecret": nameAndType{Name: role + "-user-data"},
		"securityGroups": g.securityGroups(role, settings), "tags": g.tags(),
	}
	if settings.MetadataService.Authentication != "" {
		spec["metadataServiceOptions"] = settings.MetadataService
	}
	if role == master {
		balancers := []nameAndType{{g.InfraID + "-int", "network"}}
		if g.config.Publish != "Internal" {
			balancers = append(balancers, nameAndType{g.InfraID + "-ext", "network"})
		}
		spec["loadBalancers"] = balancers
	}
	return spec
}

// inZone returns a copy of a provider spec in a zone, or for "" in none.
func inZone(spec providerSpec, zone string) providerSpec {
	place := map[string]any{}
	if old, ok := spec["placement"].(map[string]any); ok {
		maps.Copy(place, old)
	}
	if place["availabilityZone"] = zone; zone == "" {
		delete(place, "availabilityZone")
	}
	spec = maps.Clone(spec)
	spec["placement"] = place
	return spec
}

func (g *generator) image(settings *machinePlatform) reference {
	if id := cmp.Or(settings.AMIID, g.AMI); id != "" {
		return reference{ID: id}
	}
	name := g.InfraID + "-ami-" + g.Region()
	g.warnings = append(g.warnings, "no AMI is given, so the one tagged Name="+name+
		" is used, which exists only if the installer copied it; set amiID or --ami")
	return named(name)
}

func (g *generator) securityGroups(role string, settings *machinePlatform) []reference {
	current := []string{g.InfraID + "-node", g.InfraID + "-lb"}
	if role == master {
		current = append(current, g.InfraID+"-controlplane")
	}
	names := g.byNaming(current, g.InfraID+"-"+role+"-sg")
	// One filter finds whichever of the names exist. The installer's own form is a filter for each.
	groups := []reference{named(names...)}
	if g.Naming == Current {
		groups = nil
		for _, name := range names {
			groups = append(groups, named(name))
		}
	}
	for _, id := range slices.Sorted(slices.Values(settings.SecurityGroupIDs)) {
		groups = append(groups, reference{ID: id})
	}
	return groups
}

func (g *generator) tags() []nameAndValue {
	tags := []nameAndValue{{"kubernetes.io/cluster/" + g.InfraID, "owned"}}
	userTags := g.config.Platform.AWS.UserTags
	for _, key := range slices.Sorted(maps.Keys(userTags)) {
		if key != tags[0].Name {
			tags = append(tags, nameAndValue{key, userTags[key]})
		}
	}
	return tags
}
