//! `qlasp demo`: a client and a server in one process, with throwaway credentials.

use std::io;
use std::time::{Duration, Instant};

use qlasp::{Client, ErrorKind, Login, Options, Password, Server, Session, Source};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional, duplex};

use crate::address::Address;
use crate::args::Format;
use crate::failure::Failure;
use crate::report::print;
use crate::socket::{self, Listener, Socket};

const MESSAGE: &str = "hello, post-quantum world";
const TIMED_HANDSHAKES: usize = 101;

pub(crate) async fn run(format: Format) -> Result<(), Failure> {
    let login = || Login::new("demo.example", "visitor", &Password::generate()?);
    let shared = login()?;
    let demo = Demo {
        client: Client::password(shared.clone(), Options::new())?,
        impostor: Client::password(login()?, Options::new())?,
        server: Server::password(shared, Options::new())?,
    };
    let report = demo
        .run()
        .await
        .map_err(|error| Failure::other(format!("the demo failed: {error}")))?;
    let Report {
        session,
        received,
        refusal,
        bytes: (to_server, to_client),
        time,
    } = report;
    let (suite, backend, micros) = (session.suite(), qlasp::backend(), time.as_micros());

    if format.json {
        let row = json!({
            "suite": suite.name(),
            "bytes_to_server": to_server,
            "bytes_to_client": to_client,
            "micros": micros,
            "backend": backend,
        });
        return print(format_args!("{:#}", json!([row])));
    }
    print(format_args!("back end: {backend}\n"))?;
    print(format_args!(
        "{suite}: {}, {}",
        suite.construction(),
        session.cipher()
    ))?;
    print(format_args!(
        "  right password: the server got {received:?} from {}",
        session.peer()
    ))?;
    print(format_args!("  wrong password: refused ({refusal})"))?;
    print(format_args!(
        "  handshake:      {to_server} bytes to the server, {to_client} to the client"
    ))?;
    print(format_args!(
        "  time:           {micros} µs for both sides over loopback (median of {TIMED_HANDSHAKES})"
    ))
}

struct Demo {
    client: Client,
    impostor: Client,
    server: Server,
}

struct Report {
    session: Session,
    received: String,
    refusal: qlasp::Error,
    bytes: (u64, u64),
    time: Duration,
}

impl Demo {
    async fn run(&self) -> io::Result<Report> {
        let listener = Listener::bind(&Address::Tcp("127.0.0.1:0".into())).await?;
        let (session, received) = self.talk(sockets(&listener).await?).await?;
        let refusal = self.refuse(sockets(&listener).await?).await?;
        let mut times = Vec::new();
        for _ in 0..TIMED_HANDSHAKES {
            let (near, far) = sockets(&listener).await?;
            let start = Instant::now();
            let _streams = tokio::try_join!(
                self.client.connect(near),
                self.server.accept(far, Source::LOCAL)
            )?;
            times.push(start.elapsed());
        }
        let time = *times.select_nth_unstable(TIMED_HANDSHAKES / 2).1;
        Ok(Report {
            session,
            received,
            refusal,
            bytes: self.count_bytes().await?,
            time,
        })
    }

    async fn talk(&self, (near, far): (Socket, Socket)) -> io::Result<(Session, String)> {
        let (mut near, mut far) = tokio::try_join!(
            self.client.connect(near),
            self.server.accept(far, Source::LOCAL)
        )?;
        near.write_all(MESSAGE.as_bytes()).await?;
        near.shutdown().await?;
        let mut received = String::new();
        far.read_to_string(&mut received).await?;
        Ok((far.session().clone(), received))
    }

    async fn refuse(&self, (near, far): (Socket, Socket)) -> io::Result<qlasp::Error> {
        match tokio::join!(
            self.impostor.connect(near),
            self.server.accept(far, Source::LOCAL)
        ) {
            (Err(refusal), Err(_)) if refusal.kind() == ErrorKind::Authentication => Ok(refusal),
            _ => Err(io::Error::other("a wrong password was not refused as such")),
        }
    }

    /// Runs one more handshake, through a relay.
    async fn count_bytes(&self) -> io::Result<(u64, u64)> {
        let ((near, mut from_client), (far, mut from_server)) = (duplex(1 << 16), duplex(1 << 16));
        let handshake = async {
            tokio::try_join!(
                self.client.connect(near),
                self.server.accept(far, Source::LOCAL)
            )?;
            Ok(())
        };
        Ok(tokio::try_join!(
            copy_bidirectional(&mut from_client, &mut from_server),
            handshake
        )?
        .0)
    }
}

async fn sockets(listener: &Listener) -> io::Result<(Socket, Socket)> {
    let near = socket::dial(&listener.address()?).await?;
    Ok((near, listener.accept().await?.0))
}
