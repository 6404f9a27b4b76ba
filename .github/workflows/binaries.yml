# Tests on each system. A tag such as v0.1.0 also publishes their binaries and wheels.
name: Binaries

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, system: linux-arm64 }
          - { runner: macos-latest, system: macos-arm64 }
          - { runner: windows-latest, system: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    env:
      # So that players need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      NAME: plywood-${{ matrix.system }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo test --release --locked
      # A binary needs the C library that it was built with, or a later one.
      - name: Install with glibc 2.28
        if: runner.os == 'Linux'
        run: |
          toolchain=$(rustc --print sysroot)
          docker run --rm --user "$(id -u)" -v "$PWD:/plywood" -v "$toolchain:/rust:ro" -w /plywood -e CARGO_HOME=/tmp/cargo \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" \
            sh -c 'PATH=/rust/bin:$PATH cargo install --locked --path . --root installed --target-dir /tmp/target'
          newest=$(objdump -T installed/bin/* | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
          printf '%s\n' "$newest" GLIBC_2.28 | sort -V --check
      - name: Install
        if: runner.os != 'Linux'
        run: cargo install --locked --path . --root installed
      - name: Pack
        run: |
          mv installed/bin "$NAME"
          "$NAME/plywood" demo
          cp README.md LICENSE "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then 7z a "$NAME.zip" "$NAME"; else tar -czf "$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.*
          if-no-files-found: error

  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out wheels
      - run: |
          pip install wheels/*.whl chess pandas pyarrow pytest tensorboard
          pytest python/tests --ignore python/tests/test_torch.py
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: wheels/*.whl
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [build, wheels]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum plywood* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes plywood* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
