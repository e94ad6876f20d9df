//go:build e2e

package e2e

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cluster-api-berth/berth/test/stack"
)

// packImage packs bin/berth as `make image` packs a release's builds.
func packImage(t *testing.T) (dir string) {
	dir, root := t.TempDir(), must(filepath.Abs("../.."))(t)
	must(stack.Run(t.Context(), os.Environ(), filepath.Join(root, ".tools/bin/pack-image"), "-version="+releaseVersion, "-out="+dir, filepath.Join(root, "bin/berth")))(t)
	return dir
}

type image struct {
	files        string
	Architecture string
	Config       struct {
		User       string
		Entrypoint []string
	}
}

// unpackImage follows the OCI layout by itself, and so shares no library with the packer.
func unpackImage(t *testing.T, dir string) image {
	type descriptor struct{ Digest string }
	blob := func(d descriptor) string {
		path := filepath.Join(dir, "oci/blobs", strings.Replace(d.Digest, ":", "/", 1))
		check(t, differ(fmt.Sprintf("sha256:%x", sha256.Sum256(must(os.ReadFile(path))(t))), d.Digest))
		return path
	}
	type document struct {
		Manifests, Layers []descriptor
		Config            descriptor
	}
	platforms := readJSON[document](t, blob(readJSON[document](t, filepath.Join(dir, "oci/index.json")).Manifests[0]))
	manifest := readJSON[document](t, blob(platforms.Manifests[0]))
	unpacked := readJSON[image](t, blob(manifest.Config))
	unpacked.files = t.TempDir()
	for _, layer := range manifest.Layers {
		must(stack.Run(t.Context(), nil, "tar", "-xzf", blob(layer), "-C", unpacked.files))(t)
	}
	return unpacked
}

func readJSON[T any](t *testing.T, path string) (value T) {
	check(t, json.Unmarshal(must(os.ReadFile(path))(t), &value))
	return value
}

// Each site runs its manager from such an image: see asDeployed.
func TestTheImageIsReproducibleAndComplete(t *testing.T) {
	t.Parallel()
	first, second := packImage(t), packImage(t)
	sums := string(must(os.ReadFile(filepath.Join(first, "SHA256SUMS")))(t))
	check(t, differ(string(must(os.ReadFile(filepath.Join(second, "SHA256SUMS")))(t)), sums))
	for line := range strings.Lines(sums) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		check(t, differ(fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(second, name)))(t))), sum))
	}

	unpacked := unpackImage(t, first)
	version := must(stack.Run(t.Context(), nil, filepath.Join(unpacked.files, unpacked.Config.Entrypoint[0]), "version"))(t)
	certificates := must(os.ReadFile(filepath.Join(unpacked.files, "etc/ssl/certs/ca-certificates.crt")))(t)
	modules := map[string]bool{}
	for _, module := range readJSON[struct{ Packages []struct{ Name string } }](t, filepath.Join(first, "berth-linux-"+runtime.GOARCH+".spdx.json")).Packages {
		modules[module.Name] = true
	}
	check(t, errors.Join(
		differ(strings.Contains(sums, "oci/index.json"), true),
		differ(unpacked.Architecture, runtime.GOARCH),
		differ(unpacked.Config.User, "65532:65532"),
		differ(strings.Fields(version)[0], "berth"),
		differ(x509.NewCertPool().AppendCertsFromPEM(certificates), true),
		differ(modules["stdlib"] && modules["sigs.k8s.io/cluster-api"] && modules["github.com/aws/aws-sdk-go-v2"], true),
	))
}
