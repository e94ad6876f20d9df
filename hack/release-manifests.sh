#!/usr/bin/env bash
# Writes what clusterctl needs of a release: release-manifests.sh DIRECTORY IMAGE
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
out=$1 image=$2

kubectl=$("$root/hack/install.sh" envtest)/kubectl
mkdir -p "$out"
"$kubectl" kustomize "$root/config/release" | sed "s|image: berth\$|image: $image|" >"$out/infrastructure-components.yaml"
cp "$root/metadata.yaml" "$root"/templates/*.yaml "$out"
