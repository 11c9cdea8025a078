use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use tempfile::TempDir;

/// An empty database, and a folder to go with it.
pub struct Scratch {
    pub location: String,
    pub folder: TempDir,
}

impl Scratch {
    pub async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let Ok(server) = std::env::var("GOLIASH_TEST_POSTGRES_URL") else {
            return Self { location: folder.path().join("goliash.db").display().to_string(), folder };
        };
        sqlx::any::install_default_drivers();
        let name = format!("test_{}", uuid::Uuid::now_v7().simple());
        let mut connection = AnyConnection::connect(&server).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut connection)
            .await
            .unwrap();
        let mut url = url::Url::parse(&server).unwrap();
        url.set_path(&name);
        Self { location: url.into(), folder }
    }

    pub fn is_postgres(&self) -> bool {
        self.location.starts_with("postgres")
    }
}
