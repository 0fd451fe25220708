name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu on offer, so that the binary asks for an old glibc.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --target "$TARGET"
      - name: Replay the fixtures with the built binary
        if: matrix.target != 'x86_64-apple-darwin'
        run: target/"$TARGET"/release/tenter replay fixtures/*.jsonl
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/${{ matrix.target }}/release/tenter

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Pack
        run: |
          for target in built/*; do
            packaging/pack "${target#built/}" "$target/tenter" dist
          done
          # This fails unless the tag names the version in Cargo.toml.
          ls "dist/tenter-${GITHUB_REF_NAME#v}.tgz"
      - name: Install the packages, and replay the fixtures with them
        run: |
          npm install --global --offline --prefix installed "./dist/tenter-${GITHUB_REF_NAME#v}.tgz" ./dist/tenter-linux-x64-*.tgz
          installed/bin/tenter replay fixtures/*.jsonl
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish to npm, if the repository has a token
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          [ -n "$NPM_TOKEN" ] || exit 0
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          # The package that picks goes last, so that nobody gets it without a binary.
          for package in dist/tenter-linux-*.tgz dist/tenter-darwin-*.tgz "dist/tenter-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "./$package"
          done
