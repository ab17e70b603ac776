# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: where scripts/setup installs.
tools=${CUDRIVE_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cudrive-test-tools}
