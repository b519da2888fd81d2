//! From `--identity` and `--revoked` to identities that are fit for use.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use qlasp::Identity;
use qlasp::internal::{self, date};

use crate::failure::Failure;
use crate::report;

const NOTICE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Gives each list to the identities of its authority. `serials` has the newest that each has had,
/// since going back to an older list would let a revoked name in again.
pub(crate) fn load(
    paths: &[PathBuf],
    revoked: &[PathBuf],
    serials: &mut HashMap<String, u64>,
) -> Result<Vec<Identity>, Failure> {
    let mut identities: Vec<_> = paths.iter().map(Identity::load).collect::<Result<_, _>>()?;
    let mut listed = HashMap::new();
    for path in revoked {
        let list = internal::apply_list(&mut identities, path)?;
        for identity in &identities {
            if identity.authority() == list.authority() && list.contains(identity.name()) {
                report::note(format_args!(
                    "warning: identity {:?} is itself revoked",
                    identity.name()
                ));
            }
        }
        let newest = listed
            .entry(list.authority().fingerprint())
            .or_insert((0, path));
        *newest = (list.serial(), path).max(*newest);
    }
    let unlisted = |identity: &&Identity| {
        !listed.is_empty() && !listed.contains_key(&identity.authority().fingerprint())
    };
    for identity in identities.iter().filter(unlisted) {
        report::note(format_args!(
            "warning: no revocation list is given for authority {}, which issued {:?}",
            identity.authority().fingerprint(),
            identity.name()
        ));
    }
    for authority in identities
        .iter()
        .map(|identity| identity.authority().fingerprint())
    {
        if serials.contains_key(&authority) && !listed.contains_key(&authority) {
            return Err(Failure::usage(format!(
                "no file holds the revocation list of authority {authority} any more"
            )));
        }
    }
    for (authority, (serial, path)) in listed {
        let loaded = serials.entry(authority).or_default();
        if serial < *loaded {
            return Err(Failure::usage(format!(
                "{path:?} is older than the revocation list that is loaded: its serial is {serial}, not {loaded}"
            )));
        }
        *loaded = serial;
    }
    Ok(identities)
}

/// Warns of each identity that is not valid or soon will not be. Fails if none is valid.
pub(crate) fn check_validity(identities: &[Identity]) -> Result<(), Failure> {
    let now = SystemTime::now();
    let mut lapses = Vec::new();
    for identity in identities {
        match identity.time_left(now) {
            Ok(Some(left)) if left < NOTICE => report::note(format_args!(
                "warning: identity {:?} expires soon, at {}; get a new file with `qlasp authority renew`",
                identity.name(),
                date(now + left)
            )),
            Ok(_) => {}
            Err(lapse) => lapses.push(lapse),
        }
    }
    let none_valid = lapses.len() == identities.len();
    let fatal = lapses.pop_if(|_| none_valid);
    lapses
        .iter()
        .for_each(|lapse| report::note(format_args!("warning: {lapse}")));
    fatal.map_or(Ok(()), |lapse| Err(lapse.into()))
}
