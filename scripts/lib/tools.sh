# shellcheck shell=bash
# Finds or installs the programs that the scripts need. Sourcing it sets $root, the checkout, and $cache,
# where everything that no system package provides is kept. All output goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/goliash

wasm_target=wasm32-unknown-unknown
# conda-forge has the WebAssembly standard library for only some Rust releases.
conda_rust=1.96.0
trunk_version=0.21.14
oldest_node=20
oidc_provider_version=0.3.4
gitea_version=1.25.5
mcp_client_version=2.4.1

note() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# at_least VERSION OLDEST
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }

# as_root COMMAND...: sudo asks for a password only where someone can type it.
as_root() {
  if ((EUID == 0)); then
    "$@"
  elif [[ -t 0 ]]; then
    have sudo && sudo "$@"
  else
    have sudo && sudo -n "$@"
  fi
}

# use_cached FOLDER: puts the programs of an earlier install first on PATH. Fails if there was none.
use_cached() {
  [[ -d $cache/$1/bin ]] && export PATH=$cache/$1/bin:$PATH
}

# apt_install PACKAGE...: fails where there is no apt or no way to become root.
apt_install() {
  have apt-get || return 1
  note "Installing $* with apt"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable source fails the update, though the others may have the package.
  as_root "${apt[@]}" update >&2 || true
  as_root "${apt[@]}" install -y --no-install-recommends "$@" >&2
}

# conda_install FOLDER PACKAGE...: installs into $cache/FOLDER and uses it. Fails without micromamba.
conda_install() {
  have micromamba || return 1
  local folder=$1 action=create
  shift
  note "Installing $* from conda-forge into $cache/$folder"
  [[ -d $cache/$folder/conda-meta ]] && action=install
  mkdir -p "$cache"
  micromamba "$action" -y -q -p "$cache/$folder" --override-channels -c conda-forge "$@" >&2 &&
    use_cached "$folder"
}

# cargo_install CRATE VERSION [OPTION...]: unoptimised, since compiling a tool takes longer than using it.
cargo_install() {
  note "Compiling $1 $2 into $cache/cargo"
  env -u CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false \
    cargo install --debug --force --root "$cache/cargo" "$1" --version "$2" "${@:3}" >&2 &&
    use_cached cargo
}

# need_apt PROGRAM PACKAGE...
need_apt() {
  have "$1" || { apt_install "${@:2}" && have "$1"; } ||
    fail "$1 is missing and could not be installed. Install it (Debian: ${*:2}) and run this again."
}

# need_conda PROGRAM FOLDER PACKAGE...
need_conda() {
  have "$1" || { use_cached "$2" && have "$1"; } || { conda_install "${@:2}" && have "$1"; } ||
    fail "$1 is missing and could not be installed. Put it on PATH, or install micromamba, and run this again."
}

# need_venv FOLDER PACKAGE...: a Python environment in $cache/FOLDER, with packages from PyPI.
need_venv() {
  local venv=$cache/$1
  [[ -f $venv/installed ]] && return
  note "Installing ${*:2} into $venv"
  python3 -m venv --clear "$venv" >&2 || { apt_install python3-venv && python3 -m venv --clear "$venv" >&2; } ||
    fail "Python's venv module is missing. Install it (Debian: python3-venv) and run this again."
  "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check "${@:2}" >&2 ||
    fail "pip could not install ${*:2}."
  touch "$venv/installed"
}

# It fails with Authlib 1.10. Last on PATH, so that its Python hides no other.
need_oidc_provider() {
  need_venv "oidc-provider-$oidc_provider_version" "oidc-provider-mock==$oidc_provider_version" "authlib==1.6.*"
  export PATH=$PATH:$cache/oidc-provider-$oidc_provider_version/bin
}

need_mcp_client() {
  need_venv "mcp-$mcp_client_version" "mcp==$mcp_client_version"
  export GOLIASH_MCP_PYTHON=$cache/mcp-$mcp_client_version/bin/python
}

# Last on PATH, so that the Git which comes with it hides no other.
need_gitea() {
  (need_conda gitea "gitea-$gitea_version" "gitea=$gitea_version") || exit
  export PATH=$PATH:$cache/gitea-$gitea_version/bin
}

rust_is_recent() {
  have cargo && at_least "$(rustc --version 2>/dev/null | cut -d ' ' -f 2)" "$1"
}

rust_has_wasm() { [[ -d $(rustc --print target-libdir --target "$wasm_target") ]]; }

# One toolchain builds both the server and the UI, since a second would rebuild the target folder. For the
# same reason, one that came from conda-forge stays in use.
need_rust() {
  local oldest
  oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  need_apt cc build-essential
  use_cached rust || have cargo || export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if rust_is_recent "$oldest"; then
    rust_has_wasm && return
    have rustup && rustup target add "$wasm_target" >&2 && rust_has_wasm && return
  fi
  conda_install rust "rust=$conda_rust" "rust-std-$wasm_target=$conda_rust" ||
    fail "Rust $oldest or later with the $wasm_target target is missing. Install rustup (https://rustup.rs)," \
      "run 'rustup update && rustup target add $wasm_target', and run this again."
}

need_rust_linters() {
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 ||
    { have rustup && rustup component add rustfmt clippy >&2; } ||
    fail "rustfmt or clippy is missing. Install both for $(rustc --version) and run this again."
}

need_trunk() {
  use_cached cargo || true
  use_cached trunk || true
  # conda-forge's builds save minutes of compiling. Without wasm-opt on PATH, Trunk downloads its own.
  { have trunk && have wasm-opt; } || conda_install trunk "trunk=$trunk_version" binaryen ||
    have trunk || cargo_install trunk "$trunk_version" --locked ||
    fail "Trunk is missing and could not be compiled. Install it (https://trunkrs.dev) and run this again."

  # The program and the crate must be the same version.
  local bindgen
  bindgen=$(sed -n '/^name = "wasm-bindgen"/{n;s/version = "\(.*\)".*/\1/p;}' "$root/Cargo.lock")
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $bindgen" ]] ||
    cargo_install wasm-bindgen-cli "$bindgen" --bin wasm-bindgen --no-default-features ||
    fail "wasm-bindgen $bindgen could not be compiled. Put that version on PATH and run this again."
}

node_is_recent() { have node && have npm && at_least "$(node -p process.versions.node)" "$oldest_node"; }

need_node() {
  node_is_recent || { use_cached node && node_is_recent; } ||
    { ! have node && apt_install nodejs npm && node_is_recent; } || conda_install node "nodejs>=$oldest_node" ||
    fail "Node.js $oldest_node or later with npm is missing. Install it (https://nodejs.org) and run this again."
}

# The packages of e2e/, installed again only when their lock file has changed.
need_e2e_packages() {
  need_node
  local installed=$root/e2e/node_modules/.installed-lock.json
  cmp -s "$root/e2e/package-lock.json" "$installed" && return
  note "Installing the packages of e2e/"
  (cd "$root/e2e" && npm ci --no-audit --no-fund >&2) || fail "npm could not install the packages of e2e/."
  cp "$root/e2e/package-lock.json" "$installed"
}

# The headless shell draws no browser around each page, which nearly halves the tests' time.
need_chromium() {
  [[ -n ${GOLIASH_CHROMIUM:-} ]] || have chromium-headless-shell || apt_install chromium-headless-shell ||
    have chromium-browser || have google-chrome || need_apt chromium chromium
}
