//! Making signatures.

use qlasp_lattice::trapdoor::{Basis, Sampler};
use qlasp_lattice::{Backend, ByteStream};
use rand_core::TryCryptoRng;
use sha2::{Digest, Sha256};

use super::{Degree, SALT_LEN, VerifyingKey, encoding};
use crate::symmetric::{Keystream, Sha2Aes, Symmetric, seed_of};
use crate::{Error, Secret};

/// A secret key, kept expanded.
#[derive(Debug)]
pub struct SigningKey<R: Degree> {
    basis: Basis<R>,
    seed: Secret,
    sampler: Sampler<R>,
    public: VerifyingKey<R>,
}

impl<R: Degree> SigningKey<R> {
    /// Makes a key. Copies of it are left in freed memory.
    pub fn generate_vartime(backend: Backend, rng: &mut impl TryCryptoRng) -> Result<Self, Error> {
        Ok(Self::from_basis(
            backend,
            Basis::generate_vartime(backend, &mut Keystream::random(rng)?),
        ))
    }

    /// Expands a key.
    pub fn from_basis(backend: Backend, basis: Basis<R>) -> Self {
        let public = VerifyingKey {
            h: basis.public_key().clone(),
            backend,
        };
        Self {
            seed: seed_of("qlasp signature seed", &basis),
            sampler: Sampler::new(backend, &basis, R::SIGNATURE_WIDTH),
            basis,
            public,
        }
    }

    /// What to store.
    pub fn basis(&self) -> &Basis<R> {
        &self.basis
    }

    /// The public key.
    pub fn public(&self) -> &VerifyingKey<R> {
        &self.public
    }

    /// Writes a signature to the start of `out`, which has room for the longest, and returns its
    /// length. The time depends on the message and the signature, but not on the key.
    pub fn sign(
        &self,
        message: &[u8],
        rng: &mut impl TryCryptoRng,
        out: &mut [u8],
    ) -> Result<usize, Error> {
        let out = out.get_mut(..R::MAX_SIGNATURE_LEN).ok_or(Error::Length)?;
        // Under a guessable or repeating generator, the coins stay secret and differ by message.
        let fresh = Secret::random(rng)?;
        let digest = Sha256::digest(message);
        let stream = &mut Sha2Aes::expand(&Sha2Aes::hash(
            "qlasp signature coins",
            &[self.seed.expose(), fresh.expose(), &digest],
        ));
        loop {
            // Each target has a salt of its own, so no target ever has two preimages.
            let mut salt = [0; SALT_LEN];
            stream.fill(&mut salt);
            let preimage = self
                .sampler
                .preimage(&self.public.target_vartime(&salt, message)?, stream);
            if let Some(len) = encoding::write_signature::<R>(
                &salt,
                preimage.ok_or(Error::Fault)?.s2.coefficients(),
                out,
            ) {
                return Ok(len);
            }
        }
    }
}
