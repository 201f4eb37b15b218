name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        # The Linux builds run in manylinux, so that they also work with an older glibc.
        include:
          - { platform: linux-x64, runner: ubuntu-latest, container: "quay.io/pypa/manylinux_2_28_x86_64" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "quay.io/pypa/manylinux_2_28_aarch64" }
          - { platform: darwin-arm64, runner: macos-latest, container: "" }
          - { platform: win32-x64, runner: windows-latest, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run: { shell: bash }
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - if: matrix.container == ''
        uses: actions/setup-python@v5
        with: { python-version: "3.15" }
      - if: matrix.container != ''
        run: echo /opt/python/cp315-cp315/bin >> "$GITHUB_PATH"
      - run: python -m pip install "maturin>=1.17,<2"
      - run: python scripts/package.py platform "$PLATFORM"
      - name: Try each package
        run: |
          python -m pip install dist/wheels/*.whl
          python -m replaceguard check tests/plans/tag_only_update/plan.json
          node bindings-node/cli.js check tests/plans/tag_only_update/plan.json
      - if: matrix.platform == 'linux-x64'
        run: python scripts/package.py common
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.platform }}", path: dist }
  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: pypa/gh-action-pypi-publish@release/v1
        with: { packages-dir: dist/wheels }
      - name: Publish to npm, the platform packages first
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          npm config set "$(npm config get registry | cut -d: -f2-):_authToken" "$NODE_AUTH_TOKEN"
          for package in ./dist/npm/replaceguard-[a-z]*.tgz ./dist/npm/replaceguard-[0-9]*.tgz; do
            npm publish --provenance --access public "$package"
          done
      - env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: cargo publish --locked -p replaceguard-core -p replaceguard-host -p replaceguard-pulumi -p replaceguard
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/archives/*
