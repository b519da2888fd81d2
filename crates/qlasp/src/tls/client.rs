//! Starting a handshake.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;

use super::context::{Handshake, Role};
use super::mode::ClientMode;
use super::placeholder::Placeholder;
use super::{config, scope};
use crate::{Error, Options};

pub(crate) struct ClientEndpoint {
    pub(crate) mode: Arc<dyn ClientMode>,
    pub(crate) timeout: Duration,
    pub(super) template: ClientConfig,
}

impl ClientEndpoint {
    pub(crate) fn new(mode: Arc<dyn ClientMode>, options: &Options) -> Result<Self, Error> {
        let template = config::client(mode.suite(), options)?;
        Ok(Self {
            mode,
            timeout: options.handshake_timeout,
            template,
        })
    }

    /// `connect` must make its rustls connection before it returns.
    pub(crate) fn start<T>(
        &self,
        connect: impl FnOnce(Arc<ClientConfig>, ServerName<'static>) -> T,
    ) -> (Handshake, T) {
        let handshake = Handshake::new(Role::Client(Arc::clone(&self.mode)));
        let mut config = self.template.clone();
        config
            .dangerous()
            .set_certificate_verifier(Arc::new(Placeholder(Some(Arc::clone(&handshake.0)))));
        // rustls wants a name, which is neither sent nor checked.
        let name = IpAddr::V4(Ipv4Addr::UNSPECIFIED).into();
        let connection = scope::lend(&handshake.0, || connect(Arc::new(config), name));
        (handshake, connection)
    }
}
