package launchtemplate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cluster-api-berth/berth/exp/api/v1beta2"
)

// Difference is a field in which two contents launch different instances.
type Difference struct{ Field, Old, New string }

// Differences compares content with an older one, user data and tags aside.
// A value that is left out equals EC2's default.
func (c *Content) Differences(old *Content) []Difference {
	root := cmp.Or(c.RootDevice, old.RootDevice)
	before, after := old.fields(root), c.fields(root)
	if old.BootstrapSecret == "" {
		// Early releases of CAPA did not record it.
		delete(after, "bootstrapSecret")
	}
	var differences []Difference
	for _, field := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		if before[field] != after[field] {
			differences = append(differences, Difference{field, before[field], after[field]})
		}
	}
	return differences
}

// fields gives each setting's value by its path. It goes by JSON, so a new field of the API needs no line here.
func (c *Content) fields(rootDevice string) map[string]string {
	fields := map[string]string{"ami.id": c.ImageID, "securityGroups": strings.Join(c.SecurityGroupIDs, ", "), "bootstrapSecret": c.BootstrapSecret}
	settings := c.resolvedSettings()
	volumes := slices.Clone(settings.NonRootVolumes)
	if root := settings.RootVolume; root != nil {
		volumes = append(volumes, *root)
		volumes[len(volumes)-1].DeviceName = c.RootDevice
	}
	for _, volume := range volumes {
		path := "nonRootVolumes[" + volume.DeviceName + "]"
		if volume.DeviceName == rootDevice {
			path = "rootVolume"
		}
		if volume.DeviceName = ""; volume.EncryptionKey != "" {
			volume.Encrypted = new(true)
		}
		flatten(fields, path+".", volume)
	}
	metadata := ptr.Deref(settings.InstanceMetadataOptions, v1beta2.InstanceMetadataOptions{})
	settings.InstanceMetadataOptions = &v1beta2.InstanceMetadataOptions{
		HTTPEndpoint: cmp.Or(metadata.HTTPEndpoint, "enabled"), HTTPProtocolIPv6: cmp.Or(metadata.HTTPProtocolIPv6, "disabled"),
		HTTPPutResponseHopLimit: cmp.Or(metadata.HTTPPutResponseHopLimit, 1), HTTPTokens: cmp.Or(metadata.HTTPTokens, "optional"),
		InstanceMetadataTags: cmp.Or(metadata.InstanceMetadataTags, "disabled"),
	}
	if spot := settings.SpotMarketOptions; spot != nil {
		// EC2 pads a price with zeros.
		if price, err := strconv.ParseFloat(spot.MaxPrice, 64); err == nil {
			settings.SpotMarketOptions = &v1beta2.SpotMarketOptions{MaxPrice: fmt.Sprint(price)}
		}
	}
	settings.RootVolume, settings.NonRootVolumes = nil, nil
	flatten(fields, "", settings)
	if settings.PublicIP != nil {
		// Here false differs from left out.
		fields["publicIP"] = strconv.FormatBool(*settings.PublicIP)
	}
	return fields
}

// flatten adds a value's leaves to fields. False counts as left out.
func flatten[T any](fields map[string]string, prefix string, value T) {
	var parts map[string]json.RawMessage
	encoded, _ := json.Marshal(value) // The API's types always encode.
	if json.Unmarshal(encoded, &parts) == nil {
		for name, part := range parts {
			flatten(fields, prefix+name+".", part)
		}
	} else if text := strings.Trim(string(encoded), `"`); text != "false" {
		fields[strings.TrimSuffix(prefix, ".")] = text
	}
}
