//! From names and periods to identity files, on all cores.
//!
//! A key is in the ledger before it is in a file, and a file appears whole. So a run can be killed
//! at any moment, and the same command then finishes its work.

use std::path::{Path, PathBuf};

use qlasp::internal::{self, Draft, Readers, unwritable};
use qlasp::{Error, Identity, Name};
use rayon::prelude::*;

use crate::authority::{create_folder, expect_own};
use crate::ledger::Ledger;
use crate::master::{Extractor, Key, Master};

/// A batch ends at this many keys for each core. That bounds memory, and shares out the cost of a
/// transaction.
const BATCH_KEYS: usize = 256;

/// Writes a file with the `wanted` periods for each name. Returns the names that were left out,
/// since they were revoked in the meantime.
pub(crate) fn run(
    master: &Master,
    ledger: &mut Ledger,
    names: &[Name],
    mut wanted: impl FnMut(&Ledger, &Name) -> Result<Vec<u64>, Error>,
    out: &Path,
    mut progress: impl FnMut(usize, usize),
) -> Result<Vec<Name>, Error> {
    let extractor = master.extractor()?;
    // This authority can make its own files again, but not those of the one that it replaces, nor
    // those of a later release.
    names.par_iter().try_for_each(|name| {
        let path = file_of(name, out);
        match path.is_file().then(|| Identity::load(&path)) {
            Some(Ok(old)) => expect_own(&master.public, old.authority(), format_args!("{path:?}")),
            Some(Err(error)) if internal::needs_upgrade(&error) => Err(error),
            _ => Ok(()),
        }
    })?;
    create_folder(out)?;

    progress(0, names.len());
    let (mut batch, mut keys, mut skipped) = (Vec::new(), 0, Vec::new());
    for (name, count) in names.iter().zip(1..) {
        let periods = wanted(ledger, name)?;
        keys += periods.len();
        batch.push((name, periods));
        if keys >= BATCH_KEYS * rayon::current_num_threads() || count == names.len() {
            skipped.extend(release(&extractor, ledger, &batch, out)?);
            progress(count, names.len());
            (batch, keys) = (Vec::new(), 0);
        }
    }
    Ok(skipped)
}

fn release(
    extractor: &Extractor<'_>,
    ledger: &mut Ledger,
    batch: &[(&Name, Vec<u64>)],
    out: &Path,
) -> Result<Vec<Name>, Error> {
    let extract = |(name, periods): &(&Name, Vec<u64>)| {
        let keys = periods
            .par_iter()
            .map(|&period| extractor.key(name, period));
        Ok((Name::clone(name), keys.collect::<Result<_, Error>>()?))
    };
    let mut extracted = batch
        .par_iter()
        .map(extract)
        .collect::<Result<_, Error>>()?;
    let skipped = ledger.record(&mut extracted)?;

    let write = |(name, keys): (Name, Vec<Key>)| {
        let (path, last) = (file_of(&name, out), keys.last().map_or(0, |key| key.0));
        let text = internal::identity_file(&extractor.identity(&name, keys)?)?;
        let written = Draft::of(&path, Readers::Owner, text.as_bytes()).and_then(Draft::replace);
        written
            .map(|()| (name, last))
            .map_err(|error| unwritable(&path, &error))
    };
    let written: Vec<_> = extracted
        .into_par_iter()
        .map(write)
        .collect::<Result<_, Error>>()?;
    ledger.mark_written(&written).map(|()| skipped)
}

/// No name has a slash or begins with a dot.
fn file_of(name: &Name, out: &Path) -> PathBuf {
    out.join(format!("{name}.identity"))
}
