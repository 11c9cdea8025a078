//! Where Compose files may come from, and reading them.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use goliash_host::{Host, fetch};
use url::Url;

use super::download::Downloader;

const MAX_FILE_BYTES: usize = 5 << 20;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Url(Url),
    Path(PathBuf),
}

impl Location {
    /// The file that `reference` names from beside this one. A file from the web stays on its own site.
    pub fn sibling(&self, reference: &str) -> Result<Self> {
        match self {
            Self::Url(url) => {
                let other = url.join(reference).ok().filter(|other| other.origin() == url.origin());
                other.map(Self::Url).context("it is not on the same site as the file that names it")
            }
            Self::Path(_) if reference.contains("://") => bail!("a local file can name only local files"),
            Self::Path(path) => Ok(Self::Path(path.parent().unwrap_or(path).join(reference))),
        }
    }

    pub fn directory_name(&self) -> Option<&str> {
        match self {
            Self::Url(url) => url.path_segments()?.nth_back(1),
            Self::Path(path) => path.parent()?.file_name()?.to_str(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => formatter.write_str(&fetch::public_address(url)),
            Self::Path(path) => path.display().fmt(formatter),
        }
    }
}

pub struct FileReader {
    downloader: Downloader,
    /// `None` on the server, which reads no local file for a target.
    directories: Option<Vec<PathBuf>>,
}

impl FileReader {
    pub fn new(host: &Host, credential: Option<&str>) -> Result<Self> {
        let listed = host.variable("GOLIASH_COMPOSE_DIRS").into_iter().flat_map(|list| list.split(','));
        let directories = listed
            .flat_map(std::env::split_paths)
            .filter_map(|path| std::path::absolute(path.to_str()?.trim()).ok());
        Ok(Self {
            downloader: Downloader::new(host, credential)?,
            directories: host.is_agent.then(|| directories.collect()),
        })
    }

    /// An entry of `files`. A relative path is looked for in each allowed folder.
    pub async fn locate(&self, typed: &str) -> Result<Location> {
        let path = match Url::parse(typed) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(Location::Url(url)),
            Ok(url) if url.scheme() == "file" => {
                url.to_file_path().ok().context("a file:// URL names no host")?
            }
            _ if typed.contains("://") => bail!("each of files must be an http(s) URL or a path"),
            _ => PathBuf::from(typed),
        };
        let candidates: Vec<PathBuf> =
            self.directories.iter().flatten().map(|directory| directory.join(&path)).collect();
        for candidate in &candidates {
            if tokio::fs::try_exists(candidate).await.unwrap_or(false) {
                return Ok(Location::Path(candidate.clone()));
            }
        }
        Ok(Location::Path(candidates.into_iter().next().unwrap_or(path)))
    }

    pub async fn read(&self, location: &Location) -> Result<String> {
        let bytes = match location {
            Location::Url(url) => self.downloader.get(url, MAX_FILE_BYTES).await,
            Location::Path(path) => self.read_confined(path).await,
        };
        let bytes = bytes.with_context(|| format!("cannot read {location}"))?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    async fn read_confined(&self, path: &Path) -> Result<Vec<u8>> {
        let directories =
            self.directories.as_ref().context("only an agent reads local files; give a URL or an agent")?;
        let outside = "it is not inside a folder that the agent's GOLIASH_COMPOSE_DIRS names";
        let real = match tokio::fs::canonicalize(path).await {
            Ok(real) => real,
            // The server must not learn which files exist outside the allowed folders.
            Err(error) => {
                let climbs = path.components().any(|part| part == Component::ParentDir);
                ensure!(!climbs && directories.iter().any(|directory| path.starts_with(directory)), outside);
                return Err(error.into());
            }
        };
        let roots = futures::future::join_all(directories.iter().map(tokio::fs::canonicalize)).await;
        ensure!(roots.into_iter().flatten().any(|root| real.starts_with(root)), outside);
        let metadata = tokio::fs::metadata(&real).await?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() <= MAX_FILE_BYTES as u64, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        Ok(tokio::fs::read(real).await?)
    }
}
