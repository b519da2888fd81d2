//! Streams for tokio, and peers that are not qlasp.

#![cfg(test)]
#![cfg(feature = "tokio")]

mod common;

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use common::{login, realm};
use qlasp::{Client, ErrorKind, Options, Server, Source};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::PrivateKeyDer;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream, ReadBuf, ReadHalf, duplex};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, TlsConnector};

fn endpoints(options: Options) -> (Client, Server) {
    let login = login(&realm(), "user", "right");
    (
        Client::password(login.clone(), options.clone()).unwrap(),
        Server::password(login, options).unwrap(),
    )
}

#[tokio::test]
async fn a_handshake_survives_one_byte_at_a_time() {
    let (client, server) = endpoints(Options::new());
    let ((near, mut near_link), (far, mut far_link)) = (duplex(1), duplex(1));
    // Each end reads and writes single bytes. The relay stands in for a socket's buffers.
    tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near_link, &mut far_link).await });
    let (near, far) =
        tokio::try_join!(client.connect(near), server.accept(far, Source::LOCAL)).unwrap();

    let keys = [near, far].map(|stream| {
        let mut key = [0; 32];
        stream
            .export_keying_material(b"label", b"", &mut key)
            .unwrap();
        key
    });
    assert!(keys[0] == keys[1] && keys[0] != [0; 32]);
}

#[tokio::test]
async fn tokio_talks_to_blocking_and_notices_a_cut() {
    let (client, server) = endpoints(Options::new());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let socket = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let blocking = std::thread::spawn(move || {
        let mut stream = client.connect_blocking(socket).unwrap();
        let request = io::read_to_string(&mut stream).unwrap();
        io::Write::write_all(&mut stream, request.as_bytes()).unwrap();
    });
    let (socket, source) = listener.accept().await.unwrap();
    let mut stream = server.accept(socket, source).await.unwrap();
    stream.write_all(b"echo").await.unwrap();
    stream.shutdown().await.unwrap();
    let mut reply = Vec::new();
    assert_eq!(
        stream.read_to_end(&mut reply).await.unwrap_err().kind(),
        io::ErrorKind::UnexpectedEof
    );
    assert_eq!(reply, b"echo");
    blocking.join().unwrap();
}

#[tokio::test]
async fn a_silent_peer_times_out() {
    let (client, server) = endpoints(Options::new().handshake_timeout(Duration::from_millis(50)));
    let ((near, _far), (_near, far)) = (duplex(1 << 16), duplex(1 << 16));
    assert_eq!(
        client.connect(near).await.unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    assert_eq!(
        server.accept(far, Source::LOCAL).await.unwrap_err().kind(),
        ErrorKind::TimedOut
    );
}

#[tokio::test]
async fn plain_http_is_named_on_both_sides() {
    let (client, server) = endpoints(Options::new());
    let ((near, mut web_server), (mut browser, far)) = (duplex(1 << 16), duplex(1 << 16));
    browser.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    web_server
        .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        .await
        .unwrap();
    for error in [
        client.connect(near).await.unwrap_err(),
        server.accept(far, Source::LOCAL).await.unwrap_err(),
    ] {
        assert!(
            error.kind() == ErrorKind::Protocol && error.to_string().contains("HTTP"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn ordinary_tls_is_refused_on_both_sides() {
    let (client, server) = endpoints(Options::new());
    let certified = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    let config = rustls::ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certified.cert.into()], key);
    let (near, far) = duplex(1 << 16);
    let (ours, theirs) = tokio::join!(
        client.connect(near),
        TlsAcceptor::from(Arc::new(config.unwrap())).accept(far)
    );
    assert!(ours.unwrap_err().kind() == ErrorKind::Incompatible && theirs.is_err());

    let config = rustls::ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth();
    let (near, far) = duplex(1 << 16);
    let connecting =
        TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), near);
    let (theirs, ours) = tokio::join!(connecting, server.accept(far, Source::LOCAL));
    assert!(
        ours.unwrap_err()
            .to_string()
            .contains("ordinary TLS client")
    );
    assert!(theirs.unwrap_err().to_string().contains("HandshakeFailure"));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_parallel_connections_from_one_address_all_succeed() {
    let (client, server) = endpoints(Options::new().handshake_timeout(Duration::from_secs(60)));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut sockets = Vec::new();
    for _ in 0..200 {
        let near = TcpStream::connect(listener.local_addr().unwrap())
            .await
            .unwrap();
        sockets.push((near, listener.accept().await.unwrap()));
    }
    // Every hello is sent before the server reads any, so all 200 are in flight at once.
    let (mut sides, mut arrived) = (tokio::task::JoinSet::new(), Vec::new());
    for (near, (far, source)) in sockets {
        let client = client.clone();
        sides.spawn(async move { client.connect(near).await });
        far.readable().await.unwrap();
        arrived.push((far, source));
    }
    for (far, source) in arrived {
        let server = server.clone();
        sides.spawn(async move { server.accept(far, source).await });
    }
    assert_eq!(
        sides
            .join_all()
            .await
            .into_iter()
            .map(Result::unwrap)
            .count(),
        400
    );
}

/// Reports the end of its input as an abort, as Windows may.
struct Aborting(ReadHalf<DuplexStream>);

impl AsyncRead for Aborting {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.0).poll_read(cx, buffer))?;
        Poll::Ready(match buffer.filled() {
            [] => Err(io::ErrorKind::ConnectionAborted.into()),
            _ => Ok(()),
        })
    }
}

#[tokio::test]
async fn a_stream_that_has_failed_never_reads_as_ended() {
    let ((client, server), (near, far)) = (endpoints(Options::new()), duplex(1 << 16));
    let (reader, writer) = tokio::io::split(near);
    let near = tokio::io::join(Aborting(reader), writer);
    let (mut near, far) =
        tokio::try_join!(client.connect(near), server.accept(far, Source::LOCAL)).unwrap();
    drop(far);
    for _ in 0..3 {
        assert!(near.read(&mut [0; 64]).await.is_err());
    }
}
