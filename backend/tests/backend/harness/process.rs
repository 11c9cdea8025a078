use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::Scratch;

/// The real binary, with nothing in its environment but the database. Arguments are split at spaces.
pub fn goliash(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_goliash"));
    command.args(arguments.split_whitespace()).current_dir(scratch.folder.path()).kill_on_drop(true);
    command.env_clear().env("GOLIASH_OFFLINE", "true").env("GOLIASH_DATABASE_URL", &scratch.location);
    command
}

/// Gives its standard output.
pub async fn succeed(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Gives its standard error.
pub async fn fail(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

pub struct Server {
    pub url: String,
    /// What it logged before it listened.
    pub log: String,
    pub child: Child,
}

impl Server {
    pub async fn start(scratch: &Scratch) -> Self {
        Self::of(&mut goliash(scratch, "serve -listen 127.0.0.1:0")).await
    }

    /// The most bytes that it has had resident.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id().unwrap())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
    }

    /// Sends it SIGTERM.
    pub async fn terminate(&self) {
        succeed(Command::new("sh").args(["-c", &format!("kill {}", self.child.id().unwrap())])).await;
    }

    pub async fn of(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (mut lines, mut log) = (BufReader::new(child.stderr.take().unwrap()).lines(), String::new());
        while let Some(line) = lines.next_line().await.unwrap() {
            if let Some((_, url)) = line.split_once("listening on ") {
                tokio::spawn(async move {
                    while let Ok(Some(line)) = lines.next_line().await {
                        eprintln!("{line}");
                    }
                });
                return Self { url: url.split('"').next().unwrap().to_owned(), log, child };
            }
            log += &(line + "\n");
        }
        panic!("the server ended: {log}");
    }
}
