# The nightly t27 run. docs/t27-lab.md says what it needs, and what a red run means.
name: t27 lab

on:
  schedule:
    # Off the hour, when GitHub delays or drops fewer scheduled runs.
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      cases:
        description: Cases, over all shards
        default: "100000"
      seed:
        description: The seed; leave it empty for a fresh one

permissions: {}

# Two runs at once could both find that an issue is missing, and both open it.
concurrency:
  group: t27-lab
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  # One build for all: a merge refuses shards whose tools differ.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      seed: ${{ steps.plan.outputs.seed }}
      cases: ${{ steps.plan.outputs.cases }}
    steps:
      - name: Choose the seed
        id: plan
        env:
          SEED: ${{ inputs.seed }}
          CASES: ${{ inputs.cases || '100000' }}
        run: |
          # 48 bits, which a JSON reader keeps exact.
          SEED=${SEED:-$((16#$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')))}
          if [[ ! $SEED =~ ^[0-9]+$ || ! $CASES =~ ^[1-9][0-9]*$ ]]; then
            echo "::error::The seed must be a whole number, and the cases at least 1."
            exit 2
          fi
          printf 'seed=%s\ncases=%s\n' "$SEED" "$CASES" | tee -a "$GITHUB_OUTPUT"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - name: Cache the outside tools
        uses: actions/cache@v6
        with:
          path: ~/.cache/macroonz/tools
          key: t27-lab-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('crates/toolbox/src/tool.rs') }}
      - name: Build
        run: cargo build --release --locked --package macroonz-cli
      # As archives, since an artifact keeps no file's mode.
      - name: Pack the program and the tools
        run: |
          target/release/macroonz tools install t27c zig
          tar -cf program.tar -C target/release macroonz
          tar -cf tools.tar -C ~/.cache/macroonz tools
      - uses: actions/upload-artifact@v7
        with: { name: kit-program, path: program.tar, retention-days: 3, overwrite: true }
      - uses: actions/upload-artifact@v7
        with: { name: kit-tools, path: tools.tar, retention-days: 3, overwrite: true }

  shard:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        # Count from 0. The length of this list is the number of shards.
        index: [0, 1, 2, 3]
    steps:
      - uses: actions/download-artifact@v8
        with: { pattern: kit-*, merge-multiple: true }
      - name: Fuzz
        env:
          SEED: ${{ needs.build.outputs.seed }}
          CASES: ${{ needs.build.outputs.cases }}
          INDEX: ${{ matrix.index }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          tar -xf program.tar
          tar -xf tools.tar
          export PATH=$PWD:$PATH MACROONZ_TOOLS=$PWD/tools
          # Stopped before the job's own limit, a shard still writes what it has, and exits 2.
          status=0
          timeout --preserve-status --kill-after 5m 135m \
            macroonz t27 fuzz --cases "$CASES" --seed "$SEED" --shard "$INDEX/$SHARDS" \
            --reduce-seconds 1200 --out "shards/$INDEX" || status=$?
          # Findings are for the merge to report.
          exit $((status == 1 ? 0 : status))
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.index }}
          path: shards
          retention-days: 7
          overwrite: true

  merge:
    needs: [build, shard]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      stored: ${{ steps.store.outcome == 'success' }}
    steps:
      - uses: actions/download-artifact@v8
        with: { name: kit-program }
      - uses: actions/download-artifact@v8
        with: { pattern: shard-*, merge-multiple: true, path: shards }
      # Its exit code is the night's: 1 for a new finding, 2 for a lost shard.
      - name: Merge
        run: |
          tar -xf program.tar
          ./macroonz t27 merge shards/* --allow-incomplete --out night
      - uses: actions/upload-artifact@v7
        id: store
        if: ${{ !cancelled() }}
        with: { name: night, path: night, if-no-files-found: error, overwrite: true }

  # A run on another branch is a trial: it publishes nothing and opens no issue.
  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.stored == 'true' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with: { name: night, path: night }
      - name: Make the report the front page
        run: cp night/report.html night/index.html
      # Named by the attempt, since a second artifact of one name fails a re-run.
      - uses: actions/upload-pages-artifact@v5
        with:
          name: pages-${{ github.run_attempt }}
          path: night
      - uses: actions/deploy-pages@v5
        id: deploy
        with:
          artifact_name: pages-${{ github.run_attempt }}

  issues:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.stored == 'true' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      issues: write
    steps:
      - uses: actions/download-artifact@v8
        with: { name: kit-program }
      - uses: actions/download-artifact@v8
        with: { name: night, path: night }
      - name: Open the issues
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -xf program.tar
          ./macroonz t27 issues night --repo "$GITHUB_REPOSITORY" --max 3

  # GitHub disables the schedule of a public repository that has had no activity for 60 days, and a
  # night is none. Enabling a workflow again is the usual way to start that count anew.
  stay-scheduled:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - name: Enable each workflow that nobody has turned off
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          workflows=repos/$GITHUB_REPOSITORY/actions/workflows
          gh api --paginate "$workflows" --jq '.workflows[]
              | select(.path | startswith(".github/"))
              | select(.state == "active" or .state == "disabled_inactivity") | .id' |
            xargs -I {} gh api --method PUT "$workflows/{}/enable"
