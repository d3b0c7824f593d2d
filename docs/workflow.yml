# Copy to .github/workflows/simgrade.yml. Put the GitHub repository that holds simgrade in place of
# OWNER/simgrade, and name your tests and your solution.
name: simgrade

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

jobs:
  simgrade:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the history; a pull request pushes nothing
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: OWNER/simgrade@main
        with:
          tests: tests
          solution: solution.cpp
          max-memory-growth: 10%
