# Builds a wheel for each processor and tries it. For a tag such as v0.2.0, it attaches both to that release.
name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [.github/workflows/wheels.yml, Cargo.toml, Cargo.lock, pyproject.toml, scripts/build-wheel]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { processor: x86_64, runner: ubuntu-24.04 }
          - { processor: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    # What is linked against this image's glibc 2.28 runs on every later one.
    container: quay.io/pypa/manylinux_2_28_${{ matrix.processor }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust and maturin
        run: |
          curl --proto '=https' --silent --show-error --fail https://sh.rustup.rs |
            sh -s -- -y --profile minimal --default-toolchain 1.95
          /opt/python/cp312-cp312/bin/python -m venv /opt/maturin
          /opt/maturin/bin/pip install 'maturin>=1.8,<2'
          printf '%s\n' "$HOME/.cargo/bin" /opt/maturin/bin >>"$GITHUB_PATH"
      - run: scripts/build-wheel dist --release --compatibility manylinux_2_28
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.processor }}
          path: dist/*.whl
          if-no-files-found: error

  # Outside the image, as the job in docs/ci.md uses the wheel.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { processor: x86_64, runner: ubuntu-24.04 }
          - { processor: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: wheel-${{ matrix.processor }}
          path: dist
      - run: pipx install dist/*.whl
      - name: Compile a kernel, and start its program
        run: |
          cudrive --install-toolkit --toolkit=13.0 -arch=sm_80 examples/saxpy.cu -o saxpy
          cudrive inspect saxpy --gpu A100
          ./saxpy
      - name: Compare the version with the tag
        if: github.ref_type == 'tag'
        run: test "$(cudrive --cudrive-version)" = "cudrive ${GITHUB_REF_NAME#v}"

  release:
    needs: try
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: wheel-*
          merge-multiple: true
          path: dist
      - name: Attach the wheels to the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=$GITHUB_REF_NAME
          awk -v version="${tag#v}" '/^## / { wanted = $2 == version; next } wanted' CHANGELOG.md >notes.md
          gh release view "$tag" >/dev/null || gh release create "$tag" --verify-tag --title "$tag" --notes-file notes.md
          gh release upload "$tag" dist/*.whl --clobber
