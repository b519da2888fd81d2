//! The parameter sets.

use qlasp_lattice::{Backend, ByteStream, Q12289N1024, Q1073479681N1024, Ring, Small};

use crate::symmetric::{Sha2Aes, Sha3, Symmetric};

/// A parameter set of RLWE-PAK and RLWE-PPK.
pub trait Params: 'static {
    /// The name that every hash is bound to.
    const NAME: &'static str;
    /// The distribution of `s`, `e` and `g`.
    const NOISE: Distribution;
    /// The ring.
    type Ring: Ring;
    /// The hashes.
    type Symmetric: Symmetric;
}

/// A distribution of noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// The centred binomial distribution of variance 2.
    Binomial4,
    /// The discrete Gaussian with σ = 8/√(2π).
    Gaussian,
}

impl Distribution {
    #[inline]
    pub(super) fn draw<R: Ring>(self, backend: Backend, stream: &mut impl ByteStream) -> Small<R> {
        match self {
            Self::Binomial4 => Small::binomial::<4>(backend, stream),
            Self::Gaussian => Small::gaussian(backend, stream),
        }
    }
}

/// n = 1024, q = 12289 and binomial noise: stronger than the paper's set, in half the bytes.
#[derive(Debug)]
pub enum Compact {}

impl Params for Compact {
    const NAME: &'static str = "compact";
    const NOISE: Distribution = Distribution::Binomial4;
    type Ring = Q12289N1024;
    type Symmetric = Sha2Aes;
}

/// n = 1024, q = 1073479681 and Gaussian noise, as published. It is below today's minimum strength.
#[derive(Debug)]
pub enum Paper {}

impl Params for Paper {
    const NAME: &'static str = "paper";
    const NOISE: Distribution = Distribution::Gaussian;
    type Ring = Q1073479681N1024;
    type Symmetric = Sha3;
}
