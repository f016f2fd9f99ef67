name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_TERM_COLOR: always

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - name: Cache the outside tools
        uses: actions/cache@v6
        with:
          path: ~/.cache/macroonz/tools
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('crates/toolbox/src/tool.rs') }}
      - name: Run the README's commands
        run: |
          grep '^    cargo xtask ' README.md >"$RUNNER_TEMP/readme.sh"
          bash -ex "$RUNNER_TEMP/readme.sh"
      - name: Test the models on their machines
        run: |
          sudo apt-get update && sudo apt-get install -y qemu-user
          cargo xtask test-models

  # With no cache, so that `macroonz tools install` has to fetch every tool.
  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          # Cargo cannot fetch from a shallow clone.
          fetch-depth: 0
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - run: cargo xtask try-install

  # The lab's files, on a Slurm and a Kubernetes API server that the recipe starts on loopback.
  lab:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - name: Install the servers
        run: |
          sudo apt-get update && sudo apt-get install -y munge slurmctld slurmd slurm-client
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/servers" --override-channels \
            --channel conda-forge etcd kubernetes-server kubernetes-client
      - name: Try the lab
        run: sudo env HOME="$HOME" PATH="$PATH:/usr/sbin:$RUNNER_TEMP/servers/bin" cargo xtask try-lab
