//! Runs this host's scanner: once to pull an image and list its packages, and then each day on that list alone.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::process::now;
use goliash_shared::scan::{
    MAX_DOCUMENT_BYTES, ScanDoubt, ScanJob, ScanOffer, ScanReport, ScanResult, Scanner,
};
use goliash_shared::time::Timestamp;
use serde_json::Value;
use tokio::fs;
use tokio::process::Command;
use tokio::time::timeout;

use crate::Registries;

/// For one run, the download of a database included.
const TIME_LIMIT: Duration = Duration::from_secs(10 * 60);
const SBOM: &str = "sbom.cdx.json";
/// What a scanner gets of this process's environment, besides its own settings. Goliash's secrets are not among it.
const PASSED_ON: [&str; 13] = [
    "PATH",
    "HOME",
    "XDG_CACHE_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "USERPROFILE",
    "LOCALAPPDATA",
    "SYSTEMROOT",
    "GOMEMLIMIT",
];
/// A scanner's settings that are passed on, by how their names begin. Any other could filter its findings, change
/// its output, or send a password to whichever registry a workload names.
const OWN_SETTINGS: [&str; 10] = [
    "TRIVY_CACHE_DIR",
    "TRIVY_DB_",
    "TRIVY_JAVA_DB_",
    "TRIVY_SKIP_DB_UPDATE",
    "TRIVY_SKIP_JAVA_DB_UPDATE",
    "TRIVY_OFFLINE_SCAN",
    "TRIVY_PLATFORM",
    "GRYPE_DB_",
    "GRYPE_PLATFORM",
    "GRYPE_MATCH_",
];

pub struct Program {
    scanner: Scanner,
    path: PathBuf,
    host: Host,
}

/// A scanner's database.
#[derive(Default)]
struct Database {
    built_at: Option<Timestamp>,
    /// When it says that a newer one will be out.
    current_until: Option<Timestamp>,
}

impl Program {
    /// The one that `GOLIASH_SCANNER` names, else whichever is on PATH and may run.
    pub fn of(host: &Host) -> Result<Option<Self>> {
        let find = |scanner: Scanner| {
            let path = which::which_in_global(scanner.as_str(), host.variable("PATH")).ok()?.next()?;
            Some(Self { scanner, path, host: host.clone() })
        };
        let named = match host.variable("GOLIASH_SCANNER") {
            None => return Ok(Scanner::ALL.iter().copied().filter_map(find).find(Self::may_run)),
            Some(word) if word.eq_ignore_ascii_case("none") => return Ok(None),
            Some(word) => word
                .parse()
                .map_err(|_| anyhow!("GOLIASH_SCANNER is {word:?}; set it to trivy, grype or none"))?,
        };
        let program =
            find(named).with_context(|| format!("GOLIASH_SCANNER names {named}, which is not on PATH"))?;
        let [folder, address] = program.database_settings();
        ensure!(
            program.may_run(),
            "GOLIASH_OFFLINE forbids {named} until {folder} or {address} names its database"
        );
        Ok(Some(program))
    }

    pub async fn offer(&self) -> ScanOffer {
        ScanOffer { scanner: self.scanner, database_built_at: self.database().await.built_at }
    }

    pub async fn scan(&self, registries: &Registries, job: ScanJob) -> ScanResult {
        let mut result = ScanResult { digest: job.digest.clone(), ..ScanResult::default() };
        if let Err(error) = self.try_scan(registries, job, &mut result).await {
            result.error = Some(goliash_shared::redact::message(&describe(&error)));
        }
        result
    }

