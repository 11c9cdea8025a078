# shellcheck shell=bash
# What every cargo call in the scripts shares, so that none rebuilds another's work.

# shellcheck source=scripts/lib/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$root/$target

ui_sources() { checksums frontend shared/src shared/Cargo.toml Cargo.toml Cargo.lock Trunk.toml; }

checksums() { find "$@" -type f -exec cksum {} + 2>/dev/null | LC_ALL=C sort || true; }

# ui_is_current FOLDER STAMP: false once a source has changed, or something else has written the folder.
ui_is_current() { [[ -f $2 && "$(ui_sources && checksums "$1")" == "$(<"$2")" ]]; }

# build_ui FOLDER STAMP [OPTION...]
build_ui() {
  # The sources count as they were before the build, so an edit made meanwhile is not missed.
  local sources
  sources=$(ui_sources)
  need_trunk
  note "Building the UI"
  # Trunk takes only true or false for NO_COLOR, where other programs take any value.
  env ${NO_COLOR:+NO_COLOR=true} trunk build --locked --skip-version-check --dist "$1" "${@:3}" >&2 ||
    fail "The UI did not build. Trunk's messages are above."
  { printf '%s\n' "$sources" && checksums "$1"; } >"$2"
}

# prepare_build [quick]: moves to the checkout, builds the UI if it is out of date, and has the backend embed it.
# With `quick`, that build is incremental and has no LTO or wasm-opt. A release UI that is current serves either way.
# shellcheck disable=SC2120 # Most callers want the default.
prepare_build() {
  cd "$root" || exit
  need_rust
  export CARGO_TARGET_DIR=$target GOLIASH_UI_DIST=$root/dist
  mkdir -p "$target"

  local stamp=$target/ui-fingerprint
  if ui_is_current "$GOLIASH_UI_DIST" "$stamp"; then
    return
  elif [[ ${1:-} == quick ]]; then
    GOLIASH_UI_DIST=$target/quick-ui stamp=$target/quick-ui-fingerprint
    ui_is_current "$GOLIASH_UI_DIST" "$stamp" || build_ui "$GOLIASH_UI_DIST" "$stamp"
  else
    build_ui "$GOLIASH_UI_DIST" "$stamp" --release
  fi
}

# Has Clippy compile the workspace's crates from here on. `cargo clippy` would first check every dependency,
# which takes minutes and is of no use to the tests' build.
use_clippy() { export RUSTC_WORKSPACE_WRAPPER=$root/scripts/lib/clippy; }
