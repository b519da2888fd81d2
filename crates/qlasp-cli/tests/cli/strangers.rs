//! Peers that do not authenticate.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use crate::harness::*;

/// The ClientHello of a client that is then cut off.
fn hello() -> Vec<u8> {
    let trap = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = connect(&trap.local_addr().unwrap().to_string(), RIGHT);
    let (mut socket, mut hello) = (trap.accept().unwrap().0, Vec::new());
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    io::copy(&mut socket, &mut hello).unwrap();
    client
        .end()
        .is(4, "", "closed the connection during the handshake");
    hello
}

fn send(address: &str, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(address).unwrap();
    socket.write_all(bytes).unwrap();
    socket
}

#[test]
fn a_wrong_password_and_an_unknown_user_are_told_the_same_and_deliver_nothing() {
    let (mut listener, address) = listen(RIGHT);
    let told = [
        (WRONG.to_owned(), "wrong password"),
        (format!("{RIGHT} --user ghost"), "no user"),
    ]
    .map(|(args, logged)| {
        let client = connect(&address, &args).input("secret").end();
        client.is(3, "", "authentication failed");
        listener.await_log(logged);
        client.log
    });
    assert_eq!(told[0], told[1]);
    greet((listener, address), RIGHT);
}

#[test]
fn three_failed_or_abandoned_guesses_end_the_listener() {
    let (listener, address) = listen(RIGHT);
    let mut listener = listener.input("secret");
    connect(&address, WRONG).end().is(3, "", "");
    let hello = hello();
    for _ in 0..2 {
        send(&address, &hello).peek(&mut [0]).unwrap();
        listener.await_log("spends a guess");
    }
    listener.end().is(3, "", "3 password guesses have failed");
}

#[test]
fn parallel_guesses_get_no_more_than_three_answers() {
    let ((listener, address), hello) =
        (listen(&format!("{RIGHT} --handshake-timeout 2s")), hello());
    let sockets: Vec<_> = (0..20).map(|_| send(&address, &hello)).collect();
    listener.end().is(3, "", "guesses have failed");
    let answered = |socket: &&TcpStream| {
        let mut record_type = [0];
        socket.peek(&mut record_type).is_ok() && record_type == [22]
    };
    assert_eq!(sockets.iter().filter(answered).count(), 3);
}

#[test]
fn other_traffic_is_explained_and_the_listener_goes_on() {
    let (mut listener, address) = listen(RIGHT);
    let good = hello();
    let name = good
        .windows(6)
        .position(|bytes| bytes == b"\x05qlasp")
        .unwrap();
    let changed = |offset: usize, bytes: &[u8]| {
        let mut hello = good.clone();
        hello[name + offset..][..bytes.len()].copy_from_slice(bytes);
        hello
    };
    for _ in 0..4 {
        for (bytes, cause) in [
            (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "HTTP"),
            (changed(0, &[6]), "wrong length"),
            (changed(6, &[0xff; 2]), "out of range"),
            (changed(1, b"\n"), "not a canonical name"),
            (good[..100].to_vec(), "closed the connection"),
        ] {
            send(&address, &bytes);
            listener.await_log(cause);
        }
        connect(&address, &format!("{RIGHT} --suite password-paper"))
            .end()
            .is(3, "", "suite");
        listener.await_log("the client uses suite password-paper");
    }
    greet((listener, address), RIGHT);
}

#[test]
#[ignore = "needs openssl"]
fn openssl_is_named_as_an_ordinary_tls_client() {
    let (mut listener, address) = listen(RIGHT);
    for version in ["-tls1_3", "-tls1_2"] {
        let mut client = Command::new("openssl");
        client
            .args(["s_client", version, "-connect", &address])
            .stdin(Stdio::null());
        assert!(!client.output().unwrap().status.success());
        listener.await_log("ordinary TLS client");
    }
    greet((listener, address), RIGHT);
}

#[test]
fn silent_connections_block_nobody_even_when_descriptors_run_out() {
    for descriptors in [40, 1024] {
        let mut command = Command::new("sh");
        let script = format!(
            "ulimit -n {descriptors}; exec \"$0\" listen 127.0.0.1:0 {RIGHT} --handshake-timeout 1h"
        );
        command
            .args(["-c", &script, env!("CARGO_BIN_EXE_qlasp")])
            .env("RIGHT", "right");
        let mut listener = Process::start(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        );
        let address = listener.address();
        let _silent: Vec<_> = (0..descriptors.min(520))
            .map(|_| send(&address, b""))
            .collect();
        let [_, listener] = greet((listener, address), RIGHT);
        assert!(listener.log.contains("to make room"), "{listener:?}");
    }
}
