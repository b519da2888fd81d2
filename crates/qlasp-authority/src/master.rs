//! An authority's two secret keys, expanded: one extracts identities and one signs lists.

use std::sync::LazyLock;

use qlasp::internal::{self, Schedule, SystemRng};
use qlasp::{Error, ErrorKind, Identity, Name, PublicAuthority};
use qlasp_lattice::trapdoor::SAMPLER_VERSION;
use qlasp_lattice::{Backend, Q12289N1024};
use qlasp_schemes::ibe::{self, MasterKey};
use qlasp_schemes::signature::{Degree, SigningKey};
use zeroize::Zeroizing;

/// An identity's key for one period.
pub(crate) type Key = (u64, Zeroizing<Vec<i16>>);

pub(crate) struct Master {
    pub(crate) public: PublicAuthority,
    /// The sampler that this key's identities come from.
    pub(crate) sampler_version: u8,
    pub(crate) ibe: MasterKey,
    pub(crate) signer: SigningKey<Q12289N1024>,
}

impl Master {
    pub(crate) fn generate(schedule: Schedule) -> Result<Box<Self>, Error> {
        let backend = Backend::detect();
        let ibe = MasterKey::generate_vartime(backend, &mut SystemRng).map_err(fault)?;
        let signer = SigningKey::generate_vartime(backend, &mut SystemRng).map_err(fault)?;
        Self::new(schedule, SAMPLER_VERSION, ibe, signer).ok_or_else(miscalculated)
    }

    pub(crate) fn new(
        schedule: Schedule,
        sampler_version: u8,
        ibe: MasterKey,
        signer: SigningKey<Q12289N1024>,
    ) -> Option<Box<Self>> {
        Some(Box::new(Self {
            public: internal::authority(schedule, ibe.public_bytes(), signer.public())?,
            sampler_version,
            ibe,
            signer,
        }))
    }

    /// The only way to an identity's key. Two different keys for one identity would give the
    /// master key away, so this fails unless the build extracts as the one that made the key did.
    pub(crate) fn extractor(&self) -> Result<Extractor<'_>, Error> {
        static SELF_TEST: LazyLock<Result<(), qlasp_schemes::Error>> =
            LazyLock::new(|| ibe::self_test(Backend::detect()));
        if self.sampler_version != SAMPLER_VERSION {
            let message = format!(
                "the master key needs version {} of the sampler, and this qlasp has version {SAMPLER_VERSION}",
                self.sampler_version
            );
            return Err(internal::newer(message));
        }
        SELF_TEST.map(|()| Extractor(self)).map_err(fault)
    }

    /// The text of a revocation list. `names` must be in order.
    pub(crate) fn list(&self, serial: u64, names: &[Name]) -> Result<Zeroizing<String>, Error> {
        internal::revocations_file(&self.public, serial, names, |message| {
            let mut signature = [0; Q12289N1024::MAX_SIGNATURE_LEN];
            let len = self.signer.sign(message, &mut SystemRng, &mut signature);
            Ok(signature[..len.map_err(fault)?].to_vec())
        })
    }
}

pub(crate) struct Extractor<'a>(&'a Master);

impl Extractor<'_> {
    pub(crate) fn key(&self, name: &Name, period: u64) -> Result<Key, Error> {
        let sk = self.0.ibe.extract(period, name.as_str().as_bytes());
        Ok((
            period,
            Zeroizing::new(sk.map_err(fault)?.coefficients().to_vec()),
        ))
    }

    /// Checks each key once more, as a device will.
    pub(crate) fn identity(&self, name: &Name, keys: Vec<Key>) -> Result<Identity, Error> {
        internal::identity(&self.0.public, name, keys).ok_or_else(miscalculated)
    }
}

fn fault(error: qlasp_schemes::Error) -> Error {
    let hint = "use the authority on another machine, or with another build of qlasp";
    internal::error(ErrorKind::System, error.to_string(), hint)
}

pub(crate) fn miscalculated() -> Error {
    fault(qlasp_schemes::Error::Fault)
}
