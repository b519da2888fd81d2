//! The one error type, sorted by whose fault it is.

use std::path::Path;
use std::{fmt, io};

use crate::tls::denial::Denial;

/// What went wrong, in one line that is safe to log, and often a [`hint`](Self::hint).
///
/// A server's message may quote the name that a client claimed, and say whether that user exists.
/// Do not pass it on to the client.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<&'static str>,
    io_kind: Option<io::ErrorKind>,
    /// The file is sound but needs a later release, so it must not be replaced or removed.
    pub(crate) needs_upgrade: bool,
    /// What a server tells its client, or what a client was told.
    pub(crate) denial: Option<Denial>,
}

/// The class of an [`Error`].
///
/// A failed handshake has authenticated no one. The name that a server refuses is only a claim, and
/// anyone on the path can forge a server's word about clocks, expiry, authorities or guesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The two sides hold different credentials, or someone changed the handshake. Trying again
    /// with the same password spends another guess.
    Authentication,
    /// Too many guesses have failed, so this one was not tested.
    TooManyGuesses,
    /// The server does not allow the client's name.
    NotAllowed,
    /// A name is on its authority's revocation list.
    Revoked,
    /// An identity or a certificate, on either side, has run out, or a [reusable state](crate::reuse) has.
    Expired,
    /// A clock is set before the start of an identity or a certificate, or the two sides' clocks disagree.
    Clock,
    /// The two sides share no suite, cipher or application protocol.
    Incompatible,
    /// The peer sent something malformed, or does not speak TLS.
    Protocol,
    /// The connection failed or was closed.
    Network,
    /// The handshake took too long.
    TimedOut,
    /// A name, password, option or file from the caller cannot be used.
    InvalidInput,
    /// This machine failed: a file could not be written, or there was no randomness.
    System,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What a person could do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            io_kind: None,
            needs_upgrade: false,
            denial: None,
        }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn newer(message: impl Into<String>) -> Self {
        Self {
            needs_upgrade: true,
            ..Self::input(message).with_hint("upgrade qlasp")
        }
    }

    pub(crate) fn io(kind: ErrorKind, action: &str, error: &io::Error) -> Self {
        Self {
            io_kind: Some(error.kind()),
            ..Self::new(kind, format!("{action}: {error}"))
        }
    }

    pub(crate) fn with_hint(self, hint: &'static str) -> Self {
        Self {
            hint: Some(hint),
            ..self
        }
    }

    pub(crate) fn denying(self, denial: Denial) -> Self {
        Self {
            denial: Some(denial),
            ..self
        }
    }

    pub(crate) fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: change(&self.message),
            ..self
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        self.map_message(|message| format!("{path:?}: {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The original is still there for [`io::Error::downcast`].
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = error.io_kind.unwrap_or(match error.kind {
            ErrorKind::Authentication
            | ErrorKind::TooManyGuesses
            | ErrorKind::NotAllowed
            | ErrorKind::Revoked
            | ErrorKind::Expired
            | ErrorKind::Clock => io::ErrorKind::PermissionDenied,
            ErrorKind::Incompatible | ErrorKind::Protocol => io::ErrorKind::InvalidData,
            ErrorKind::Network => io::ErrorKind::UnexpectedEof,
            ErrorKind::TimedOut => io::ErrorKind::TimedOut,
            ErrorKind::InvalidInput => io::ErrorKind::InvalidInput,
            ErrorKind::System => io::ErrorKind::Other,
        });
        Self::new(kind, error)
    }
}
