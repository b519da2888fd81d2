//! Lines for people. Unlike `println!`, nothing here panics when its reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

use qlasp::{Session, Suite, internal};
use serde_json::Value;

use crate::failure::Failure;

/// One line on standard error, which in a tunnel is a line of its log.
pub(crate) fn note(line: impl Display) {
    if tracing::dispatcher::has_been_set() {
        tracing::warn!("{}", line.to_string().trim_start_matches("warning: "));
    } else {
        plain(line);
    }
}

/// One line on standard error, in one write so that two processes' lines do not mix.
pub(crate) fn plain(line: impl Display) {
    // There is nowhere left to report that standard error has failed.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// One line on standard output.
pub(crate) fn print(line: impl Display) -> Result<(), Failure> {
    writeln!(io::stdout(), "{line}").map_err(|error| unwritable(&error))
}

/// A JSON list with one item a line, which is never in memory as a whole.
pub(crate) fn print_json_list(items: impl ExactSizeIterator<Item = Value>) -> Result<(), Failure> {
    let len = items.len();
    print("[")?;
    for (item, count) in items.zip(1..) {
        print(format_args!(
            "  {item}{}",
            if count < len { "," } else { "" }
        ))?;
    }
    print("]")
}

/// As in "1 name" and "2 names".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn unwritable(error: &io::Error) -> Failure {
    Failure::other(format!("cannot write standard output: {error}"))
        .hint("check the disk, or the program that reads the output")
}

pub(crate) fn warn_of(suite: Suite) {
    if let Some(warning) = internal::warning(suite) {
        note(format_args!("warning: {warning}"));
    }
}

pub(crate) fn peer(session: &Session, address: impl Display) {
    let (peer, suite, cipher) = (session.peer(), session.suite(), session.cipher());
    let named = peer.key().filter(|key| key.name().is_some());
    let key = named
        .map(|key| format!(", key {}", key.fingerprint()))
        .unwrap_or_default();
    let outcome = if peer.is_anonymous() {
        "accepted an anonymous client".into()
    } else {
        format!("authenticated {peer}")
    };
    note(format_args!(
        "{outcome} at {address} (suite {suite}, cipher {cipher}{key})"
    ));
}
