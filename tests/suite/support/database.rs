//! The switch between the back ends. `tests/postgres/run` sets it, and each sandbox then has a database of its own.

use std::env;

use tokio_postgres::{NoTls, SimpleQueryMessage};

/// The URL of a database whose user may create others.
const SWITCH: &str = "TENTER_TEST_DATABASE";

/// An empty database. Dropping it drops it.
pub struct Database {
    pub url: String,
    name: String,
    server: String,
}

impl Database {
    /// `None` unless the tests run on PostgreSQL.
    pub fn if_switched_on() -> Option<Self> {
        env::var(SWITCH).ok().map(|server| Self::on(&server))
    }

    /// Beside the database in this URL.
    pub fn on(server: &str) -> Self {
        let name = format!("sandbox_{:x}", fastrand::u64(..));
        sql(server, &format!("CREATE DATABASE {name}")).unwrap();
        let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
        Self { url, name, server: server.to_owned() }
    }

    /// The first column of each row.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<String> {
        sql(&self.url, statements).unwrap()
    }

    /// The tables that hold this text in any column, also as bytes.
    pub fn tables_holding(&self, text: &str) -> Vec<String> {
        let tables = self.sql(
            "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables \
             WHERE schemaname NOT IN ('pg_catalog', 'information_schema')",
        );
        let (quoted, bytes) = (text.replace('\'', "''"), hex::encode(text));
        let search = |table: &String| {
            format!(
                "SELECT '{table}' FROM {table} AS entry \
                 WHERE strpos(entry::text, '{quoted}') > 0 OR strpos(entry::text, '{bytes}') > 0 LIMIT 1;"
            )
        };
        self.sql(&tables.iter().map(search).collect::<String>())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // The test may have stopped its server.
        let _ = sql(&self.server, &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

fn sql(url: &str, statements: &str) -> Result<Vec<String>, tokio_postgres::Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        let first_column = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or_default().to_owned()),
            _ => None,
        };
        Ok(client.simple_query(statements).await?.into_iter().filter_map(first_column).collect())
    })
}
