//! `qlasp connect`.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use qlasp::Client;
use tokio::time::{sleep, timeout};

use crate::args::{Channel, Connect};
use crate::failure::Failure;
use crate::pipe::{self, Closing};
use crate::report;
use crate::socket::{self, Socket};

const RETRY_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) async fn run(Connect { channel, wait }: Connect) -> Result<(), Failure> {
    let receive_only = pipe::is_receive_only(&channel);
    let options = channel
        .options()
        .alpn(receive_only.then_some(pipe::RECEIVE_ONLY));
    let client = Client::password(channel.login()?, options)?;
    let socket = dial(&channel, wait.unwrap_or_default())
        .await
        .map_err(|error| {
            Failure::connection(format!("cannot connect to {}: {error}", channel.address))
                .hint("check the address, and start `qlasp listen` there first or use --wait")
        })?;
    let stream = client.connect(socket).await?;
    if !channel.quiet {
        report::peer(stream.session(), &channel.address);
    }
    let closing = if receive_only {
        Closing::LastIfSilent
    } else {
        Closing::WithInput
    };
    pipe::run(stream, !receive_only, closing).await
}

/// Only a refusal is retried. A handshake never is, since each one spends a guess.
async fn dial(channel: &Channel, wait: Duration) -> io::Result<Socket> {
    let start = Instant::now();
    let refused = |error: &io::Error| {
        matches!(
            error.kind(),
            ErrorKind::ConnectionRefused | ErrorKind::NotFound
        )
    };
    loop {
        match timeout(channel.handshake_timeout, socket::dial(&channel.address)).await? {
            Err(error) if refused(&error) && start.elapsed() < wait => sleep(RETRY_INTERVAL).await,
            result => return result,
        }
    }
}
