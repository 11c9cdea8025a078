//! `goliash log`, `backup` and `restore`. On a database they skip the projections, which a damaged log has none of.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;

use anyhow::{Context, Result, bail, ensure};
use axum::body::Body;
use axum::http::Method;
use clap::{Args, Subcommand};
use futures::TryStreamExt;
use goliash_server::address::with_query;
use goliash_server::proof;
use goliash_shared::api::{LogVerdict, LogVerifyQuery};
use goliash_store::archive;
use goliash_store::{Database, Upgrade};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::connect::{self, open_database};
use super::output::{self, Output};

const BACKUP_FILE: &str = "goliash.db";

#[derive(Subcommand)]
pub enum LogCommand {
    /// Check every event against the hash chain, and name the first that is altered or missing
    Verify {
        /// A position noted elsewhere, such as in an export's file name
        #[arg(long, requires = "hash")]
        position: Option<u64>,
        /// The hash noted with it, or at least its first twelve digits
        #[arg(long, requires = "position")]
        hash: Option<String>,
    },
    /// Print the log as JSON Lines
    Export,
    /// Read an export into an empty database
    Import {
        /// [default: standard input]
        file: Option<PathBuf>,
    },
    /// Write a working copy of a database whose log is damaged, or dated in the future
    Repair {
        /// The folder to write goliash.db to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

#[derive(Args)]
pub struct Backup {
    /// The folder to write goliash.db to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    /// The folder that a backup was written to
    #[arg(long, value_name = "DIR")]
    from: PathBuf,
}

impl LogCommand {
    pub async fn run(self, database: Option<String>, out: Output) -> Result<()> {
        let remote = connect::remote(database.as_deref())?;
        match self {
            Self::Verify { position, hash } => {
                let query = LogVerifyQuery { position, hash };
                let verdict: LogVerdict = match remote {
                    Some(api) => api.get(&with_query("log/verify", &query)?).await?,
                    None => proof::verify(&existing(database).await?, query).await?,
                };
                if let Some(fault) = verdict.fault {
                    bail!(fault);
                }
                out.done(json!(verdict), |_: Value| {
                    format!(
                        "The log is whole up to event {}, whose hash is {}.",
                        verdict.position, verdict.hash
                    )
                })
            }
            Self::Export => {
                let lines = match remote {
                    Some(api) => api.send(Method::GET, "log/export", Value::Null).await?,
                    None => Body::from_stream(archive::export(existing(database).await?).await?),
                };
                output::stream(lines).await
            }
            Self::Import { file } => {
                ensure!(remote.is_none(), "an import works on the database itself; name it with -database");
                let input: Box<dyn BufRead> = match file {
                    Some(file) => Box::new(BufReader::new(
                        File::open(&file).with_context(|| format!("cannot read {}", file.display()))?,
                    )),
                    None => Box::new(std::io::stdin().lock()),
                };
                let link = archive::import(&open_database(database, Upgrade::Refuse).await?, input).await?;
                eprintln!(
                    "The log holds no secrets: rotate each agent's token, and enter Compose variables and URL credentials again."
                );
                output::line(format_args!(
                    "Imported {} events. The last one's hash is {}.",
                    link.position,
                    hex::encode(link.hash)
                ))
            }
            Self::Repair { out } => {
                ensure!(remote.is_none(), "a repair works on the database itself; name it with -database");
                repair(database, &out).await
            }
        }
    }
}

async fn repair(database: Option<String>, folder: &Path) -> Result<()> {
    let (source, draft) = (existing(database).await?, Draft::new(folder)?);
    let repair = archive::repair(&source, draft.temporary.path()).await?;
    if repair.first_break.is_none() && repair.redated_from.is_none() {
        return output::line("The log is whole, so nothing was written.");
    }
    if let Some((position, _)) = repair.first_break {
        let set_aside = repair.set_aside;
        output::line(format_args!(
            "The chain was broken at event {position}. Events set aside: {set_aside}."
        ))?;
    }
    if let Some(reached) = repair.redated_from {
        output::line(format_args!("The log was dated up to {reached}, and now ends in the present."))?;
    }
    let file = draft.keep(source.sqlite_file.as_deref())?;
    output::line(format_args!("Wrote {}. Serve it, or restore it into an empty database.", file.display()))
}

/// A copy of the database that gets its name only once it is whole.
struct Draft {
    temporary: NamedTempFile,
    file: PathBuf,
}

impl Draft {
    fn new(folder: &Path) -> Result<Self> {
        let file = folder.join(BACKUP_FILE);
        ensure!(
            !file.exists(),
            "{} exists already; name another folder, so that no backup is lost",
            file.display()
        );
        let temporary = std::fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder));
        Ok(Self {
            temporary: temporary.with_context(|| format!("cannot write to {}", folder.display()))?,
            file,
        })
    }

