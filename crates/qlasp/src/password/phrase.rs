//! A password as a person types it.

use std::fmt;
use std::path::Path;

use base32ct::{Base32Unpadded, Encoding};
use precis_profiles::OpaqueString;
use precis_profiles::precis_core::profile::{Profile, Rules};
use zeroize::Zeroizing;

use crate::Error;
use crate::file::text;
use crate::rng::SystemRng;

/// A password in the form of RFC 8265's `OpaqueString`, so that it does not matter how a keyboard
/// composes accents. Letter case and spaces count. It prints redacted and is wiped on drop.
pub struct Password(Zeroizing<String>);

const MAX_FILE_LEN: usize = 64 << 10;

impl Password {
    /// The most bytes in a password.
    pub const MAX_LEN: usize = 4096;

    /// Refuses an empty password, and one with control or invisible characters.
    pub fn new(text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Err(Error::input("the password is empty")
                .with_hint("give a password of at least one character"));
        }
        if text.len() > Self::MAX_LEN {
            return Err(Error::input(format!(
                "the password is longer than {} bytes",
                Self::MAX_LEN
            )));
        }
        let refuse = |_| {
            Error::input("the password has a control character, an invisible one, or one newer than Unicode 6.3")
                .with_hint("look for a tab, a line end or an emoji in it")
        };
        // Composing first lets decomposed Hangul pass, whose parts are not allowed alone.
        let profile = OpaqueString::new();
        let composed = Zeroizing::new(
            profile
                .normalization_rule(text)
                .map_err(refuse)?
                .into_owned(),
        );
        Ok(Self(Zeroizing::new(
            profile
                .enforce(composed.as_str())
                .map_err(refuse)?
                .into_owned(),
        )))
    }

    /// The first line of a text file of at most 64 KiB, without its line end.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = || {
            let text = text::read(&text::open(path)?, MAX_FILE_LEN)?;
            match text::lines(&text).next().unwrap_or_default() {
                "" => Err(Error::input("the password is empty")
                    .with_hint("put it on the file's first line")),
                // Every such file has the same first line, so anyone could guess it.
                line if line.trim_start().starts_with("-----BEGIN ") => {
                    Err(Error::input("it is a key or users file, not a password")
                        .with_hint("a password file has the password itself on its first line"))
                }
                line => Self::new(line),
            }
        };
        read().map_err(|error| error.in_file(path))
    }

    /// A random password of 120 bits: 24 lower-case letters and digits.
    pub fn generate() -> Result<Self, Error> {
        let random = SystemRng::secret()?;
        Ok(Self(Zeroizing::new(Base32Unpadded::encode_string(
            &random.expose()[..15],
        ))))
    }

    /// The text, for showing a generated password to its owner.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// In constant time, apart from the lengths.
impl PartialEq for Password {
    fn eq(&self, other: &Self) -> bool {
        aws_lc_rs::constant_time::verify_slices_are_equal(self.0.as_bytes(), other.0.as_bytes())
            .is_ok()
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(<redacted>)")
    }
}
