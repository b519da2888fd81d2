//! Reading a sealed file's header.

use std::cell::RefCell;
use std::io::Read;
use std::iter::once;

use age::{DecryptError, Decryptor};
use age_core::format::{FILE_KEY_BYTES, FileKey, Stanza};
use base32ct::{Base32Unpadded, Encoding};
use qlasp_schemes::ibe::{Compact, kem};
use zeroize::Zeroizing;

use crate::Error;
use crate::file::kind::Kind;
use crate::file::text::unreadable;
use crate::fingerprint;

/// A later format has a larger number.
pub(super) const TAG: &str = "qlasp-v1";
pub(super) const CIPHERTEXT_LEN: usize = kem::ciphertext_len::<Compact>();
/// age would read a header of any length. Ours has under 5 KiB.
const MAX_HEADER_LEN: u64 = 32 << 10;

/// What a header says of one recipient.
#[derive(Debug)]
pub struct Sealed {
    pub(super) authority: [u8; 16],
    /// The number of its validity period.
    pub period: u64,
    pub(super) body: Vec<u8>,
}

impl Sealed {
    /// Reads the first recipient. Without the key, nothing shows that it is genuine.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        Ok(Self::parse(&read_start(input)?)?.0)
    }

    /// The fingerprint of the authority.
    pub fn authority(&self) -> String {
        fingerprint::of(&self.authority)
    }

    /// The first recipient, and any others.
    pub(super) fn parse(start: &[u8]) -> Result<(Self, Vec<Self>), Error> {
        let not_ours = |what: &str| {
            Error::input(format!("it is {what}not a sealed file"))
                .with_hint("`qlasp seal` makes one")
        };
        match Kind::sniff(start) {
            Some(Kind::Sealed) => {}
            Some(other) => return Err(not_ours(&format!("{}, ", other.noun()))),
            None => return Err(not_ours("")),
        }
        let finder = Finder::default();
        let decryptor = Decryptor::new_buffered(start).map_err(|_| damaged())?;
        // age shows its stanzas only to an identity, and this one unwraps none.
        drop(decryptor.decrypt(once(&finder as _)));
        let mut found = finder.0.into_inner();
        found.sort_by_key(Result::is_err);
        let mut found = found.into_iter();
        let first = found
            .next()
            .ok_or_else(|| not_ours("an age file for another kind of key, "));
        Ok((first??, found.flatten().collect()))
    }

    fn from_stanza(Stanza { args, body, .. }: &Stanza) -> Option<Self> {
        let [authority, period] = &args[..] else {
            return None;
        };
        let sealed = Self {
            authority: Base32Unpadded::decode_vec(authority)
                .ok()?
                .try_into()
                .ok()?,
            period: period.parse().ok()?,
            body: body.clone(),
        };
        let canonical = sealed.authority() == *authority && sealed.period.to_string() == *period;
        (canonical && body.len() == CIPHERTEXT_LEN + FILE_KEY_BYTES + 16).then_some(sealed)
    }
}

/// Keeps the stanzas that are qlasp's.
#[derive(Default)]
struct Finder(RefCell<Vec<Result<Sealed, Error>>>);

impl age::Identity for Finder {
    fn unwrap_stanza(&self, stanza: &Stanza) -> Option<Result<FileKey, DecryptError>> {
        let version: u8 = stanza.tag.strip_prefix("qlasp-v")?.parse().ok()?;
        self.0.borrow_mut().push(match version {
            _ if stanza.tag == TAG => Sealed::from_stanza(stanza).ok_or_else(damaged),
            2.. => Err(Error::newer(format!(
                "this sealed file has format {version}, from a newer qlasp"
            ))),
            _ => Err(damaged()),
        });
        None
    }
}

pub(super) fn read_start(input: impl Read) -> Result<Zeroizing<Vec<u8>>, Error> {
    // It may be a secret file, given by mistake.
    let mut start = Zeroizing::new(Vec::with_capacity(MAX_HEADER_LEN as usize + 1));
    let read = input.take(MAX_HEADER_LEN).read_to_end(&mut start);
    read.map_err(|error| error.downcast().unwrap_or_else(|error| unreadable(&error)))?;
    Ok(start)
}

pub(super) fn damaged() -> Error {
    Error::input("this sealed file is damaged, changed or cut short")
        .with_hint("copy it again, as binary data")
}
