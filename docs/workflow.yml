# Copy to .github/workflows/simgrade.yml, and set the three values under `env`.
name: simgrade

on:
  pull_request:
  push:
    branches: [main]

env:
  SIMGRADE_GIT: ${{ vars.SIMGRADE_GIT }} # the URL that you cloned simgrade from
  TESTS: tests
  SOLUTION: solution.cpp

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: cargo install --locked --git "$SIMGRADE_GIT" simgrade
      - name: Grade the base commit
        run: |
          git worktree add "$RUNNER_TEMP/base" "$BASE"
          cd "$RUNNER_TEMP/base"
          simgrade grade "$TESTS" --solution "$SOLUTION" --json "$RUNNER_TEMP/base.json" || test -s "$RUNNER_TEMP/base.json"
      - name: No case fails that passed before
        run: simgrade grade "$TESTS" --solution "$SOLUTION" --baseline "$RUNNER_TEMP/base.json" --markdown "$GITHUB_STEP_SUMMARY"
      - name: Nothing got slower
        run: simgrade bench "$TESTS" --solution "$SOLUTION" --against-rev "$BASE" --baseline "$RUNNER_TEMP/base.json" --markdown "$GITHUB_STEP_SUMMARY"

  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: cargo install --locked --git "$SIMGRADE_GIT" simgrade
      - name: Check out the history branch
        run: git worktree add reports/history simgrade-history || git worktree add --orphan -b simgrade-history reports/history
      - name: Measure each new commit
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          git cat-file -e "$BEFORE" || BEFORE=HEAD~1
          simgrade bench "$TESTS" --solution "$SOLUTION" --range "$BEFORE..HEAD"
      - name: Push the new runs
        if: ${{ !cancelled() }}
        working-directory: reports/history
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --message "Record $GITHUB_SHA"
          git push origin simgrade-history || { git pull --rebase origin simgrade-history && git push origin simgrade-history; }
