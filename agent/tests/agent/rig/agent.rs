//! Runs the agent with an environment and a home folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use goliash_shared::protocol::{CollectorHealth, CollectorStatus, Snapshot, Workload};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{Mock, SECRET, Server, TIMEOUT, TOKEN, assert_says};

pub struct Agent {
    home: TempDir,
    variables: BTreeMap<String, String>,
}

/// What the server learnt about one target.
pub struct Outcome {
    pub snapshot: Option<Snapshot>,
    pub status: CollectorStatus,
}

impl Agent {
    pub fn new() -> Self {
        let agent = Self { home: tempfile::tempdir().unwrap(), variables: BTreeMap::new() };
        let (home, credentials) = (agent.path(""), agent.path("credentials"));
        agent
            .env("HOME", home.display())
            .env("GOLIASH_CREDENTIALS_DIR", credentials.display())
            .env("GOLIASH_AGENT_TOKEN", TOKEN)
            .env("GOLIASH_OFFLINE", "true")
            .env("GOLIASH_LOG_LEVEL", "trace")
            .env("AWS_EC2_METADATA_DISABLED", "true")
    }

    pub fn with_aws(aws: &Mock) -> Self {
        Self::new()
            .env("AWS_ENDPOINT_URL", aws.url())
            .env("AWS_ACCESS_KEY_ID", "DEFAULTKEY")
            .env("AWS_SECRET_ACCESS_KEY", SECRET)
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.insert(name.to_owned(), value.to_string());
        self
    }

    /// Writes a file below the home folder.
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_goliash-agent"));
        command.args(arguments).env_clear().envs(&self.variables).current_dir(self.home.path());
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        command.kill_on_drop(true).spawn().unwrap()
    }

    /// Says whether it exited with success.
    pub async fn run(&self, arguments: &[&str]) -> bool {
        let exit = tokio::time::timeout(TIMEOUT, self.spawn(arguments).wait()).await;
        exit.unwrap_or_else(|_| panic!("it did not exit: {}", self.log())).unwrap().success()
    }

    /// The output of every run so far.
    pub fn log(&self) -> String {
        let log = fs::read_to_string(self.path("log")).unwrap();
        assert!(!log.contains(SECRET) && !log.contains(TOKEN), "a secret was logged: {log}");
        log
    }

    /// The snapshots that wait on disk.
    pub fn buffered(&self) -> usize {
        let files = fs::read_dir(self.path(".local/state/goliash-agent/snapshots")).into_iter().flatten();
        files.filter(|file| file.as_ref().unwrap().path().extension().is_some_and(|end| end == "gz")).count()
    }

    /// Collects one target with `-once`.
    pub async fn collect(&self, target: Value) -> Outcome {
        let id = target["id"].as_str().unwrap().to_owned();
        let server = Server::start(vec![target]).await;
        let succeeded = self.run(&["-once", "-server", &server.mock.url()]).await;
        let log = self.log();
        let status = server.status_of(&id).unwrap_or_else(|| panic!("no status came: {log}"));
        assert_eq!(succeeded, status.status != CollectorHealth::Failing, "{log}");
        let snapshot = server.snapshots_of(&id).pop();
        let sent = format!("{snapshot:?} {status:?}");
        assert!(!sent.contains(SECRET), "a secret was sent: {sent}");
        Outcome { snapshot, status }
    }
}

impl Outcome {
    /// The workloads of a complete snapshot with nothing to remark.
    #[track_caller]
    pub fn whole(&self) -> Vec<String> {
        assert_eq!((self.status.status, &self.status.last_error), (CollectorHealth::Ok, &None));
        self.lines(true)
    }

    /// The workloads of a complete snapshot whose status says what details are missing.
    #[track_caller]
    pub fn noted(&self, phrases: &[&str]) -> Vec<String> {
        self.assert_status(CollectorHealth::Degraded, phrases);
        self.lines(true)
    }

    #[track_caller]
    pub fn incomplete(&self, phrases: &[&str]) -> Vec<String> {
        self.assert_status(CollectorHealth::Degraded, phrases);
        assert_says(&self.snapshot.as_ref().unwrap().errors.join("; "), phrases);
        self.lines(false)
    }

    /// No snapshot at all, which the server could mistake for an empty platform.
    #[track_caller]
    pub fn failed(&self, phrases: &[&str]) {
        self.assert_status(CollectorHealth::Failing, phrases);
        assert_eq!(self.snapshot, None);
    }

    #[track_caller]
    pub fn workload(&self, id: &str) -> &Workload {
        self.snapshot.as_ref().unwrap().workloads.iter().find(|workload| workload.id == id).expect(id)
    }

    pub fn namespace_labels(&self) -> Value {
        serde_json::json!(self.snapshot.as_ref().unwrap().namespace_labels)
    }

    #[track_caller]
    fn assert_status(&self, health: CollectorHealth, phrases: &[&str]) {
        assert_eq!(self.status.status, health, "{:?} {:?}", self.status, self.snapshot);
        assert_says(self.status.last_error.as_deref().unwrap(), phrases);
    }

    /// One per workload, like `deployment/shop/web: web=nginx:1.27#aaaa x3`, where `#` starts the digest. A role follows.
    #[track_caller]
    fn lines(&self, complete: bool) -> Vec<String> {
        let snapshot = self.snapshot.as_ref().unwrap();
        assert_eq!(snapshot.complete, complete, "{:?}", snapshot.errors);
        let line = |workload: &Workload| {
            let containers = workload.containers.iter().map(|container| {
                let digest = container.digest.as_ref().map(|digest| format!("#{}", &digest[7..11]));
                let (name, image, running) = (&container.name, &container.image, container.running);
                let role = container.role.as_ref().map(|role| format!(" {role}")).unwrap_or_default();
                let health = [
                    container.ready.map(|count| format!(" ready {count}")),
                    container.pending.map(|count| format!(" pending {count}")),
                    container.reason.as_ref().map(|reason| format!(" {reason}")),
                ];
                let health: String = health.into_iter().flatten().collect();
                format!("{name}={image}{} x{running}{role}{health}", digest.unwrap_or_default())
            });
            format!("{}: {}", workload.id, containers.collect::<Vec<_>>().join(", "))
        };
        snapshot.workloads.iter().map(line).collect()
    }
}
