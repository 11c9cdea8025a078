# shellcheck shell=bash
# What every cargo call in the scripts shares, so that none rebuilds another's work.

# shellcheck source=scripts/lib/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$root/$target

# Changes when a source of the UI does, or when something else has written dist/.
ui_fingerprint() {
  find frontend shared/src shared/Cargo.toml Cargo.toml Cargo.lock Trunk.toml dist -type f -exec cksum {} + \
    2>/dev/null | LC_ALL=C sort || true
}

# Moves to the checkout, builds the UI if it is out of date, and has the backend embed it.
prepare_build() {
  cd "$root" || exit
  need_rust
  export CARGO_TARGET_DIR=$target GOLIASH_UI_DIST=$root/dist

  local stamp=$target/ui-fingerprint sources
  sources=$(ui_fingerprint)
  [[ -f $stamp && $sources == "$(<"$stamp")" ]] && return
  need_trunk
  note "Building the UI"
  # Trunk takes only true or false for NO_COLOR, where other programs take any value.
  env ${NO_COLOR:+NO_COLOR=true} trunk build --release --locked --skip-version-check >&2 ||
    fail "The UI did not build. Trunk's messages are above."
  mkdir -p "$target"
  # The sources count as they were before the build, so an edit made meanwhile is not missed.
  { grep -v ' dist/' <<<"$sources" && ui_fingerprint | grep ' dist/'; } | LC_ALL=C sort >"$stamp"
}

# Has Clippy compile the workspace's crates from here on. `cargo clippy` would first check every dependency,
# which takes minutes and is of no use to the tests' build.
use_clippy() { export RUSTC_WORKSPACE_WRAPPER=$root/scripts/lib/clippy; }