    /// `original` is the SQLite file that it is a copy of, whose key goes along.
    fn keep(self, original: Option<&Path>) -> Result<PathBuf> {
        let cannot_write = || format!("cannot write {}", self.file.display());
        self.temporary.as_file().sync_all().with_context(cannot_write)?;
        carry_key(original, Some(&self.file))?;
        self.temporary.persist_noclobber(&self.file).with_context(cannot_write)?;
        Ok(self.file)
    }
}

impl Backup {
    pub async fn run(self, database: Option<String>) -> Result<()> {
        let mut draft = Draft::new(&self.out)?;
        let original = match connect::remote(database.as_deref())? {
            Some(api) => {
                let mut chunks =
                    pin!(api.send(Method::POST, "backup", Value::Null).await?.into_data_stream());
                while let Some(chunk) = chunks.try_next().await.context("the backup broke off")? {
                    let written = draft.temporary.write_all(&chunk);
                    written.with_context(|| format!("cannot write to {}", self.out.display()))?;
                }
                None
            }
            None => {
                let source = existing(database).await?;
                archive::backup(&source, draft.temporary.path()).await?;
                source.sqlite_file
            }
        };
        output::line(format_args!("Wrote {}.", draft.keep(original.as_deref())?.display()))
    }
}

impl Restore {
    pub async fn run(self, database: Option<String>) -> Result<()> {
        ensure!(
            connect::remote(database.as_deref())?.is_none(),
            "a restore works on the database itself; name it with -database"
        );
        let file = if self.from.is_file() { self.from } else { self.from.join(BACKUP_FILE) };
        ensure!(file.is_file(), "there is no backup {}", file.display());
        archive::restore(&file, &open_database(database.clone(), Upgrade::Refuse).await?).await?;
        carry_key(Some(&file), Database::file(&connect::location(database)?)?.as_deref())?;
        output::line(format_args!("Restored {}.", file.display()))
    }
}

/// A mistyped path must not give a clean proof, or a backup, of a new and empty database.
async fn existing(flag: Option<String>) -> Result<Database> {
    let location = connect::location(flag)?;
    if let Some(file) = Database::file(&location)?.filter(|file| !file.exists()) {
        bail!("there is no database {}", file.display());
    }
    Database::open(&location, Upgrade::Refuse).await
}

/// Copies the key file that lies beside one SQLite file to beside another.
fn carry_key(from: Option<&Path>, to: Option<&Path>) -> Result<()> {
    let key = |database: &Path| database.with_added_extension("key");
    match (from.map(key).filter(|key| key.exists()), to.map(key)) {
        (Some(from), Some(to)) => {
            std::fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        }
        (Some(from), None) => {
            eprintln!(
                "Channels' and targets' secrets need their key: set GOLIASH_SECRET_KEY_FILE={}.",
                from.display()
            )
        }
        (None, _) => eprintln!(
            "Channels' and targets' secrets, if there are any, also need GOLIASH_SECRET_KEY or the server's key file."
        ),
    }
    Ok(())
}
