name: Toolchains

# A new release of Rust can break coverage fuzzing with no change of ours.
on:
  schedule:
    - cron: "41 4 * * 1,5"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    name: ${{ matrix.setup }}
    strategy:
      fail-fast: false
      matrix:
        setup: [stable, "1.85", "1.90"]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - run: cargo xtask toolchains "$SETUP"
        env:
          SETUP: ${{ matrix.setup }}
