# Builds and tests the packages on each system. For a tag, it then publishes them.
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
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install the tools
        run: |
          rustup update --no-self-update stable && rustup default stable
          python -m pip install --constraint tests/clients/requirements.txt mcp pytest uv
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build
        run: uv run packaging/build.py --repository "$GITHUB_REPOSITORY"
      - name: Test the packages
        run: python -m pytest tests/packages
      - name: Test what only Windows does
        if: runner.os == 'Windows'
        run: "cargo build --locked --example upstream && cargo test --locked --test it -- windows::"
      - name: Find the wheel
        id: wheel
        run: echo "path=$(echo dist/*.whl)" >>"$GITHUB_OUTPUT"
      - name: Test the action
        uses: ./
        with:
          package: ${{ steps.wheel.outputs.path }}
          sources: examples/catalog
          budget: 20k
      - name: Build and test the image
        if: runner.os == 'Linux'
        run: |
          docker build --tag "toolcrib:$RUNNER_ARCH" dist/image
          docker run --rm --network none --volume "$PWD/examples/catalog:/catalog:ro" "toolcrib:$RUNNER_ARCH" \
            find 'chatty smiley face' /catalog | grep chat__add_reaction
          docker save --output "dist/image-$RUNNER_ARCH.tar" "toolcrib:$RUNNER_ARCH"
      - name: Keep one copy of what every system makes
        if: matrix.runner != 'ubuntu-24.04'
        run: rm dist/server.json dist/toolcrib-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*.*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
      packages: write
    strategy:
      # Each can be run again by itself.
      fail-fast: false
      matrix:
        to: [github, pypi, npm, image]
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
          path: dist
      - name: Publish the archives
        if: matrix.to == 'github'
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --notes 'See CHANGELOG.md.'
          dist/*.tar.gz dist/*.zip dist/*.sha256 dist/server.json
      - name: Publish the wheels
        if: matrix.to == 'pypi'
        run: pipx run uv publish --trusted-publishing always dist/*.whl
      - uses: actions/setup-node@v5
        if: matrix.to == 'npm'
        with:
          node-version: 24
      - name: Publish the binaries to npm, and then the launcher that needs them
        if: matrix.to == 'npm'
        run: |
          for package in ./dist/toolcrib-[a-z]*.tgz ./dist/toolcrib-[0-9]*.tgz; do
            name=$(tar -xOf "$package" package/package.json | jq -r '.name + "@" + .version')
            # npm refuses a version that it has, which would stop a second run before what the first left out.
            [[ -n $(npm view "$name" version 2>/dev/null) ]] || npm publish --access public "$package"
          done
      - name: Publish the image
        if: matrix.to == 'image'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for cpu in X64 ARM64; do
            docker load --input "dist/image-$cpu.tar"
            docker tag "toolcrib:$cpu" "$image-${cpu,,}"
            docker push "$image-${cpu,,}"
          done
          docker buildx imagetools create --tag "$image" "$image-x64" "$image-arm64"
