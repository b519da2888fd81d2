//! TCP and Unix sockets behind one type.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use qlasp::Source;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};

use crate::address::Address;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

pub(crate) type Socket = Box<dyn Duplex>;

pub(crate) async fn dial(address: &Address) -> io::Result<Socket> {
    Ok(match address {
        Address::Tcp(address) => tuned(TcpStream::connect(address).await?)?,
        Address::Unix(path) => Box::new(UnixStream::connect(path).await?),
    })
}

/// Keepalive notices a peer that has vanished, without cutting one that is merely silent.
fn tuned(stream: TcpStream) -> io::Result<Socket> {
    stream.set_nodelay(true)?;
    let keepalive = TcpKeepalive::new()
        .with_time(Duration::from_secs(60))
        .with_interval(Duration::from_secs(10));
    SockRef::from(&stream).set_tcp_keepalive(&keepalive)?;
    Ok(Box::new(stream))
}

pub(crate) enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, SocketFile),
}

impl Listener {
    pub(crate) async fn bind(address: &Address) -> io::Result<Self> {
        Ok(match address {
            Address::Tcp(address) => Self::Tcp(TcpListener::bind(address).await?),
            Address::Unix(path) => Self::Unix(
                UnixListener::bind(path)?,
                SocketFile {
                    identity: identity(path)?,
                    path: path.clone(),
                },
            ),
        })
    }

    /// With the real port.
    pub(crate) fn address(&self) -> io::Result<Address> {
        Ok(match self {
            Self::Tcp(listener) => Address::Tcp(listener.local_addr()?.to_string()),
            Self::Unix(_, file) => Address::Unix(file.path.clone()),
        })
    }

    /// Also returns where the connection comes from, for guess limits and for the log.
    pub(crate) async fn accept(&self) -> io::Result<(Socket, Source, Address)> {
        Ok(match self {
            Self::Tcp(listener) => {
                let (stream, from) = listener.accept().await?;
                (tuned(stream)?, from.into(), Address::Tcp(from.to_string()))
            }
            Self::Unix(listener, _) => (
                Box::new(listener.accept().await?.0),
                Source::LOCAL,
                self.address()?,
            ),
        })
    }
}

/// The file of a socket that this process bound. Dropping it removes that file and no other.
pub(crate) struct SocketFile {
    path: PathBuf,
    identity: [u64; 2],
}

fn identity(path: &Path) -> io::Result<[u64; 2]> {
    fs::symlink_metadata(path).map(|file| [file.dev(), file.ino()])
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if identity(&self.path).is_ok_and(|found| found == self.identity) {
            // At worst the file stays, and the next `listen` says so.
            let _ = fs::remove_file(&self.path);
        }
    }
}
