//! Clients and servers, from their credentials.

use std::ffi::CString;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use qlasp::{Identity, Login, Password, PeerKeys, SecretKey, Source, Suite, Users, internal};

use crate::connection::Connection;
use crate::failure::{Failure, detached};

#[pyclass(module = "qlasp._native", frozen)]
pub(crate) struct Options(qlasp::Options);

#[pymethods]
impl Options {
    #[new]
    fn new(
        py: Python<'_>,
        suite: Option<&str>,
        cipher: Option<&str>,
        alpn: Vec<String>,
        handshake_timeout: f64,
    ) -> PyResult<Self> {
        // The library says what is wrong with a timeout of zero, and that holds for these too.
        let timeout = Duration::try_from_secs_f64(handshake_timeout).unwrap_or_default();
        let mut options = qlasp::Options::new().alpn(alpn).handshake_timeout(timeout);
        if let Some(name) = suite {
            let suite = name.parse().map_err(Failure::from)?;
            warn_of(py, suite)?;
            options = options.suite(suite);
        }
        if let Some(name) = cipher {
            options = options.cipher(name.parse().map_err(Failure::from)?);
        }
        Ok(Self(options))
    }
}

fn warn_of(py: Python<'_>, suite: Suite) -> PyResult<()> {
    let Some(warning) = internal::warning(suite) else {
        return Ok(());
    };
    let warning = CString::new(warning)?;
    // The user's call is above two of the package's own.
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &warning, 3)
}

#[pyclass(module = "qlasp._native", frozen)]
pub(crate) struct Client(qlasp::Client);

#[pymethods]
impl Client {
    #[staticmethod]
    fn password(
        py: Python<'_>,
        password: &str,
        user: &str,
        realm: &str,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let login = Login::new(realm, user, &Password::new(password)?)?;
            Ok(Self(qlasp::Client::password(login, options.0.clone())?))
        })
    }

    #[staticmethod]
    fn identity(
        py: Python<'_>,
        identity: PathBuf,
        peers: Vec<String>,
        revoked: Vec<PathBuf>,
        no_clock: bool,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut own = [Identity::load(identity)?];
            revoke(&mut own, &revoked)?;
            let ([own], options) = (own, options.0.clone());
            let options = match no_clock {
                true => options.no_clock(),
                false => options,
            };
            Ok(Self(qlasp::Client::identity(own, peers, options)?))
        })
    }

    #[staticmethod]
    fn pinned(
        py: Python<'_>,
        key: PathBuf,
        peer_keys: Vec<PathBuf>,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let (key, servers) = (SecretKey::load(key)?, pinned(&peer_keys)?);
            let client = qlasp::Client::pinned(key, servers, options.0.clone())?;
            Ok(Self(client))
        })
    }

    /// A handshake on a connection that is already there.
    fn connect(&self) -> PyResult<Connection> {
        let client = self.0.clone();
        Connection::new(|wire| async move { client.connect(wire).await })
    }

    /// One that asks for as many connections as it needs.
    fn dial(&self) -> PyResult<Connection> {
        let client = self.0.clone();
        Connection::new(|wire| async move {
            let open = || {
                let opening = wire.clone().redial();
                async { Ok(opening.await) }
            };
            client.dial(open).await
        })
    }
}

#[pyclass(module = "qlasp._native", frozen)]
pub(crate) struct Server(qlasp::Server);

#[pymethods]
impl Server {
    #[staticmethod]
    fn password(
        py: Python<'_>,
        password: &str,
        user: &str,
        realm: &str,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let login = Login::new(realm, user, &Password::new(password)?)?;
            Ok(Self(qlasp::Server::password(login, options.0.clone())?))
        })
    }

    #[staticmethod]
    fn users(py: Python<'_>, users: PathBuf, options: &Options) -> PyResult<Self> {
        detached(py, || {
            let users = Users::load(users)?;
            Ok(Self(qlasp::Server::password(users, options.0.clone())?))
        })
    }

    #[staticmethod]
    fn identity(
        py: Python<'_>,
        identities: Vec<PathBuf>,
        allow: Vec<String>,
        revoked: Vec<PathBuf>,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let own = identities.iter().map(Identity::load);
            let mut own = own.collect::<Result<Vec<_>, _>>()?;
            revoke(&mut own, &revoked)?;
            let server = qlasp::Server::identity(own, allow, options.0.clone())?;
            Ok(Self(server))
        })
    }

    #[staticmethod]
    fn pinned(
        py: Python<'_>,
        key: PathBuf,
        peer_keys: Vec<PathBuf>,
        options: &Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let (key, clients) = (SecretKey::load(key)?, pinned(&peer_keys)?);
            let server = qlasp::Server::pinned(key, clients, options.0.clone())?;
            Ok(Self(server))
        })
    }

    fn accept(&self, source: Option<IpAddr>) -> PyResult<Connection> {
        let (server, source) = (self.0.clone(), source.map_or(Source::LOCAL, Source::from));
        Connection::new(|wire| async move { server.accept(wire, source).await })
    }
}

fn revoke(identities: &mut [Identity], lists: &[PathBuf]) -> Result<(), Failure> {
    for path in lists {
        internal::apply_list(identities, path)?;
    }
    Ok(())
}

fn pinned(paths: &[PathBuf]) -> Result<PeerKeys, Failure> {
    let mut keys = PeerKeys::new();
    for path in paths {
        for key in PeerKeys::load(path)?.keys() {
            keys.insert(key.clone())?;
        }
    }
    Ok(keys)
}
