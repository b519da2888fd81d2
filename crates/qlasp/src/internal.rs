//! What `qlasp-authority`, the provider, the command and the Python package share with this crate.
//! They pin its exact version, and nothing here is part of the stable API.

use std::path::Path;

use qlasp_lattice::Q12289N1024;
use qlasp_schemes::Secret;
use qlasp_schemes::ibe::{IdentityKey, MasterPublicKey};
use qlasp_schemes::signature::VerifyingKey;
use zeroize::Zeroizing;

pub use crate::file::armor::Format;
pub use crate::file::draft::{Draft, Readers, unwritable};
use crate::file::kind::{AUTHORITY, IDENTITY, REVOCATIONS};
pub use crate::file::kind::{Kind, LEDGER_ID, MASTER_KEY, USERS};
pub use crate::file::text::{entries, load as load_text};
pub use crate::groups::kem::{KeyPair, Shared, encapsulate, secret_len};
#[cfg(feature = "seal")]
pub use crate::identity::seal::Sealed;
pub use crate::identity::validity::{Schedule, date, seconds};
pub use crate::rng::SystemRng;
use crate::{
    Error, ErrorKind, Identity, Login, Name, Options, Password, PublicAuthority, Revocations,
    Suite, Users,
};

pub fn error(kind: ErrorKind, message: impl Into<String>, hint: &'static str) -> Error {
    Error::new(kind, message).with_hint(hint)
}

/// The refusal of a file from a later release.
pub fn newer(message: impl Into<String>) -> Error {
    Error::newer(message)
}

pub fn needs_upgrade(error: &Error) -> bool {
    error.needs_upgrade
}

/// Lets a server with certificates answer a client that offers only other application protocols.
pub fn tolerate_alpn(options: Options) -> Options {
    Options {
        tolerates_alpn: true,
        ..options
    }
}

/// What to tell whoever chooses `suite`, if anything.
pub fn warning(suite: Suite) -> Option<String> {
    let strength = suite.strength();
    suite.is_for_study().then(|| {
        format!(
            "suite {suite} is for study: its estimate is {} bits classical and {} quantum",
            strength.classical, strength.quantum
        )
    })
}

pub fn in_file(error: Error, path: &Path) -> Error {
    error.in_file(path)
}

pub fn stretch(
    password: &Password,
    salt: &[u8],
    memory_kib: u32,
    passes: u32,
) -> Result<Box<Secret>, Error> {
    password.stretch(salt, memory_kib, passes)
}

pub fn stretched(login: &Login) -> &Secret {
    &login.stretched
}

pub fn stored_password<'a>(users: &'a Users, user: &Name) -> Option<&'a Secret> {
    users.stretched(user)
}

pub fn authority(
    schedule: Schedule,
    mpk: &[u8; MasterPublicKey::LEN],
    verifier: &VerifyingKey<Q12289N1024>,
) -> Option<PublicAuthority> {
    PublicAuthority::new(schedule, mpk, verifier)
}

pub fn take_authority(rest: &mut &[u8]) -> Option<PublicAuthority> {
    PublicAuthority::take(rest)
}

pub fn authority_bytes(authority: &PublicAuthority) -> &[u8] {
    &authority.0.bytes
}

pub fn authority_id(authority: &PublicAuthority) -> [u8; 16] {
    authority.0.id
}

/// `Pack(mpk)`, which follows the period's length.
pub fn packed_mpk(authority: &PublicAuthority) -> &[u8] {
    &authority.0.bytes[8..][..MasterPublicKey::LEN]
}

pub fn fingerprint(id: &[u8; 16]) -> String {
    crate::fingerprint::of(id)
}

pub fn schedule(authority: &PublicAuthority) -> Schedule {
    authority.0.schedule
}

pub fn identity(
    authority: &PublicAuthority,
    name: &Name,
    keys: Vec<(u64, Zeroizing<Vec<i16>>)>,
) -> Option<Identity> {
    Identity::new(authority.clone(), name.clone(), keys)
}

pub fn key_coefficients(identity: &Identity, period: u64) -> Option<&[i16]> {
    identity.coefficients(period)
}

pub fn expanded_key(identity: &Identity, period: u64) -> Option<&IdentityKey> {
    identity.key(period)
}

/// Reads a revocation list, which must be from one of `authorities`.
pub fn list_of<'a>(
    authorities: impl IntoIterator<Item = &'a PublicAuthority>,
    path: &Path,
) -> Result<Revocations, Error> {
    let list = Revocations::load(path)?;
    if authorities.into_iter().any(|own| own == list.authority()) {
        return Ok(list);
    }
    let theirs = list.authority().fingerprint();
    let message = format!("{path:?} is the revocation list of another authority, {theirs}");
    Err(Error::input(message).with_hint("`qlasp inspect` shows a file's authority"))
}

/// Reads a revocation list, and gives it to the identities of its authority.
pub fn apply_list(identities: &mut [Identity], path: &Path) -> Result<Revocations, Error> {
    let list = list_of(identities.iter().map(Identity::authority), path)?;
    for identity in identities {
        if identity.authority() == list.authority() {
            *identity = identity.clone().with_revocations(&list)?;
        }
    }
    Ok(list)
}

pub fn authority_file(authority: &PublicAuthority) -> Result<Zeroizing<String>, Error> {
    AUTHORITY.encode(&authority.0.bytes)
}

pub fn identity_file(identity: &Identity) -> Result<Zeroizing<String>, Error> {
    IDENTITY.encode(&identity.payload())
}

pub fn revocations_file(
    authority: &PublicAuthority,
    serial: u64,
    names: &[Name],
    sign: impl FnOnce(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Zeroizing<String>, Error> {
    REVOCATIONS.encode(&Revocations::payload(authority, serial, names, sign)?)
}
