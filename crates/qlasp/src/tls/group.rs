//! Each suite as a rustls key-exchange group.

use std::sync::{Arc, LazyLock};

use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{NamedGroup, ProtocolVersion};

use super::context::Context;
use super::mode::Request;
use super::scope;
use crate::{Error, Suite};

#[derive(Debug)]
struct Group(Suite);

/// The groups of a config for `suite`: its own and no other.
pub(super) fn only(suite: Suite) -> Vec<&'static dyn SupportedKxGroup> {
    static GROUPS: LazyLock<Vec<Group>> =
        LazyLock::new(|| Suite::ALL.iter().copied().map(Group).collect());
    GROUPS
        .iter()
        .filter(|group| group.0 == suite)
        .map(|group| group as _)
        .collect()
}

impl Group {
    fn context(&self) -> Result<Arc<Context>, rustls::Error> {
        let context = scope::take().filter(|context| context.suite() == self.0);
        context.ok_or_else(|| {
            rustls::Error::General(
                "the peer asked for another key share, and the exchange cannot be retried".into(),
            )
        })
    }
}

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let context = self.context()?;
        let request = run(&context, || context.initiate())?;
        Ok(Box::new(Started { context, request }))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, rustls::Error> {
        let context = self.context()?;
        run(&context, || {
            let response = context.respond(share)?;
            let secret = response.key.expose()[..].into();
            Ok(CompletedKeyExchange {
                group: self.name(),
                pub_key: response.share,
                secret,
            })
        })
    }

    fn name(&self) -> NamedGroup {
        self.0.named_group()
    }

    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3
    }
}

struct Started {
    context: Arc<Context>,
    request: Request,
}

/// `hybrid_component` stays `None`: X25519MLKEM768 on its own would authenticate nobody.
impl ActiveKeyExchange for Started {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let Self { context, request } = *self;
        run(&context, || {
            Ok(context.finish(request, share)?.expose()[..].into())
        })
    }

    fn pub_key(&self) -> &[u8] {
        &self.request.share
    }

    fn group(&self) -> NamedGroup {
        self.context.suite().named_group()
    }
}

/// Runs one step of the exchange. Then wipes the copies that its moves left on the stack, and
/// keeps any error for the caller, since rustls would blur it.
fn run<T>(context: &Context, step: impl FnOnce() -> Result<T, Error>) -> Result<T, rustls::Error> {
    context.suite().stack().after(step).map_err(|error| {
        let message = error.to_string();
        context.record(error);
        rustls::Error::General(message)
    })
}
