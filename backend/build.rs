//! Embeds the UI: the bundle that `GOLIASH_UI_DIST` names, or else one built here with Trunk.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Outcome<T> = Result<T, Box<dyn Error>>;

const TOOLS: &str = "Building the UI needs Trunk and the WebAssembly target: \
    `rustup target add wasm32-unknown-unknown && cargo install --locked trunk`. \
    In a checkout, scripts/run, scripts/test and scripts/build install them for you.";

fn main() {
    if let Err(error) = embed() {
        println!("cargo::error={error}");
    }
}

fn embed() -> Outcome<()> {
    println!("cargo::rerun-if-env-changed=GOLIASH_UI_DIST");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let dist = match env::var_os("GOLIASH_UI_DIST") {
        Some(dist) => {
            println!("cargo::rerun-if-changed={}", dist.display());
            PathBuf::from(dist)
        }
        None => run_trunk(&out)?,
    };
    // `sqlx::migrate!` does not notice a new file by itself.
    println!("cargo::rerun-if-changed=../migrations");
    if !dist.join("index.html").is_file() {
        return Err(format!("{} holds no index.html. {TOOLS}", dist.display()).into());
    }

    let mut files: Vec<PathBuf> =
        fs::read_dir(&dist)?.map(|entry| Ok(entry?.path())).collect::<Outcome<_>>()?;
    files.sort();
    let quality = if env::var("PROFILE")? == "release" { 11 } else { 5 };
    let parameters = brotli::enc::BrotliEncoderParams { quality, ..Default::default() };
    let mut table = String::from("&[");
    for file in files.iter().filter(|file| file.is_file()) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let (plain, packed) = (file.canonicalize()?, out.join(format!("{name}.br")));
        brotli::BrotliCompress(&mut fs::File::open(file)?, &mut fs::File::create(&packed)?, &parameters)?;
        write!(table, "({name:?}, include_bytes!({plain:?}), include_bytes!({packed:?})),")?;
    }
    Ok(fs::write(out.join("bundle.rs"), table + "]")?)
}

fn run_trunk(out: &Path) -> Outcome<PathBuf> {
    for source in ["../frontend", "../shared/src", "../Trunk.toml"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let dist = out.join("dist");
    let mut trunk = Command::new("trunk");
    trunk
        .current_dir("..")
        .args(["build", "--release", "--locked", "--skip-version-check", "--dist"])
        .arg(&dist);
    // The outer Cargo holds the lock on its own target folder, and its flags are for another platform.
    trunk.env("CARGO_TARGET_DIR", out.join("target"));
    for inherited in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "NO_COLOR"]
    {
        trunk.env_remove(inherited);
    }
    match trunk.stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(dist),
        Ok(status) => Err(format!("Trunk ended with {status}; `cargo build -vv` shows why. {TOOLS}").into()),
        Err(error) => Err(format!("Trunk did not start: {error}. {TOOLS}").into()),
    }
}
