//! The SQLite database of what an authority has issued and revoked. It holds no secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use qlasp::internal::{self, LEDGER_ID};
use qlasp::{Error, ErrorKind, Name, PublicAuthority, Revocations};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Transaction, TransactionBehavior, params};
use sha2::{Digest, Sha256};

use crate::master::Key;

const VERSION: u32 = 1;
/// How long one run waits for another's transaction.
const PATIENCE: Duration = Duration::from_secs(60);

const SCHEMA: &str = "
    CREATE TABLE authority (fingerprint TEXT NOT NULL, serial INTEGER NOT NULL) STRICT;
    -- `written` is the last period in the latest file, or null while that is being made.
    CREATE TABLE names (name TEXT PRIMARY KEY, written INTEGER) STRICT, WITHOUT ROWID;
    CREATE TABLE keys (
        name TEXT, period INTEGER, digest BLOB NOT NULL, PRIMARY KEY (name, period)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE revoked (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
";

#[derive(Debug)]
pub(crate) struct Ledger {
    connection: Connection,
    path: PathBuf,
}

/// Why a transaction is rolled back.
enum Stop {
    Database(rusqlite::Error),
    Refusal(Error),
}

impl From<rusqlite::Error> for Stop {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refusal(error)
    }
}

impl Ledger {
    /// Makes a ledger of the empty file at `path`.
    pub(crate) fn create(
        path: &Path,
        authority: &PublicAuthority,
        serial: u64,
    ) -> Result<Self, Error> {
        let mut ledger = Self::connect(path)?;
        ledger.write(|database| {
            database.pragma_update(None, "application_id", u32::from_be_bytes(LEDGER_ID))?;
            database.pragma_update(None, "user_version", VERSION)?;
            database.execute_batch(SCHEMA)?;
            let row = params![authority.fingerprint(), serial];
            Ok(database.execute("INSERT INTO authority VALUES (?, ?)", row)?)
        })?;
        Ok(ledger)
    }

    /// A missing ledger is never made anew: it is what keeps a second key from being released.
    pub(crate) fn open(path: &Path, authority: &PublicAuthority) -> Result<Self, Error> {
        let ledger = Self::connect(path)?;
        let refuse = |error| Err(internal::in_file(error, path));
        let mistaken = |message| internal::error(ErrorKind::InvalidInput, message, RESTORE);
        let number =
            |sql| ledger.read(|database| database.query_one(sql, [], |row| row.get::<_, i64>(0)));
        if number("PRAGMA application_id")? != i64::from(u32::from_be_bytes(LEDGER_ID)) {
            return refuse(mistaken("it is not an authority's ledger"));
        }
        if number("PRAGMA user_version")? > VERSION.into() {
            return refuse(internal::newer("this ledger is from a newer qlasp"));
        }
        let sql = "SELECT fingerprint = ? FROM authority";
        if !ledger.read(|database| {
            database.query_one(sql, [authority.fingerprint()], |row| row.get::<_, bool>(0))
        })? {
            return refuse(mistaken("this ledger is another authority's"));
        }
        Ok(ledger)
    }

    fn connect(path: &Path) -> Result<Self, Error> {
        let open = || {
            // SQLite would take a relative path that begins with `file:` for a URI.
            let path = Path::new(".").join(path);
            let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            connection.busy_timeout(PATIENCE)?;
            // A commit is the removal of the journal, which only this setting syncs.
            connection.pragma_update(None, "synchronous", "EXTRA")?;
            Ok(connection)
        };
        Ok(Self {
            connection: open().map_err(|error| explain(&error, path))?,
            path: path.to_owned(),
        })
    }

    /// Every name that has been issued or revoked, in order, and whether it is revoked.
    pub(crate) fn names(&self) -> Result<Vec<(Name, bool)>, Error> {
        let sql = "SELECT name, name IN revoked
            FROM (SELECT name FROM names UNION SELECT name FROM revoked) ORDER BY name";
        let entry = |row: &Row<'_>| Ok((name(row)?, row.get(1)?));
        self.read(|database| database.prepare(sql)?.query_map([], entry)?.collect())
    }

    /// The last period in the latest file of `name`, unless that was never finished.
    pub(crate) fn written(&self, name: &Name) -> Result<Option<u64>, Error> {
        self.read(|database| {
            let mut select = database.prepare_cached("SELECT written FROM names WHERE name = ?")?;
            select.query_one([name.as_str()], |row| row.get(0))
        })
    }

    /// The periods for which `name` has been issued, in order.
    pub(crate) fn periods(&self, name: &Name) -> Result<Vec<u64>, Error> {
        self.read(|database| {
            let mut select = database
                .prepare_cached("SELECT period FROM keys WHERE name = ? ORDER BY period")?;
            select
                .query_map([name.as_str()], |row| row.get(0))?
                .collect()
        })
    }

    /// The revoked names, in order.
    pub(crate) fn revoked(&self) -> Result<Vec<Name>, Error> {
        self.read(revoked)
    }

    /// Enters every key, unless one differs from its entry. Revoked names are taken out of the
    /// batch instead, and returned.
    pub(crate) fn record(&mut self, batch: &mut Vec<(Name, Vec<Key>)>) -> Result<Vec<Name>, Error> {
        let skipped = self.write(|database| {
            let mut is_revoked = database.prepare_cached("SELECT 1 FROM revoked WHERE name = ?")?;
            let mut begin = database.prepare_cached("REPLACE INTO names VALUES (?, NULL)")?;
            let mut add = database.prepare_cached("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)")?;
            let mut entered = database
                .prepare_cached("SELECT 1 FROM keys WHERE (name, period, digest) = (?, ?, ?)")?;
            let mut skipped = Vec::new();
            for (name, keys) in &*batch {
                if is_revoked.exists([name.as_str()])? {
                    skipped.push(name.clone());
                    continue;
                }
                begin.execute([name.as_str()])?;
                for (period, sk) in keys {
                    let row = params![name.as_str(), period, digest(sk)];
                    add.execute(row)?;
                    if !entered.exists(row)? {
                        return Err(second_key(name).into());
                    }
                }
            }
            Ok(skipped)
        })?;
        batch.retain(|(name, _)| !skipped.contains(name));
        Ok(skipped)
    }

    /// Notes that each name has a file that ends with its period.
    pub(crate) fn mark_written(&mut self, files: &[(Name, u64)]) -> Result<(), Error> {
        self.write(|database| {
            let mut update =
                database.prepare_cached("UPDATE names SET written = ? WHERE name = ?")?;
            for (name, last) in files {
                update.execute(params![last, name.as_str()])?;
            }
            Ok(())
        })
    }

    /// Enters the names and the serial of a list that is already signed.
    pub(crate) fn absorb(&mut self, list: &Revocations) -> Result<(), Error> {
        self.write(|database| enter_revoked(database, list.names(), list.serial()))
    }

    /// Revokes `names` and those on the `current` list. Then hands the next serial, which is at
    /// least `now`, and all revoked names to `publish`. Runs take turns over all of that, so a later
    /// list never lacks a name of an earlier one.
    pub(crate) fn revoke(
        &mut self,
        names: &[Name],
        now: u64,
        current: impl FnOnce() -> Result<Option<Revocations>, Error>,
        publish: impl FnOnce(u64, &[Name]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.write(|database| {
            if let Some(list) = current()? {
                enter_revoked(database, list.names(), list.serial())?;
            }
            let last: u64 =
                database.query_one("SELECT serial FROM authority", [], |row| row.get(0))?;
            let serial = now.max(last + 1);
            enter_revoked(database, names.iter(), serial)?;
            Ok(publish(serial, &revoked(database)?)?)
        })
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        query(&self.connection).map_err(|error| explain(&error, &self.path))
    }

    fn write<T>(
        &mut self,
        change: impl FnOnce(&Transaction<'_>) -> Result<T, Stop>,
    ) -> Result<T, Error> {
        let run = || {
            let transaction = self
                .connection
                .transaction_with_behavior(TransactionBehavior::Immediate)?;
            let output = change(&transaction)?;
            transaction.commit()?;
            Ok(output)
        };
        run().map_err(|stop| match stop {
            Stop::Database(error) => explain(&error, &self.path),
            Stop::Refusal(error) => error,
        })
    }
}

fn name(row: &Row<'_>) -> rusqlite::Result<Name> {
    let invalid =
        |error: Error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into());
    row.get::<_, String>(0)?.parse().map_err(invalid)
}

fn revoked(database: &Connection) -> rusqlite::Result<Vec<Name>> {
    let mut select = database.prepare("SELECT name FROM revoked ORDER BY name")?;
    select.query_map([], name)?.collect()
}

fn enter_revoked<'a>(
    database: &Connection,
    names: impl Iterator<Item = &'a Name>,
    serial: u64,
) -> Result<(), Stop> {
    let mut insert = database.prepare("INSERT OR IGNORE INTO revoked VALUES (?)")?;
    for name in names {
        insert.execute([name.as_str()])?;
    }
    database.execute("UPDATE authority SET serial = max(serial, ?)", [serial])?;
    Ok(())
}

fn digest(sk: &[i16]) -> [u8; 32] {
    let mut digest = Sha256::new_with_prefix("qlasp issued key\0");
    sk.iter().for_each(|x| digest.update(x.to_le_bytes()));
    digest.finalize().into()
}

fn second_key(name: &Name) -> Error {
    internal::error(
        ErrorKind::System,
        format!("a key for {name:?} differs from the one in the ledger, so it was not released"),
        "two keys for one name can reveal the master key: check this machine, and restore the ledger if it is damaged",
    )
}

const RESTORE: &str = "restore the authority's folder from a backup";

fn explain(error: &rusqlite::Error, path: &Path) -> Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
    let (kind, hint) = match error.sqlite_error_code() {
        Some(DatabaseBusy) => (ErrorKind::System, "wait for the other run to end"),
        Some(CannotOpen) => (ErrorKind::InvalidInput, "check that this user may read it"),
        Some(DiskFull | ReadOnly | SystemIoFailure) => (
            ErrorKind::System,
            "check that its folder is writable and has room",
        ),
        _ => (ErrorKind::InvalidInput, RESTORE),
    };
    let message = format!(
        "cannot use the ledger: {}",
        error.to_string().escape_debug()
    );
    internal::in_file(internal::error(kind, message, hint), path)
}
