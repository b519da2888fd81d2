//! An authority's folder, and what can be done with it without the master key.

use std::fmt::Display;
use std::fs::{self, DirBuilder};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use qlasp::internal::{self, Draft, Readers, Schedule, unwritable};
use qlasp::{Error, ErrorKind, Name, Password, PublicAuthority, Revocations};

use crate::ledger::Ledger;
use crate::master::Master;
use crate::{Issuer, MasterFile};

const MASTER: &str = "master.key";
const LEDGER: &str = "ledger.sqlite";
const REVOKED: &str = "revoked";
const PUBLIC: &str = "authority.pub";

/// An authority's folder. Any number of processes may use one at once.
///
/// | File | Holds |
/// |---|---|
/// | `master.key` | the secret keys |
/// | `ledger.sqlite` | the digest of every key issued, and the revoked names |
/// | `revoked` | the signed list of those names, for the fleet |
/// | `authority.pub` | the public keys, for whoever seals files |
#[derive(Debug)]
pub struct Authority {
    folder: PathBuf,
    public: PublicAuthority,
    pub(crate) ledger: Ledger,
}

/// A name that an authority has issued or revoked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// The name.
    pub name: Name,
    /// The times for which it has been issued, in order, or `None` if that is for ever. There are
    /// none for a name that the ledger knows only as revoked.
    pub validity: Option<Vec<Range<SystemTime>>>,
    /// Whether it is revoked.
    pub revoked: bool,
}

impl Authority {
    /// Makes an authority in `folder`, which must hold none of an authority's files.
    ///
    /// Each key is valid for one `period`, of an hour to a hundred years, or else for ever.
    pub fn init(
        folder: impl AsRef<Path>,
        period: Option<Duration>,
        passphrase: Option<&Password>,
    ) -> Result<Self, Error> {
        let (folder, schedule) = (folder.as_ref(), Schedule::new(period)?);
        Self::expect_vacant(folder)?;
        let master = Master::generate(schedule)?;
        let serial = internal::seconds(SystemTime::now());
        // The first decides between two runs at once, and the last shows that all are there.
        let files = [
            (
                MASTER,
                Readers::Owner,
                MasterFile::text(&master, passphrase)?,
            ),
            (LEDGER, Readers::Owner, String::new().into()),
            (REVOKED, Readers::Anyone, master.list(serial, &[])?),
            (
                PUBLIC,
                Readers::Anyone,
                internal::authority_file(&master.public)?,
            ),
        ];

        create_folder(folder)?;
        let mut created = Vec::new();
        let written = files.iter().try_for_each(|(file, readers, text)| {
            let path = folder.join(file);
            Draft::of(&path, *readers, text.as_bytes())
                .and_then(Draft::create)
                .map_err(|error| match error.kind() {
                    std::io::ErrorKind::AlreadyExists => occupied(&path),
                    _ => unwritable(&path, &error),
                })?;
            created.push(path.clone());
            if *file == LEDGER {
                Ledger::create(&path, &master.public, serial)?;
            }
            Ok(())
        });
        if written.is_err() {
            // Whatever cannot be removed is named by the next run.
            created.iter().for_each(|path| drop(fs::remove_file(path)));
        }
        written.and_then(|()| Self::open(folder))
    }

    /// Fails if [`init`](Self::init) would find an authority's file in `folder`.
    #[doc(hidden)]
    pub fn expect_vacant(folder: impl AsRef<Path>) -> Result<(), Error> {
        let paths = [MASTER, LEDGER, REVOKED, PUBLIC].map(|file| folder.as_ref().join(file));
        let taken = paths.iter().find(|path| path.symlink_metadata().is_ok());
        taken.map_or(Ok(()), |path| Err(occupied(path)))
    }

