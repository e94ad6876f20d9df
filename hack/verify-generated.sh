#!/usr/bin/env bash
# Fails if `make generate` adds or changes a file. Other uncommitted edits do not count.
set -euo pipefail
cd "$(dirname "$0")/.."

checksums() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum 2>/dev/null | sort -k3 || true; }

before=$(checksums)
make --no-print-directory generate
if ! diff <(echo "$before") <(checksums); then
	echo "Generated files were out of date: commit the result of 'make generate'." >&2
	exit 1
fi
