//! Giving up the bootstrap file. It takes the database itself, so that no admin can get round the file.

use anyhow::{Result, ensure};
use clap::Subcommand;
use goliash_server::access::{Credential, locks};
use goliash_store::Upgrade;

use super::{connect, output};

#[derive(Subcommand)]
pub enum BootstrapCommand {
    /// Make all that the file declared editable again, until a server starts with a file
    Release,
}

impl BootstrapCommand {
    pub async fn run(self, database: Option<String>) -> Result<()> {
        ensure!(
            connect::remote(database.as_deref())?.is_none(),
            "this works only on the database itself; name it with -database"
        );
        let app = connect::app(connect::open_database(database, Upgrade::Refuse).await?).await?;
        let actor = Credential::CommandLine.check(&app.store).await?.actor;
        output::line(match locks::release(&app.store, &actor).await? {
            true => "What the bootstrap file declared can be edited again.",
            false => "No bootstrap file holds anything read-only.",
        })
    }
}
