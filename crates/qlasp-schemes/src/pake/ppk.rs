//! RLWE-PPK, the paper's Figure 2: two messages, with implicit authentication.
//!
//! ```text
//! i → j: m
//! j → i: μ, w          key = H3(T)
//! ```
//!
//! Both public values are masked, so either side may use its key first. With different passwords
//! every step succeeds and the keys differ.

use rand_core::TryCryptoRng;

use super::{Credential, Pake, Params, Protocol::Ppk, Started, h3};
use crate::{Error, Secret};

/// The bytes of i's message.
pub const fn request_len<P: Params>() -> usize {
    Pake::<P>::START_LEN
}

/// The bytes of j's message.
pub const fn response_len<P: Params>() -> usize {
    Pake::<P>::ANSWER_LEN
}

/// i, waiting for the response.
#[derive(Debug)]
pub struct Initiator<P: Params>(Started<P>);

/// i writes its request.
pub fn initiate<P: Params>(
    pake: &Pake<P>,
    credential: &Credential<P>,
    rng: &mut impl TryCryptoRng,
    request: &mut [u8],
) -> Result<Initiator<P>, Error> {
    pake.start(credential, rng, request).map(Initiator)
}

/// j writes its response, and has the key.
pub fn respond<P: Params>(
    pake: &Pake<P>,
    credential: &Credential<P>,
    request: &[u8],
    rng: &mut impl TryCryptoRng,
    response: &mut [u8],
) -> Result<Secret, Error> {
    Ok(h3::<P>(
        &pake.answer(Ppk, credential, request, rng, response)?,
    ))
}

impl<P: Params> Initiator<P> {
    /// i has the key.
    pub fn finish(
        self,
        pake: &Pake<P>,
        credential: &Credential<P>,
        request: &[u8],
        response: &[u8],
    ) -> Result<Secret, Error> {
        Ok(h3::<P>(
            &pake.finish(Ppk, credential, self.0, request, response)?,
        ))
    }
}
