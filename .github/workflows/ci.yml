name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # The tests use Debian's packages. The system tests run as root, and make namespaces, mounts and cgroups.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init --shm-size 1g
    env:
      # The image pins its own Go, which may be older than the one that go.mod asks for.
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # A test builds the previous release from its commit.
          fetch-depth: 0
      # The checkout belongs to the runner's account, and the build asks git for its commit.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # Vault is not in Debian, and comes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: .ci/run