    async fn try_scan(&self, registries: &Registries, job: ScanJob, result: &mut ScanResult) -> Result<()> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let sbom = match job.sbom {
            Some(sbom) => sbom,
            None => result.sbom.insert(self.list_packages(registries, &job, folder.path()).await?).clone(),
        };
        let components =
            serde_json::from_str::<Value>(&sbom).context("the SBOM is damaged")?["components"].take();
        let has_packages = components.as_array().into_iter().flatten().any(|one| one["purl"].is_string());
        fs::write(folder.path().join(SBOM), sbom).await?;
        let arguments: &[&str] = match self.scanner {
            Scanner::Trivy => &["sbom", "--scanners", "vuln", "--format", "json", SBOM],
            Scanner::Grype => &[&format!("sbom:{SBOM}"), "--output", "json"],
        };
        let report = super::read(&self.run(folder.path(), arguments, &[]).await?)?;
        let Database { built_at, current_until } = self.database().await;
        // The lack of a package is all that can be doubted about a tool's own SBOM.
        let is_recognised = has_packages
            && (self.scanner == Scanner::Grype || report.doubt != Some(ScanDoubt::NothingRecognised));
        result.database_built_at = built_at;
        result.report = Some(ScanReport {
            source: self.scanner.to_string(),
            as_of: current_until.or(built_at).map(|at| at.min(now())),
            doubt: (!is_recognised).then_some(ScanDoubt::NothingRecognised),
            findings: report.findings,
            ..ScanReport::default()
        });
        Ok(())
    }

    /// The scanner's own SBOM, without the image's labels.
    async fn list_packages(&self, registries: &Registries, job: &ScanJob, folder: &Path) -> Result<String> {
        let pull = registries.pull(&job.repository, &job.digest).await?;
        fs::write(folder.join("config.json"), pull.docker_config.to_string()).await?;
        let arguments: &[&str] = match self.scanner {
            Scanner::Trivy => &["image", "--image-src", "remote", "--format", "cyclonedx", &pull.reference],
            Scanner::Grype => &[&format!("registry:{}", pull.reference), "--output", "cyclonedx-json"],
        };
        let plain_http = [("TRIVY_INSECURE", "true"), ("GRYPE_REGISTRY_INSECURE_USE_HTTP", "true")];
        let output = self.run(folder, arguments, if pull.is_plain_http { &plain_http } else { &[] }).await;
        fs::remove_file(folder.join("config.json")).await?;
        let mut sbom: Value =
            serde_json::from_slice(&output?).with_context(|| format!("{} wrote no SBOM", self.scanner))?;
        for (parent, key) in
            [("", "vulnerabilities"), ("/metadata", "properties"), ("/metadata/component", "properties")]
        {
            sbom.pointer_mut(parent).and_then(Value::as_object_mut).map(|object| object.remove(key));
        }
        Ok(sbom.to_string())
    }

    async fn database(&self) -> Database {
        let arguments: &[&str] = match self.scanner {
            Scanner::Trivy => &["version", "--format", "json"],
            Scanner::Grype => &["db", "status", "--output", "json"],
        };
        let Ok(folder) = tempfile::tempdir() else { return Database::default() };
        let output = self.run(folder.path(), arguments, &[]).await.unwrap_or_default();
        let status: Value = serde_json::from_slice(&output).unwrap_or_default();
        let date = |pointer: &str| status.pointer(pointer)?.as_str()?.parse().ok();
        Database {
            built_at: date("/VulnerabilityDB/UpdatedAt").or_else(|| date("/built")),
            current_until: date("/VulnerabilityDB/NextUpdate"),
        }
    }

    /// Gives its standard output. In an empty folder, it finds no file of settings or of findings to ignore.
    async fn run(&self, folder: &Path, arguments: &[&str], variables: &[(&str, &str)]) -> Result<Vec<u8>> {
        let (scanner, output, errors) = (self.scanner, folder.join("output"), folder.join("errors"));
        let mut command = Command::new(&self.path);
        command
            .args(arguments)
            .current_dir(folder)
            .env_clear()
            .envs(self.variables())
            .envs(variables.iter().copied());
        command
            .env("DOCKER_CONFIG", folder)
            .env("TMPDIR", folder)
            .env("GRYPE_CONFIG", folder.join("grype.yaml"));
        fs::write(folder.join("grype.yaml"), "{}").await?;
        if let Some(pem) = self.host.authorities_pem() {
            fs::create_dir_all(folder.join("certificates")).await?;
            fs::write(folder.join("certificates/ca.pem"), pem).await?;
            let system = self.host.variable("SSL_CERT_DIR").unwrap_or("/etc/ssl/certs");
            command.env("SSL_CERT_DIR", format!("{system}:{}", folder.join("certificates").display()));
        }
        command.stdout(fs::File::create(&output).await?.into_std().await);
        command
            .stderr(fs::File::create(&errors).await?.into_std().await)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let status = timeout(TIME_LIMIT, command.status()).await;
        let status =
            status.map_err(|_| anyhow!("{scanner} took over {} minutes", TIME_LIMIT.as_secs() / 60))?;
        let status = status.with_context(|| format!("cannot start {scanner}"))?;
        if !status.success() {
            let errors = fs::read(errors).await?;
            let errors = String::from_utf8_lossy(&errors);
            let cause = errors.lines().map(str::trim).rfind(|line| !line.is_empty());
            bail!("{scanner} failed: {}", cause.map_or(status.to_string(), |line| line.replace('\t', " ")));
        }
        let is_small = fs::metadata(&output).await?.len() <= MAX_DOCUMENT_BYTES as u64;
        ensure!(is_small, "{scanner} wrote more than {} MiB", MAX_DOCUMENT_BYTES >> 20);
        Ok(fs::read(output).await?)
    }

    fn variables(&self) -> Vec<(&str, &str)> {
        let is_passed_on = |(name, _): &(&str, &str)| {
            PASSED_ON.iter().any(|own| own.eq_ignore_ascii_case(name))
                || OWN_SETTINGS.iter().any(|own| name.starts_with(own))
        };
        let mut all: Vec<(&str, &str)> = self.host.variables().filter(is_passed_on).collect();
        all.extend([
            ("TRIVY_QUIET", "true"),
            ("TRIVY_TIMEOUT", "1h"),
            // Its cache on disk grows without end, and takes a lock that another Trivy would wait for.
            ("TRIVY_CACHE_BACKEND", "memory"),
            ("TRIVY_SKIP_VERSION_CHECK", "true"),
            ("TRIVY_DISABLE_TELEMETRY", "true"),
            ("GRYPE_CHECK_FOR_APP_UPDATE", "false"),
        ]);
        let downloads = [
            ("TRIVY_DB_REPOSITORY", ("TRIVY_SKIP_DB_UPDATE", "true")),
            ("TRIVY_JAVA_DB_REPOSITORY", ("TRIVY_SKIP_JAVA_DB_UPDATE", "true")),
            ("GRYPE_DB_UPDATE_URL", ("GRYPE_DB_AUTO_UPDATE", "false")),
        ];
        if self.host.is_offline() {
            let unnamed = downloads.into_iter().filter(|(address, _)| self.host.variable(address).is_none());
            all.extend(unnamed.map(|(_, off)| off).chain([("TRIVY_OFFLINE_SCAN", "true")]));
        }
        all
    }

    fn may_run(&self) -> bool {
        !self.host.is_offline()
            || self.database_settings().iter().any(|name| self.host.variable(name).is_some())
    }

    const fn database_settings(&self) -> [&'static str; 2] {
        match self.scanner {
            Scanner::Trivy => ["TRIVY_CACHE_DIR", "TRIVY_DB_REPOSITORY"],
            Scanner::Grype => ["GRYPE_DB_CACHE_DIR", "GRYPE_DB_UPDATE_URL"],
        }
    }
}
