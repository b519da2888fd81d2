//! Setup and Extract.
//!
//! Two different keys for one identity give the master key away. So extraction is a function of the
//! master key and the identity alone, and the same on every CPU. The caller must also store
//! [`SAMPLER_VERSION`](qlasp_lattice::trapdoor::SAMPLER_VERSION) with a master key, pass
//! [`self_test`] before it issues, and compare each key with any that it issued before.

use qlasp_lattice::trapdoor::{Basis, Sampler};
use qlasp_lattice::{Backend, Exact, Small};
use rand_core::TryCryptoRng;
use sha2::{Digest, Sha256};

use super::{MasterPublicKey, Ring, WIDTH};
use crate::symmetric::{Keystream, Sha2Aes, Symmetric};
use crate::{Error, Secret};

/// An authority's secret key.
#[derive(Debug)]
pub struct MasterKey {
    basis: Basis<Ring>,
    seed: Secret,
    sampler: Sampler<Ring>,
    public: MasterPublicKey,
    public_bytes: [u8; MasterPublicKey::LEN],
}

impl MasterKey {
    /// Setup.
    pub fn generate_vartime(backend: Backend, rng: &mut impl TryCryptoRng) -> Result<Self, Error> {
        Self::from_stream(backend, &mut Keystream::random(rng)?)
    }

    fn from_stream(backend: Backend, stream: &mut Keystream) -> Result<Self, Error> {
        let seed = stream.secret();
        Self::from_parts(backend, Basis::generate_vartime(backend, stream), seed)
    }

    /// The key that [`parts`](Self::parts) came from. A basis must never meet a second seed.
    pub fn from_parts(backend: Backend, basis: Basis<Ring>, seed: Secret) -> Result<Self, Error> {
        let mut public_bytes = [0; MasterPublicKey::LEN];
        basis
            .public_key()
            .clone()
            .inverse_ntt()
            .pack::<Exact>(&mut public_bytes);
        let public = MasterPublicKey::from_bytes(backend, &public_bytes)?;
        Ok(Self {
            sampler: Sampler::new(backend, &basis, WIDTH),
            basis,
            seed,
            public,
            public_bytes,
        })
    }

    /// What to store: the basis, and the seed of the coins.
    pub fn parts(&self) -> (&Basis<Ring>, &Secret) {
        (&self.basis, &self.seed)
    }

    /// The public key.
    pub fn public(&self) -> &MasterPublicKey {
        &self.public
    }

    /// What [`MasterPublicKey::from_bytes`] reads.
    pub fn public_bytes(&self) -> &[u8; MasterPublicKey::LEN] {
        &self.public_bytes
    }

    /// Extract: the `sk` of `name` in `period`, checked against its equation and its norm.
    pub fn extract(&self, period: u64, name: &[u8]) -> Result<Small<Ring>, Error> {
        let identity = self.public.identity(period, name);
        let coins = Sha2Aes::hash(
            "qlasp ibe extract",
            &[self.seed.expose(), identity.id.expose()],
        );
        let preimage = self
            .sampler
            .preimage(&identity.target(), &mut Sha2Aes::expand(&coins));
        Ok(preimage.ok_or(Error::Fault)?.s2)
    }
}

/// Checks that this build on this CPU extracts the known keys from a fixed master key.
pub fn self_test(backend: Backend) -> Result<(), Error> {
    const KNOWN: u128 = 0x553d_66d4_24ca_ee91_2d9f_21b9_74dc_62d5;
    let master = MasterKey::from_stream(backend, &mut Keystream::new(&Secret::from(&[0; 32])))?;
    let mut digest = Sha256::new();
    for period in 0..16 {
        master
            .extract(period, b"self-test")?
            .coefficients()
            .iter()
            .for_each(|x| digest.update(x.to_le_bytes()));
    }
    if digest.finalize().starts_with(&KNOWN.to_be_bytes()) {
        Ok(())
    } else {
        Err(Error::Fault)
    }
}
