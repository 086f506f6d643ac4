# shellcheck shell=bash
# Source this from the repository's root. It installs the linters, test clients and servers into a cache
# outside the checkout, again whenever their pins change, and puts them on PATH.

ci_cache=${XDG_CACHE_HOME:-$HOME/.cache}/toolcrib-ci
export PATH=$ci_cache/venv/bin:$ci_cache/npm/node_modules/.bin:$ci_cache/node/bin:$ci_cache/shellcheck/bin:$PATH
# Last, because these folders hold other programs too.
export PATH=$PATH:$ci_cache/valkey-server/bin:$ci_cache/nginx/bin:$ci_cache/actionlint/bin:$ci_cache/uv/bin
export NODE_PATH=$ci_cache/npm/node_modules

# from_conda_forge FOLDER PACKAGE
from_conda_forge() {
  if ! command -v micromamba >/dev/null; then
    echo "Install $2, or micromamba to have it fetched from conda-forge." >&2
    return 1
  fi
  rm -rf "${ci_cache:?}/$1" && micromamba create -q -y -p "$ci_cache/$1" -c conda-forge "$2" && hash -r
}

# install_pinned FOLDER INSTALLER PIN_FILE...
install_pinned() {
  local folder=$ci_cache/$1 installer=$2
  shift 2
  cat "$@" | cmp -s - "$folder/pins" && return
  rm -rf "$folder" && mkdir -p "$folder" && "$installer" "$folder" && cat "$@" >"$folder/pins"
}

python_packages() {
  hash -r && python3 -m venv "$1" && "$1/bin/pip" install -q --disable-pip-version-check -r .ci/requirements.txt
}

node_packages() {
  cp tests/clients/package{,-lock}.json "$1" && npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund
}

# Playwright drives the system's browsers, so it downloads none of its own.
install_browser() {
  if ! command -v apt-get >/dev/null || ((EUID != 0)); then
    echo "Install $1: the tests of the HTML pages need it on PATH." >&2
    return 1
  fi
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1" fonts-liberation
}

# The conformance suite crashes on a Node older than 22.
{ node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null || from_conda_forge node nodejs=22; } &&
  { command -v shellcheck >/dev/null || from_conda_forge shellcheck shellcheck; } &&
  { command -v valkey-server >/dev/null || from_conda_forge valkey-server valkey-server; } &&
  { command -v nginx >/dev/null || from_conda_forge nginx nginx; } &&
  { command -v chromium >/dev/null || install_browser chromium; } &&
  { command -v firefox-esr >/dev/null || command -v firefox >/dev/null || install_browser firefox-esr; } &&
  { command -v actionlint >/dev/null || from_conda_forge actionlint actionlint; } &&
  { command -v uv >/dev/null || from_conda_forge uv uv; } &&
  install_pinned venv python_packages .ci/requirements.txt tests/clients/requirements.txt &&
  install_pinned npm node_packages tests/clients/package{,-lock}.json
