# Each run starts on a new machine, so it installs the newest CUDA release and compares cudrive with its nvcc.
name: Newest toolkit

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    uses: ./.github/workflows/test.yml
    with:
      arguments: --full
