//! Embeds the UI: the bundle that `GOLIASH_UI_DIST` names, or else one built here with Trunk.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

type Outcome<T> = Result<T, Box<dyn Error>>;

const TOOLS: &str = "Building the UI needs Trunk and the WebAssembly target: \
    `rustup target add wasm32-unknown-unknown && cargo install --locked trunk`. \
    Trunk downloads wasm-bindgen and wasm-opt unless they are on PATH. \
    In a checkout, scripts/run, scripts/test and scripts/build install all four for you.";

fn main() -> ExitCode {
    let Err(error) = embed() else { return ExitCode::SUCCESS };
    // Only for a script that fails does Cargo show its output, which holds Trunk's.
    eprintln!("error: {error}");
    ExitCode::FAILURE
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
    if !dist.join("index.html").is_file() {
        return Err(format!(
            "{} holds no index.html. Name a folder that Trunk built, or unset GOLIASH_UI_DIST.",
            dist.display()
        )
        .into());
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
        write!(
            table,
            "UiFile {{ name: {name:?}, plain: include_bytes!({plain:?}), brotli: include_bytes!({packed:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("bundle.rs"), table + "]")?)
}

fn run_trunk(out: &Path) -> Outcome<PathBuf> {
    for source in ["../frontend", "../shared/src", "../Trunk.toml"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let dist = out.join("dist");
    let mut trunk = Command::new("trunk");
    trunk.current_dir("..").args(["build", "--release", "--locked", "--skip-version-check", "--dist"]);
    trunk.arg(&dist);
    // The outer Cargo holds the lock on its own target folder, and its flags are for another platform.
    // `cargo install --git` has a folder for each commit, in which Cargo takes every file as unchanged. So each
    // gets a target folder of its own, or an upgrade would keep the old UI.
    let checkout = Path::new("..").canonicalize()?;
    trunk.env("CARGO_TARGET_DIR", out.join("target").join(checkout.file_name().unwrap_or_default()));
    for inherited in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "NO_COLOR"]
    {
        trunk.env_remove(inherited);
    }
    // These describe this package and platform, and would mislead the UI's own build scripts.
    let describes_us = |name: &str| name.starts_with("CARGO_CFG_") || name.starts_with("CARGO_FEATURE_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_us)) {
        trunk.env_remove(name);
    }
    let status = trunk.stdout(io::stderr()).status();
    let status = status.map_err(|error| format!("Trunk did not start: {error}. {TOOLS}"))?;
    if !status.success() {
        return Err(format!("Trunk ended with {status}. {TOOLS}").into());
    }
    Ok(dist)
}
