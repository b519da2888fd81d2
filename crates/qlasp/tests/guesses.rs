//! Guess limits, as peers meet them.

#![cfg(test)]
#![cfg(feature = "tokio")]

mod common;

use std::net::IpAddr;
use std::time::Duration;

use common::{login, realm};
use qlasp::{Client, Error, ErrorKind, Login, Options, Server};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::task::JoinSet;

fn client(login: &Login) -> Client {
    Client::password(login.clone(), Options::new()).unwrap()
}

fn server(login: &Login) -> Server {
    Server::password(login.clone(), Options::new()).unwrap()
}

/// Each test has addresses of its own. Nothing is sent to them.
fn source(test: u8, host: u8) -> IpAddr {
    [127, 0, test, host].into()
}

async fn attempt(client: Client, server: Server, source: IpAddr) -> [Option<ErrorKind>; 2] {
    let (near, far) = duplex(1 << 16);
    let (near, far) = tokio::join!(client.connect(near), server.accept(far, source));
    [near.err(), far.err()].map(|error| error.as_ref().map(Error::kind))
}

/// A connection on which `client`'s hello is waiting, and its other end.
async fn hello(client: &Client) -> (DuplexStream, DuplexStream) {
    let ((near, mut tap), mut bytes) = (duplex(1 << 16), Vec::with_capacity(1 << 16));
    tokio::select! {
        _ = client.connect(near) => unreachable!(),
        read = tap.read_buf(&mut bytes) => read.unwrap(),
    };
    let (mut near, far) = duplex(1 << 16);
    near.write_all(&bytes).await.unwrap();
    (near, far)
}

#[tokio::test]
async fn abandoned_timed_out_and_cancelled_guesses_count_and_survive_a_reload() {
    let right = login(&realm(), "user", "right");
    let hasty = Server::password(
        right.clone(),
        Options::new().handshake_timeout(Duration::from_millis(20)),
    )
    .unwrap();
    for round in 0..10 {
        let (mut near, far) = hello(&client(&right)).await;
        match round % 3 {
            0 => {
                near.shutdown().await.unwrap();
                let error = server(&right).accept(far, source(1, 1)).await.unwrap_err();
                assert!(error.to_string().contains("spends a guess"), "{error}");
            }
            1 => assert_eq!(
                hasty.accept(far, source(1, 1)).await.unwrap_err().kind(),
                ErrorKind::TimedOut
            ),
            _ => tokio::select! {
                _ = hasty.accept(far, source(1, 1)) => {}
                answered = near.read_u8() => assert_eq!(answered.unwrap(), 22),
            },
        }
    }
    assert_eq!(
        attempt(client(&right), server(&right), source(1, 1)).await,
        [Some(ErrorKind::TooManyGuesses); 2]
    );
    assert_eq!(
        attempt(client(&right), server(&right), source(1, 2)).await,
        [None; 2]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn parallel_guesses_get_ten_answers_whether_or_not_the_user_exists() {
    let realm = realm();
    let server = server(&login(&realm, "user", "right"));
    for (host, user) in [(1, "user"), (2, "ghost")] {
        let (guesser, mut guesses) = (client(&login(&realm, user, "wrong")), JoinSet::new());
        for _ in 0..50 {
            let ((mut near, far), server) = (hello(&guesser).await, server.clone());
            tokio::spawn(async move { server.accept(far, source(2, host)).await });
            guesses.spawn(async move { near.read_u8().await.unwrap() });
        }
        let record_types = guesses.join_all().await;
        assert_eq!(
            record_types.iter().filter(|&&kind| kind == 22).count(),
            10,
            "{user}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fake_server_draws_ten_guesses_from_a_login_however_many_clients_hold_it() {
    let realm = realm();
    let (right, guess) = (
        login(&realm, "user", "right"),
        login(&realm, "user", "guess"),
    );
    let mut attempts = JoinSet::new();
    for host in 0..50 {
        attempts.spawn(attempt(client(&right), server(&guess), source(3, host)));
    }
    let outcomes = attempts.join_all().await;
    let count = |side: usize, kind| {
        outcomes
            .iter()
            .filter(|outcome| outcome[side] == Some(kind))
            .count()
    };
    assert_eq!(
        (
            count(0, ErrorKind::Authentication),
            count(0, ErrorKind::TooManyGuesses)
        ),
        (10, 40)
    );
    // The server says so only for a record under the client's key.
    assert_eq!(count(1, ErrorKind::Authentication), 10);

    let (near, mut far) = duplex(1 << 16);
    assert_eq!(
        client(&right).connect(near).await.unwrap_err().kind(),
        ErrorKind::TooManyGuesses
    );
    assert!(far.read_u8().await.is_err(), "not even a hello is sent");
    assert_eq!(
        attempt(client(&guess), server(&guess), source(3, 99)).await,
        [None; 2]
    );
}

#[tokio::test]
async fn an_outage_costs_a_client_no_guesses() {
    let right = login(&realm(), "user", "right");
    for _ in 0..20 {
        let (near, mut far) = duplex(1 << 16);
        far.shutdown().await.unwrap();
        assert_eq!(
            client(&right).connect(near).await.unwrap_err().kind(),
            ErrorKind::Network
        );
    }
    assert_eq!(
        attempt(client(&right), server(&right), source(4, 1)).await,
        [None; 2]
    );
}

#[tokio::test(start_paused = true)]
async fn a_queued_client_that_leaves_or_runs_out_of_time_spends_no_guess() {
    let right = login(&realm(), "user", "right");
    let options = Options::new().handshake_timeout(Duration::from_secs(2));
    let server = Server::password(right.clone(), options)
        .unwrap()
        .with_guess_allowance(1);
    let accept = |far| {
        let server = server.clone();
        tokio::spawn(async move { server.accept(far, source(5, 1)).await.map(drop) })
    };
    let (mut leaver, left) = hello(&client(&right)).await;
    let (_waiter, waiting) = hello(&client(&right)).await;

    // An honest client holds the one guess, since its relay has paused after the hello.
    let ((near, mut relay_near), (mut relay_far, far)) = (duplex(1 << 16), duplex(1 << 16));
    let (honest, mut bytes) = (client(&right), Vec::with_capacity(1 << 16));
    tokio::spawn(async move { honest.connect(near).await });
    relay_near.read_buf(&mut bytes).await.unwrap();
    relay_far.write_all(&bytes).await.unwrap();
    let holder = accept(far);
    relay_near
        .write_u8(relay_far.read_u8().await.unwrap())
        .await
        .unwrap();

    assert_eq!(
        accept(waiting).await.unwrap().unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    let queued = accept(left);
    tokio::task::yield_now().await;
    leaver.shutdown().await.unwrap();
    tokio::spawn(
        async move { tokio::io::copy_bidirectional(&mut relay_near, &mut relay_far).await },
    );
    holder.await.unwrap().unwrap();
    assert_eq!(
        queued.await.unwrap().unwrap_err().kind(),
        ErrorKind::Network
    );
    assert_eq!(server.guess_allowance(), Some(1));
}
