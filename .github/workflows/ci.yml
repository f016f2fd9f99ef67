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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - name: Cache the outside tools
        uses: actions/cache@v4
        with:
          path: ~/.cache/macroonz/tools
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('crates/toolbox/src/tool.rs') }}
      - run: cargo xtask test
