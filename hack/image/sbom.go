package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// These are the parts of SPDX 2.3 that name a program's modules.
type (
	document struct {
		Version       string         `json:"spdxVersion"`
		DataLicense   string         `json:"dataLicense"`
		ID            string         `json:"SPDXID"`
		Name          string         `json:"name"`
		Namespace     string         `json:"documentNamespace"`
		Creation      creation       `json:"creationInfo"`
		Packages      []module       `json:"packages"`
		Relationships []relationship `json:"relationships"`
	}
	creation struct {
		Created  time.Time `json:"created"`
		Creators []string  `json:"creators"`
	}
	module struct {
		ID            string      `json:"SPDXID"`
		Name          string      `json:"name"`
		Version       string      `json:"versionInfo"`
		Download      string      `json:"downloadLocation"`
		FilesAnalyzed bool        `json:"filesAnalyzed"`
		References    []reference `json:"externalRefs"`
	}
	reference struct {
		Category string `json:"referenceCategory"`
		Type     string `json:"referenceType"`
		Locator  string `json:"referenceLocator"`
	}
	relationship struct {
		From string `json:"spdxElementId"`
		Type string `json:"relationshipType"`
		To   string `json:"relatedSpdxElement"`
	}
)

// writeSBOM lists what the linker recorded in a build, and the module that the certificates come from.
func writeSBOM(path string, b build, version string) error {
	name := "berth-" + version + "-linux-" + b.platform.Architecture
	d := document{
		Version: "SPDX-2.3", DataLicense: "CC0-1.0", ID: "SPDXRef-DOCUMENT", Name: name,
		Namespace: fmt.Sprintf("https://%s/spdx/%s-%x", b.Main.Path, name, sha256.Sum256(b.program)),
		Creation:  creation{epoch, []string{"Tool: berth-pack-image"}},
	}
	modules := slices.Concat([]*debug.Module{{Path: b.Main.Path, Version: version}, {Path: "stdlib", Version: strings.TrimPrefix(b.GoVersion, "go")}}, b.Deps)
	packer, _ := debug.ReadBuildInfo()
	for _, dependency := range packer.Deps {
		if strings.Contains(dependency.Path, "/x509roots/") {
			modules = append(modules, dependency)
		}
	}
	for i, m := range modules {
		id := fmt.Sprint("SPDXRef-Package-", i)
		d.Packages = append(d.Packages, module{
			ID: id, Name: m.Path, Version: m.Version, Download: "NOASSERTION",
			References: []reference{{"PACKAGE-MANAGER", "purl", "pkg:golang/" + m.Path + "@" + url.QueryEscape(m.Version)}},
		})
		link := relationship{d.Packages[0].ID, "DEPENDS_ON", id}
		if i == 0 {
			link = relationship{d.ID, "DESCRIBES", id}
		}
		d.Relationships = append(d.Relationships, link)
	}
	text, err := json.MarshalIndent(d, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
