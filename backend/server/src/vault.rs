//! Encrypts the secrets of channels and targets, so that a copy of the database alone gives none away.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf;

use crate::app::App;

pub struct Vault {
    /// The setting's, then the file's. The first seals and any opens, so the setting can be added later.
    keys: Vec<LessSafeKey>,
}

impl Vault {
    /// The key file is read each time, because another process may be the one that makes it.
    pub fn for_opening(app: &App) -> Result<Self, String> {
        let saved = key_file(app).map(|path| match std::fs::read_to_string(&path) {
            Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("cannot read the key file {}: {error}", path.display())),
        });
        let saved = saved.transpose()?.flatten().filter(|text| !text.is_empty());
        let texts = app.settings.secret_key.iter().chain(&saved);
        Ok(Self { keys: texts.map(|text| derive(text)).collect() })
    }

    /// Makes the key file if there is no key. The caller holds the write lock, so only one process does.
    pub fn for_sealing(app: &App) -> Result<Self, String> {
        let vault = Self::for_opening(app)?;
        if !vault.keys.is_empty() {
            return Ok(vault);
        }
        let path = key_file(app).ok_or(
            "secrets are stored encrypted, which on PostgreSQL needs GOLIASH_SECRET_KEY; give every \
             server the same one, such as the output of `openssl rand -hex 32`",
        )?;
        let text = hex::encode(rand::random::<[u8; 32]>());
        save(&path, &text).map_err(|error| {
            format!("cannot create the key file {}: {error}; or set GOLIASH_SECRET_KEY", path.display())
        })?;
        Ok(Self { keys: vec![derive(&text)] })
    }

    /// `place` says where it is kept, so that it opens nowhere else.
    pub fn seal(&self, place: &str, text: &str) -> String {
        let (nonce, mut bytes) = (rand::random::<[u8; NONCE_LEN]>(), text.as_bytes().to_vec());
        self.keys[0]
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(place), &mut bytes)
            .expect("only gigabytes are too long to seal");
        hex::encode(nonce) + &hex::encode(bytes)
    }

    pub fn open(&self, place: &str, sealed: &str) -> Result<String, String> {
        let open = |key: &LessSafeKey| {
            let mut bytes = hex::decode(sealed).ok()?;
            let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            let text =
                key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(place), rest).ok()?;
            String::from_utf8(text.to_vec()).ok()
        };
        self.keys.iter().find_map(open).ok_or_else(|| {
            "the channel was saved with another key; restore GOLIASH_SECRET_KEY or the key file, or enter \
             its URL and secret again"
                .to_owned()
        })
    }
}

fn key_file(app: &App) -> Option<PathBuf> {
    app.store.database.sqlite_file.as_ref().map(|file| file.with_added_extension("key"))
}

fn derive(text: &str) -> LessSafeKey {
    let secret = hkdf::Salt::new(hkdf::HKDF_SHA256, b"goliash").extract(text.as_bytes());
    let key = secret.expand(&[b"channels"], &CHACHA20_POLY1305).expect("one key is within HKDF's limit");
    LessSafeKey::new(UnboundKey::from(key))
}

/// Whole or not at all, readable by its owner alone, and on disk before anything sealed with it is.
fn save(path: &Path, text: &str) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{text}")?;
    file.persist(&path)?.sync_all()?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    Ok(())
}
