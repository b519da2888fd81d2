//! The NTRU signature in its plain form: hash and sign over the trapdoor, with Falcon's widths.
//!
//! Public keys and signatures are encoded as in Falcon's third round, so that its verifiers can
//! check ours. That is no claim of conformance to FN-DSA.
//!
//! ```text
//! signature = salt, s2          where s1 + s2·h = hash(salt, message) and (s1, s2) is short
//! ```

mod encoding;
#[cfg(feature = "trapdoor")]
mod signing;

use qlasp_lattice::{Backend, NttPoly, Poly, Q12289N512, Q12289N1024, Ring, Small, Width};
use shake::{ExtendableOutput, Shake256, Update, XofReader};

#[cfg(feature = "trapdoor")]
pub use self::signing::SigningKey;
use crate::Error;

const SALT_LEN: usize = 40;
const MAX_N: usize = 1024;

/// A degree of the signature.
pub trait Degree: Ring {
    /// The width of a signature.
    const SIGNATURE_WIDTH: Width;
    /// The most bytes in a signature.
    const MAX_SIGNATURE_LEN: usize;
    /// The bytes of a public key.
    const PUBLIC_KEY_LEN: usize = 1 + Self::PACKED_LEN;
}

impl Degree for Q12289N512 {
    const SIGNATURE_WIDTH: Width = Width {
        sigma: 165.736_617_183,
        max_squared_norm: 34_034_726,
    };
    const MAX_SIGNATURE_LEN: usize = 752;
}

impl Degree for Q12289N1024 {
    const SIGNATURE_WIDTH: Width = Width {
        sigma: 168.388_571_447,
        max_squared_norm: 70_265_242,
    };
    const MAX_SIGNATURE_LEN: usize = 1462;
}

/// A public key.
#[derive(Clone, Debug)]
pub struct VerifyingKey<R: Degree> {
    h: NttPoly<R>,
    backend: Backend,
}

impl<R: Degree> VerifyingKey<R> {
    /// Reads a key.
    pub fn from_bytes(backend: Backend, bytes: &[u8]) -> Result<Self, Error> {
        let h = encoding::read_public_key::<R>(bytes)?;
        Ok(Self {
            h: Poly::from_coefficients(backend, &h[..R::N])
                .ok_or(Error::Range)?
                .ntt(),
            backend,
        })
    }

    /// Writes [`Degree::PUBLIC_KEY_LEN`] bytes.
    pub fn write(&self, out: &mut [u8]) -> Result<(), Error> {
        encoding::write_public_key(&self.h.clone().inverse_ntt(), out)
    }

    /// Checks a signature, of which each has one encoding.
    pub fn verify_vartime(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let (salt, s2) = encoding::read_signature::<R>(signature).ok_or(Error::Signature)?;
        let s2 = Small::from_coefficients(self.backend, &s2[..R::N]).ok_or(Error::Signature)?;
        let short = R::SIGNATURE_WIDTH.admits(&self.h, &self.target_vartime(salt, message)?, &s2);
        short.then_some(()).ok_or(Error::Signature)
    }

    /// The big-endian 16-bit words of SHAKE256 that are below 5q, mod q.
    fn target_vartime(&self, salt: &[u8; SALT_LEN], message: &[u8]) -> Result<Poly<R>, Error> {
        let mut stream = Shake256::default()
            .chain(salt)
            .chain(message)
            .finalize_xof();
        let words = core::iter::repeat_with(|| {
            let mut bytes = [0; 2];
            stream.read(&mut bytes);
            u32::from(u16::from_be_bytes(bytes))
        });
        let mut target = [0; MAX_N];
        target[..R::N]
            .iter_mut()
            .zip(words.filter(|&word| word < 5 * R::Q))
            .for_each(|(x, word)| *x = word % R::Q);
        Poly::from_coefficients(self.backend, &target[..R::N]).ok_or(Error::Range)
    }
}