    /// Opens the authority in `folder`. This does not read the master key.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        for file in [PUBLIC, LEDGER] {
            if folder.is_file() || matches!(folder.join(file).try_exists(), Ok(false)) {
                return Err(internal::error(
                    ErrorKind::InvalidInput,
                    format!("{folder:?} is not an authority's folder: it has no {file}"),
                    "give the folder that `qlasp authority init` made, or restore it from a backup",
                ));
            }
        }
        let public = PublicAuthority::load(folder.join(PUBLIC))?;
        let mut this = Self {
            ledger: Ledger::open(&folder.join(LEDGER), &public)?,
            folder: folder.to_owned(),
            public,
        };
        // The list is ahead if a run was cut short after writing it, or the ledger is from a backup.
        if let Some(list) = current_list(&this.revocations_path(), &this.public)? {
            let entered = this.ledger.revoked()?;
            if list
                .names()
                .any(|name| entered.binary_search(name).is_err())
            {
                this.ledger.absorb(&list)?;
            }
        }
        Ok(this)
    }

    /// Its public keys.
    pub fn public(&self) -> &PublicAuthority {
        &self.public
    }

    /// Where its revocation list is.
    pub fn revocations_path(&self) -> PathBuf {
        self.folder.join(REVOKED)
    }

    /// Whether that file is missing, or lacks a revoked name. [Revoking](Issuer::revoke) no names
    /// writes it afresh.
    pub fn revocations_are_stale(&self) -> Result<bool, Error> {
        let revoked = self.ledger.revoked()?;
        let list = current_list(&self.revocations_path(), &self.public)?;
        Ok(list.is_none_or(|list| !revoked.iter().all(|name| list.contains(name))))
    }

    /// Every name that it has issued or revoked, in order.
    pub fn members(&self) -> Result<Vec<Member>, Error> {
        let member = |(name, revoked)| {
            let periods = self.ledger.periods(&name)?;
            let validity = match periods[..] {
                [] => Some(Vec::new()),
                _ => internal::schedule(&self.public).spans(periods),
            };
            Ok(Member {
                name,
                validity,
                revoked,
            })
        };
        self.ledger.names()?.into_iter().map(member).collect()
    }

    /// Reads the master key. `passphrase` must be given if, and only if, the key has one.
    pub fn unlock(self, passphrase: Option<&Password>) -> Result<Issuer, Error> {
        let path = self.folder.join(MASTER);
        let file = MasterFile::load(&path)?;
        expect_own(&self.public, file.authority(), format_args!("{path:?}"))?;
        Ok(Issuer::new(self, file.unlock(passphrase)?))
    }
}

/// The list at `path`, if there is one.
pub(crate) fn current_list(
    path: &Path,
    own: &PublicAuthority,
) -> Result<Option<Revocations>, Error> {
    let load = || {
        let list = Revocations::load(path)?;
        expect_own(own, list.authority(), format_args!("{path:?}")).map(|()| list)
    };
    path.exists().then(load).transpose().map_err(|error| {
        if internal::needs_upgrade(&error) {
            return error;
        }
        let hint =
            "put back a good copy, or remove it and run `qlasp authority revoke DIR --rewrite`";
        internal::error(error.kind(), error.to_string(), hint)
    })
}

pub(crate) fn expect_own(
    own: &PublicAuthority,
    other: &PublicAuthority,
    what: impl Display,
) -> Result<(), Error> {
    if other == own {
        return Ok(());
    }
    let (other, own) = (other.fingerprint(), own.fingerprint());
    let message = format!("{what} is from another authority, {other}, and not from {own}");
    let hint = "keep each authority's files in folders of their own; `qlasp inspect` shows whose a file is";
    Err(internal::error(ErrorKind::InvalidInput, message, hint))
}

fn occupied(path: &Path) -> Error {
    let message = format!("{path:?} already exists, and an authority is never overwritten");
    internal::error(ErrorKind::InvalidInput, message, "choose another folder")
}

/// A new folder is its owner's alone.
pub(crate) fn create_folder(folder: &Path) -> Result<(), Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .map_err(|error| match folder.is_file() {
            true => internal::error(
                ErrorKind::InvalidInput,
                format!("{folder:?} is a file"),
                "give a folder",
            ),
            false => unwritable(folder, &error),
        })
}
