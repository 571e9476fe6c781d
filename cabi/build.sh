#!/usr/bin/env bash
# Usage: cabi/build.sh c-shared|c-archive OUTPUT [FLAG...]
# Builds the library. The first build takes minutes, so it counts the packages as Go compiles them.
set -euo pipefail
mode=$1 output=$2
shift 2
export CGO_ENABLED=1

# Only the linker is told the mode. Told itself, `go build` compiles the C of every dependency again on each run, in
# search of a header to install. Both modes take the position-independent code of `pie`.
flags=(-buildmode=pie "-ldflags=-s -w -buildmode=$mode" "$@")

total=$(go list -deps -f '{{if .Stale}}{{.ImportPath}}{{end}}' "${flags[@]}" ./cabi | wc -l)
count=0
go build -v -o "$output" "${flags[@]}" ./cabi 2>&1 | while IFS= read -r line; do
  # Go names each package as it starts on it. Any other line is a message, and has a space or a colon.
  if [[ $line == *[[:space:]:]* ]]; then
    echo "$line" >&2
    continue
  fi
  count=$((count + 1))
  if ((count == 1 || count % 25 == 0 || count == total)); then
    echo "Compiling package $count of $((total)), after $SECONDS s"
  fi
done
echo "Built $output in $SECONDS s"
