name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.15" }
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: actions/setup-go@v5
        with: { go-version-file: tests/toolchain/pulumi/go.mod }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - uses: actions/cache@v4
        with:
          path: ~/.cache/replaceguard
          key: tools-${{ hashFiles('tests/toolchain/**') }}
      - run: .ci/run
