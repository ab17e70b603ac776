name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      arguments:
        description: What to pass on to scripts/test
        type: string

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian 12 has every clang and gcc that the tests use.
    container:
      image: rust:1.95-bookworm
      # The tests of full disks mount them in user namespaces, which a plain container forbids.
      options: --init --privileged
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - name: Install pip, rustfmt and clippy
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends python3-pip python3-venv
          rustup component add rustfmt clippy
      # The container runs as root and the checkout is the runner's, so git would refuse to clone it.
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Run the checks
        env:
          ARGUMENTS: ${{ inputs.arguments }}
        run: |
          read -ra arguments <<<"$ARGUMENTS"
          .ci/run "${arguments[@]}"
        shell: bash
