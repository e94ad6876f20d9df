// Package crd embeds Berth's CustomResourceDefinitions.
package crd

import "embed"

// Bases holds the generated files, under bases/.
//
//go:embed bases/*.yaml
var Bases embed.FS
