# Builds every binary, tests each where it belongs and, for a tag like v1.2.3, publishes them all.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    # Debian's Chromium is a plain package, and Ubuntu's is not.
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: rustup component add clippy rustfmt && rustup target add wasm32-unknown-unknown
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run
      - run: npm run valgrind
      - uses: actions/upload-artifact@v7
        with:
          name: javascript
          path: |
            dist
            binding/index.cjs
            binding/index.d.cts
            binding/wasm.js
            binding/wasm.d.ts

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, os: macos-15 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, os: macos-15 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, os: windows-2022 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: rustup target add ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install ziglang==0.17.1 cargo-zigbuild==0.24.1
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: node scripts/release/build.js ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: npm/${{ matrix.platform }}/*.node
          if-no-files-found: error

  test:
    needs: [check, build]
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
        platform:
          - { name: linux-x64-gnu, os: ubuntu-24.04 }
          - { name: linux-arm64-gnu, os: ubuntu-24.04-arm }
          - { name: linux-x64-musl, os: ubuntu-24.04, alpine: true }
          - { name: linux-arm64-musl, os: ubuntu-24.04-arm, alpine: true }
          - { name: darwin-x64, os: macos-15-intel }
          - { name: darwin-arm64, os: macos-15 }
          - { name: win32-x64-msvc, os: windows-2022 }
    runs-on: ${{ matrix.platform.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: javascript
      - uses: actions/download-artifact@v8
        with:
          name: ${{ matrix.platform.name }}
          path: binding
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - if: ${{ !matrix.platform.alpine }}
        run: npm ci --ignore-scripts && npx vitest run
      # Deno has no build for musl.
      - if: matrix.platform.alpine
        run: >-
          docker run --rm -v "$PWD:/repository" -w /repository node:${{ matrix.node }}-alpine
          sh -c "npm ci --ignore-scripts && npx vitest run --testNamePattern '^(?!.*Deno)'"

  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    # Trusted publishing: npm trades this job's identity for a token, so no secret is stored.
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - uses: actions/download-artifact@v8
        with:
          name: javascript
      - uses: actions/download-artifact@v8
        with:
          pattern: "*-*"
          path: npm
      - run: node scripts/release/publish.js "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
