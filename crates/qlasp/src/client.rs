//! The side that connects.

use std::fmt;
use std::sync::Arc;

use crate::tls::ClientEndpoint;
use crate::{Error, Login, Options, password};

/// Opens channels. It is cheap to clone, and one serves any number of connections at once.
///
/// A fake server can test one password on each connection. So after ten failures, every client in
/// this process that holds the same [`Login`] is refused with
/// [`TooManyGuesses`](crate::ErrorKind::TooManyGuesses) until the budget has refilled.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<ClientEndpoint>);

impl Client {
    /// A client that shares a password with its server.
    pub fn password(login: Login, options: Options) -> Result<Self, Error> {
        let mode = password::client_mode(login, options.suite)?;
        Ok(Self(Arc::new(ClientEndpoint::new(mode, &options)?)))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("suite", &self.0.mode.suite())
            .finish_non_exhaustive()
    }
}
