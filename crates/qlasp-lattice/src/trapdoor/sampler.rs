//! Short preimages, by Klein's sampler on the fast Fourier tree.

use alloc::vec::Vec;
use core::fmt;

use zeroize::Zeroizing;

use super::fft::{Complex, Real, Values, fft, inverse_fft, round, values};
use super::integer::{Coins, MAX_SIGMA};
use super::tree::Node;
use super::{Basis, QUALITY};
use crate::{Backend, ByteStream, NttPoly, Poly, Ring, Small, Width};

/// Short polynomials with `s1 + s2·h = target`.
#[derive(Debug)]
pub struct Preimage<R: Ring> {
    /// The part that the equation determines from the other.
    pub s1: Small<R>,
    /// The part that multiplies `h`.
    pub s2: Small<R>,
}

/// A basis, expanded for sampling.
pub struct Sampler<R: Ring> {
    pub(super) expanded: Expanded<f64>,
    h: NttPoly<R>,
    width: Width,
    min_sigma: f64,
    backend: Backend,
}

impl<R: Ring> Sampler<R> {
    /// Expands `basis`. This one step divides by secrets and takes their square roots, which some
    /// CPUs do in variable time.
    ///
    /// # Panics
    /// If the width is outside its range.
    pub fn new(backend: Backend, basis: &Basis<R>, width: Width) -> Self {
        // Gram-Schmidt lengths pair up to the product q, so the shortest is √q/1.17 or more.
        let min_sigma = width.sigma / (QUALITY * Real::sqrt(f64::from(R::Q)));
        assert!(1.27 <= min_sigma && min_sigma * QUALITY * QUALITY <= MAX_SIGMA);
        Self {
            expanded: Expanded::new(basis, width.sigma),
            h: basis.public_key().clone(),
            width,
            min_sigma,
            backend,
        }
    }

    /// A preimage that has been checked against its equation and its norm, or `None` after a fault.
    /// Never release two for one target.
    pub fn preimage(&self, target: &Poly<R>, stream: &mut impl ByteStream) -> Option<Preimage<R>> {
        self.danger_traced_preimage(target, stream, |_| {})
    }

    /// Also shows `trace` the bits of each centre and width, which give the basis away. Preimages
    /// almost never show a rounding difference, so a known-answer test must pin these.
    pub fn danger_traced_preimage(
        &self,
        target: &Poly<R>,
        stream: &mut impl ByteStream,
        mut trace: impl FnMut([u64; 2]),
    ) -> Option<Preimage<R>> {
        let mut coins = Coins::new(stream);
        let mut gaussian = |centre: f64, over_sigma: f64| {
            trace([centre.to_bits(), over_sigma.to_bits()]);
            coins.gaussian(centre, over_sigma, self.min_sigma)
        };
        // Fewer than one in 100,000 is too long. Whether one was says nothing about the basis.
        let preimage = (0..16).find_map(|_| {
            let [s1, s2] = self
                .expanded
                .sample(target, &mut gaussian)
                .map(|s| self.to_small(s));
            let (s1, s2) = (s1?, s2?);
            (s1.squared_norm() + s2.squared_norm() <= self.width.max_squared_norm)
                .then_some(Preimage { s1, s2 })
        })?;

        // A wrong equation is never retried: that would give another preimage than a sound run does.
        let mut error = (&self.h * &preimage.s2.ntt()).inverse_ntt();
        error += &preimage.s1;
        error -= target;
        (error.squared_norm() == 0).then_some(preimage)
    }

    /// `None` if a coefficient is too large to store.
    fn to_small(&self, s: Values<f64>) -> Option<Small<R>> {
        let exact = inverse_fft(s);
        let fits = exact
            .iter()
            .fold(true, |fits, x| fits & (x.abs() < i16::MAX.into()));
        let coefficients: Zeroizing<Vec<i16>> =
            Zeroizing::new(exact.iter().map(|&x| round(x) as i16).collect());
        Small::from_coefficients(self.backend, &coefficients).filter(|_| fits)
    }
}

impl<R: Ring> fmt::Debug for Sampler<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sampler(<redacted>)")
    }
}

pub(super) struct Expanded<T: Real> {
    pub(super) basis: [Values<T>; 4],
    root: Node<T>,
}

impl<T: Real> Expanded<T> {
    pub(super) fn new<R: Ring>(basis: &Basis<R>, sigma: f64) -> Self {
        let basis = basis.values();
        Self {
            root: Node::root(&basis, f64::from(R::Q).into(), sigma.into()),
            basis,
        }
    }

    /// `(s1, s2) = (t − z)·B`, where `t·B = (target, 0)` and z is a lattice point near t.
    pub(super) fn sample<R: Ring>(
        &self,
        target: &Poly<R>,
        round: &mut impl FnMut(T, T) -> T,
    ) -> [Values<T>; 2] {
        let ([f, g, big_f, big_g], len) = (&self.basis, R::N / 2);
        // A centred target keeps t small, and so precise.
        let centred: Zeroizing<Vec<i32>> = Zeroizing::new(target.centred_coefficients().collect());
        let (c, over_q) = (
            fft::<T>(R::N, |i| centred[i].into()),
            T::from(1.0) / f64::from(R::Q).into(),
        );
        let t0 = values(len, |j| (c[j] * big_f[j]).scale(-over_q));
        let t1 = values(len, |j| (c[j] * f[j]).scale(over_q));

        let (mut z0, mut z1) = (t0.clone(), t1.clone());
        self.root.sample(
            &mut z0,
            &mut z1,
            &mut values(4 * len, |_| Complex::default()),
            round,
        );
        [
            values(len, |j| (t0[j] - z0[j]) * g[j] + (t1[j] - z1[j]) * big_g[j]),
            values(len, |j| (z0[j] - t0[j]) * f[j] + (z1[j] - t1[j]) * big_f[j]),
        ]
    }
}
