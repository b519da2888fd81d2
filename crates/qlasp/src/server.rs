//! The side that accepts.

use std::fmt;
use std::sync::Arc;

use crate::guess::Allowance;
use crate::tls::ServerEndpoint;
use crate::{Error, Options, Users, password};

/// Accepts channels. It is cheap to clone, and one serves any number of connections at once.
///
/// Failed and abandoned password guesses are limited by user and by [`Source`](crate::Source).
/// The counts belong to the process, so they survive replacing a server with one that has been
/// loaded afresh.
#[derive(Clone)]
pub struct Server {
    pub(crate) endpoint: Arc<ServerEndpoint>,
    pub(crate) allowance: Option<Allowance>,
}

impl Server {
    /// A server for these [`Users`], or for the one user of a [`Login`](crate::Login).
    pub fn password(users: impl Into<Users>, options: Options) -> Result<Self, Error> {
        let mode = password::server_mode(users.into(), options.suite)?;
        let endpoint = Arc::new(ServerEndpoint::new(mode, &options)?);
        Ok(Self {
            endpoint,
            allowance: None,
        })
    }

    /// Refuses everyone, for good, once `guesses` have failed on this server and its later clones.
    /// That suits pairing with a short code. The usual limits apply as well.
    #[must_use]
    pub fn with_guess_allowance(self, guesses: u32) -> Self {
        Self {
            allowance: Some(Allowance::new(guesses)),
            ..self
        }
    }

    /// What is left of the [allowance](Self::with_guess_allowance), if there is one.
    pub fn guess_allowance(&self) -> Option<u32> {
        self.allowance.as_ref().map(Allowance::left)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("suite", &self.endpoint.mode.suite())
            .finish_non_exhaustive()
    }
}
