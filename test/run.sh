#!/usr/bin/env bash
# Runs every suite. Vet is left to `make lint`.
set -euo pipefail
cd "$(dirname "$0")/.."

go_test() { go test -json -vet=off "$@"; }

suites() {
  if ! command -v cc >/dev/null || ! command -v npm >/dev/null; then
    echo '{"Action":"output","Package":"test","Test":"ibmmq","Output":"    the suites of the ibmmq build need cc and npm\n"}'
    echo '{"Action":"skip","Package":"test","Test":"ibmmq"}'
    go_test ./...
    return
  fi
  test/standin/build.sh >&2 || return
  local status=0
  # The slowest suite is named first, so that it starts first.
  go_test -tags ibmmq ./test/e2e ./... || status=$?
  # Only the commands differ in a build without MQ support.
  go_test -run WithoutMQ ./internal/cli || status=$?
  return $status
}

# Debug information is a good part of the time that a first run spends compiling.
GOFLAGS="$(go env GOFLAGS) -gcflags=all=-dwarf=false"
export GOFLAGS CGO_CFLAGS="-O2 -g -I$PWD/.build/mq/inc" CGO_LDFLAGS="-L$PWD/.build/mq/lib64 -Wl,-rpath,$PWD/.build/mq/lib64"
suites | go run ./test/report
