//! Two authenticated ends, and how their directions close.

use std::fs::File;
use std::io::{self, Read, Write};
use std::thread;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

#[test]
fn each_side_reports_its_peer_and_the_suite_unless_quiet() {
    let names = format!("{RIGHT} --user Backup --realm Example.org");
    let [client, listener] = greet(listen(&names), &names.replace("Backup", "BACKUP"));
    assert!(
        client.log.contains("authenticated example.org") && client.log.contains("suite password,")
    );
    assert!(
        listener.log.contains("authenticated backup") && listener.log.contains("suite password,")
    );
    let quiet = format!("{RIGHT} --quiet");
    assert_eq!(greet(listen(&quiet), &quiet).map(|side| side.log), ["", ""]);
}

#[test]
fn a_named_suite_warns_with_its_estimate_and_a_cipher_can_be_demanded() {
    let paper = format!("{RIGHT} --suite password-paper");
    let [client, _] = greet(listen(&paper), &paper);
    assert!(
        client.log.starts_with("warning:") && client.log.contains("95 bits"),
        "{client:?}"
    );
    let [_, listener] = greet(listen(RIGHT), &format!("{RIGHT} --cipher AES-256"));
    assert!(listener.log.contains("aes-256-gcm"), "{listener:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_gibibyte_moves_each_way_at_once_intact_and_in_bounded_memory() {
    const CHUNK: usize = 1 << 20;
    let chunks = |seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        (0..1024).map(move |_| {
            let mut chunk = vec![0; CHUNK];
            rng.fill_bytes(&mut chunk);
            chunk
        })
    };
    let (listener, address) = listen(RIGHT);
    let mut sides = [listener, connect(&address, RIGHT)];
    let mut inputs = sides.each_mut().map(Process::stdin);
    thread::scope(|scope| {
        for ((side, input), seed) in sides.iter_mut().zip(&mut inputs).zip(0..) {
            let (mut output, mut received) = (side.stdout(), vec![0; CHUNK]);
            scope.spawn(move || chunks(seed).for_each(|chunk| input.write_all(&chunk).unwrap()));
            scope.spawn(move || {
                // A slow reader must hold the sender back.
                thread::sleep(Duration::from_millis(500));
                for chunk in chunks(1 - seed) {
                    output.read_exact(&mut received).unwrap();
                    assert!(received == chunk);
                }
            });
        }
    });
    for side in &sides {
        let status = std::fs::read_to_string(format!("/proc/{}/status", side.child.id())).unwrap();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap();
        // Far less than what went through, though this includes stretching the password.
        assert!(peak.parse::<u32>().unwrap() < 128 << 10, "{peak} KiB");
    }
    drop(inputs);
    sides.into_iter().for_each(|side| side.end().is(0, "", ""));
}

#[test]
fn a_slow_reply_follows_the_end_of_a_request() {
    let hasty = format!("{RIGHT} --handshake-timeout 2s");
    let (mut listener, address) = listen(&hasty);
    let client = connect(&address, &hasty).input("request");
    // The replying program sees the request end while its own direction is open.
    assert_eq!(io::read_to_string(listener.stdout()).unwrap(), "request");
    thread::sleep(Duration::from_millis(2500));
    listener.input("reply").end().is(0, "", "");
    client.end().is(0, "reply", "");
}

#[test]
fn data_arrives_without_waiting_for_more() {
    let (mut listener, address) = listen(RIGHT);
    let mut client = connect(&address, RIGHT);
    let (mut input, mut output, mut byte) = (client.stdin(), listener.stdout(), [0]);
    for sent in *b"abc" {
        input.write_all(&[sent]).unwrap();
        output.read_exact(&mut byte).unwrap();
        assert_eq!(byte, [sent]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_sender_fails_when_the_receiver_cannot_write() {
    let full = |args: &str| Process::start(qlasp(args).stdout(File::create("/dev/full").unwrap()));
    let check = |sender: Process, receiver: Process| {
        sender
            .input("data")
            .end()
            .is(4, "", "error: the connection");
        receiver.end().is(1, "", "cannot write standard output");
    };
    for receive_only in [true, false] {
        let flag = if receive_only { "--recv-only" } else { "" };
        let mut listener = full(&format!("listen 127.0.0.1:0 {RIGHT} {flag}")).input("");
        check(connect(&listener.address(), RIGHT), listener);
    }
    let (listener, address) = listen(RIGHT);
    check(
        listener,
        full(&format!("connect {address} {RIGHT} --recv-only")),
    );
}

#[test]
fn sides_with_nothing_to_send_do_not_wait_for_each_other() {
    for server in ["", "--recv-only"] {
        for client in ["", "--recv-only"] {
            let (listener, address) = listen(&format!("{RIGHT} {server}"));
            let listener = listener.input("");
            connect(&address, &format!("{RIGHT} {client}"))
                .input("")
                .end()
                .is(0, "", "");
            listener.end().is(0, "", "");
        }
    }
}

#[test]
fn receive_only_never_reads_its_input() {
    let (listener, address) = listen(&format!("{RIGHT} --recv-only"));
    let listener = listener.input("unread");
    connect(&address, RIGHT).input("data").end().is(0, "", "");
    listener.end().is(0, "data", "");
}

#[test]
fn a_peer_that_is_killed_is_a_cut_even_while_input_is_open() {
    for victim in 0..2 {
        let (listener, address) = listen(RIGHT);
        let mut sides = vec![listener, connect(&address, RIGHT)];
        let (mut killed, mut survivor) = (sides.remove(victim), sides.remove(0));
        let mut input = killed.stdin();
        input.write_all(b"part").unwrap();
        survivor
            .child
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut [0; 4])
            .unwrap();
        drop(killed);
        survivor.end().is(4, "", "cut before the peer closed");
    }
}

#[test]
fn an_input_that_cannot_be_read_is_no_clean_end() {
    let (listener, address) = listen(&format!("{RIGHT} --recv-only"));
    let mut client = qlasp(&format!("connect {address} {RIGHT}"));
    Process::start(client.stdin(File::open("/").unwrap()))
        .end()
        .is(2, "", "cannot read standard input");
    listener.end().is(4, "", "error");
}

#[test]
fn wait_bounds_a_listener_and_makes_a_client_retry() {
    listen(&format!("{RIGHT} --wait 100ms")).0.end().is(
        4,
        "",
        "no peer authenticated within 100ms",
    );

    let folder = tempfile::tempdir().unwrap();
    let address = format!("unix:{}/socket", folder.path().display());
    run(&format!("connect {address} {RIGHT}")).is(4, "", "cannot connect");
    let client = connect(&address, &format!("{RIGHT} --wait 1m")).input("ping");
    thread::sleep(Duration::from_millis(500));
    start(&format!("listen {address} {RIGHT}"))
        .input("pong")
        .end()
        .is(0, "ping", "");
    client.end().is(0, "pong", "");
}

#[test]
fn a_listener_removes_its_own_socket_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let command = format!("listen unix:{} {RIGHT}", path.display());
    let mut listener = start(&command);
    listener.address();
    run(&command).is(1, "", "cannot listen");
    assert!(path.exists());
    kill_process(Pid::from_child(&listener.child), Signal::TERM).unwrap();
    listener.end().is(1, "", "terminated");
    assert!(!path.exists());
}
