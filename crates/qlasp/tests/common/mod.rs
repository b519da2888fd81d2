//! What the tests of the public API share.

use std::sync::atomic::{AtomicU32, Ordering};

use qlasp::{Login, Password};

/// Guess limits belong to the process, so each test has a realm of its own.
pub(crate) fn realm() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("realm{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

pub(crate) fn login(realm: &str, user: &str, password: &str) -> Login {
    Login::new(realm, user, &Password::new(password).unwrap()).unwrap()
}
