name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep the local cluster's programs between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/kubectl-ray
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('test/sandbox/tools.ts') }}
      - run: .ci/run
