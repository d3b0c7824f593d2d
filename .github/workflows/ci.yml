name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian packages Chromium itself, where Ubuntu has only a snap.
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: cargo install --locked --path . --target-dir target
      - name: Grade the base commit
        run: |
          git worktree add "$RUNNER_TEMP/base" "$BASE"
          cd "$RUNNER_TEMP/base"
          cargo run --release --target-dir "$GITHUB_WORKSPACE/target" -- grade --json "$RUNNER_TEMP/base.json" || test -s "$RUNNER_TEMP/base.json"
      - name: No case fails that passed before
        run: simgrade grade --baseline "$RUNNER_TEMP/base.json" --markdown "$GITHUB_STEP_SUMMARY"
      - name: Nothing got slower
        run: simgrade bench --against-rev "$BASE" --baseline "$RUNNER_TEMP/base.json" --markdown "$GITHUB_STEP_SUMMARY"

  record:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: cargo install --locked --path . --target-dir target
      - name: Check out the history branch
        run: git worktree add reports/history simgrade-history || git worktree add --orphan -b simgrade-history reports/history
      - name: Measure each new commit
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          git cat-file -e "$BEFORE" || BEFORE=HEAD~1
          simgrade bench --range "$BEFORE..HEAD"
      - name: Push the new runs
        if: ${{ !cancelled() }}
        working-directory: reports/history
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --message "Record $GITHUB_SHA"
          git push origin simgrade-history || { git pull --rebase origin simgrade-history && git push origin simgrade-history; }
