#!/usr/bin/env bash
# Fails if the exported Go API breaks a program that was written against commit 3673ae7.
#
# api-3673ae7.gz is what `apidiff -m -w` wrote in a checkout of that commit without test/ and hack/.
# apidiff itself ignores internal/.
set -euo pipefail
cd "$(dirname "$0")/.."

record=$(mktemp)
trap 'rm "$record"' EXIT
gzip -dc hack/api-3673ae7.gz >"$record"

# apidiff exits with 0 whatever it finds.
breaks=$(apidiff -m -incompatible "$record" "$(go list -m)" 2> >(grep -v '^Ignoring internal package' >&2))
if [[ -n $breaks ]]; then
	echo "$breaks" >&2
	echo "These changes break the Go API of 3673ae7. Keep the old declarations, and add new ones beside them." >&2
	exit 1
fi
