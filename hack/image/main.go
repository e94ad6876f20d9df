// Command image packs builds of berth into a multi-platform image in an OCI layout, with SBOMs and
// checksums. It needs no daemon and no base image, and the same builds give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

func main() {
	version := flag.String("version", "", "the image's tag")
	out := flag.String("out", "", "an empty or new directory to write to")
	flag.Parse()
	if err := run(*version, *out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "pack-image:", err)
		os.Exit(1)
	}
}

func run(version, out string, programs []string) error {
	if version == "" || out == "" || len(programs) == 0 {
		return errors.New("usage: pack-image -version TAG -out DIRECTORY PROGRAM, with a program for each architecture")
	}
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", out)
	}
	store, err := layout.Write(filepath.Join(out, "oci"), empty.Index)
	if err != nil {
		return err
	}
	var platforms v1.ImageIndex = empty.Index
	for _, path := range programs {
		b, err := readBuild(path)
		if err != nil {
			return err
		}
		image, err := imageOf(b, version)
		if err != nil {
			return err
		}
		platforms = mutate.AppendManifests(platforms, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &b.platform}})
		if err := writeSBOM(filepath.Join(out, "berth-linux-"+b.platform.Architecture+".spdx.json"), b, version); err != nil {
			return err
		}
	}
	if err := store.AppendIndex(platforms, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": version})); err != nil {
		return err
	}
	digest, err := platforms.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s:%s@%s\n", store, version, digest)
	return writeChecksums(out)
}

// build is a compiled berth.
type build struct {
	*buildinfo.BuildInfo
	program  []byte
	platform v1.Platform
}

func readBuild(path string) (b build, err error) {
	if b.program, err = os.ReadFile(path); err != nil {
		return b, err
	}
	if b.BuildInfo, err = buildinfo.Read(bytes.NewReader(b.program)); err != nil {
		return b, fmt.Errorf("%s: %w", path, err)
	}
	for _, setting := range b.Settings {
		switch setting.Key {
		case "GOOS":
			b.platform.OS = setting.Value
		case "GOARCH":
			b.platform.Architecture = setting.Value
		}
	}
	return b, nil
}

// writeChecksums lists every file, as `sha256sum --check` reads it.
func writeChecksums(dir string) error {
	var sums []byte
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), path)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
