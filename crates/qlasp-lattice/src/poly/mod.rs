//! Elements of the ring, in coefficient form and in NTT form.
//!
//! Arithmetic works in place: every move of a polynomial costs time and stack, and leaves a copy.

use core::ops::{AddAssign, Mul, MulAssign, SubAssign};

use crate::bits::Bits;
use crate::modular::Modulus;
use crate::ring::Ring;
use crate::sample::{self, ByteStream};
use crate::simd::{Backend, Lane, Vector, dispatch};
use crate::small::Small;
use crate::wiped::{Wiped, redacted};
use crate::{ntt, pack};

/// A polynomial as its coefficients, each in `[0, q)`.
#[derive(Clone)]
pub struct Poly<R: Ring> {
    values: Wiped<R::Array<R::Lane>>,
    backend: Backend,
}

/// A polynomial as its values at the roots of `x^n + 1`: the form that multiplies.
#[derive(Clone)]
pub struct NttPoly<R: Ring>(Poly<R>);

redacted!(Poly, NttPoly);

/// Runs `$body` on each vector `$x` of `$poly`, which is number `$i`, and stores the result.
macro_rules! update {
    ($poly:expr, |$m:ident, $i:ident, $x:ident| $body:expr) => {{
        let (backend, lanes) = ($poly.backend, $poly.lanes_mut());
        dispatch!(backend, |cpu| {
            let $m = Modulus::<R, _>::new(cpu);
            for ($i, lanes) in lanes[..R::N].chunks_exact_mut(R::Lane::COUNT).enumerate() {
                let $x = $m.load(lanes);
                $m.checked($body, 1).store(lanes);
            }
        })
    }};
}

/// The top bits of `$body`, run on each vector `$x` of `$poly`.
macro_rules! top_bits {
    ($poly:expr, |$m:ident, $x:ident| $body:expr) => {{
        let mut bits = Bits::zero();
        dispatch!($poly.backend, |cpu| {
            let $m = Modulus::<R, _>::new(cpu);
            for (i, lanes) in $poly.lanes().chunks_exact(R::Lane::COUNT).enumerate() {
                let $x = $m.load(lanes);
                bits.set(i, $body);
            }
        });
        bits
    }};
}

impl<R: Ring> Poly<R> {
    fn zero(backend: Backend) -> Self {
        let values = Wiped::zero();
        Self { values, backend }
    }

    /// A uniform polynomial, drawn in fixed time, so `stream` may be secret.
    ///
    /// With w bits to a lane, the stream is read as `1 + 64/w` rounds of n little-endian w-bit
    /// words. Coefficient i is the number whose digits, most significant first, are word i of each
    /// round, mod q. That leaves more than 64 spare bits.
    pub fn uniform(backend: Backend, stream: &mut impl ByteStream) -> Self {
        let mut poly = Self::zero(backend);
        let lanes = poly.lanes_mut();
        dispatch!(backend, |cpu| sample::uniform::<R, _>(
            Modulus::new(cpu),
            stream,
            lanes
        ));
        poly
    }

    /// `None` unless there are `n` coefficients, all below q. The constant term is first.
    pub fn from_coefficients(backend: Backend, coefficients: &[u32]) -> Option<Self> {
        let mut poly = Self::zero(backend);
        let mut valid = coefficients.len() == R::N;
        for (lane, &coefficient) in poly.lanes_mut().iter_mut().zip(coefficients) {
            valid &= coefficient < R::Q;
            *lane = Lane::truncate(coefficient);
        }
        valid.then_some(poly)
    }

    /// The coefficients, constant term first.
    pub fn coefficients(&self) -> impl Iterator<Item = u32> {
        self.lanes().iter().map(|&lane| lane.into())
    }

    /// `None` unless `bytes` has length [`Ring::PACKED_LEN`] and every coefficient is below q.
    pub fn unpack(backend: Backend, bytes: &[u8]) -> Option<Self> {
        let mut poly = Self::zero(backend);
        let lanes = poly.lanes_mut();
        let valid = bytes.len() == R::PACKED_LEN
            && dispatch!(backend, |cpu| pack::unpack::<R, _>(
                Modulus::new(cpu),
                bytes,
                lanes
            ));
        valid.then_some(poly)
    }

    /// Writes the coefficients as one little-endian bit string.
    ///
    /// # Panics
    /// Unless `out` has length [`Ring::PACKED_LEN`].
    pub fn pack(&self, out: &mut [u8]) {
        assert_eq!(out.len(), R::PACKED_LEN);
        dispatch!(self.backend, |cpu| pack::pack::<R, _>(
            Modulus::new(cpu),
            self.lanes(),
            out
        ));
    }

    /// The same polynomial in NTT form.
    pub fn ntt(mut self) -> NttPoly<R> {
        self.transform();
        NttPoly(self)
    }

    /// Adds `2e`.
    pub fn add_twice(&mut self, e: &Small<R>) {
        update!(self, |m, i, x| {
            let e = e.residues(m, i);
            m.reduce(x + e + e)
        });
    }

    /// Adds the public `constant`, which is below q, to each coefficient whose bit is set.
    pub fn add_where(&mut self, bits: &Bits<R>, constant: u32) {
        debug_assert!(constant < R::Q);
        update!(self, |m, i, x| m
            .add(x, m.splat(constant) & bits.mask(m.cpu, i)));
    }

    /// For each coefficient x, whether `|centre(x)| > bound`. The public `bound` is below q/2.
    pub fn exceeds(&self, bound: u32) -> Bits<R> {
        debug_assert!(bound <= R::Q / 2);
        top_bits!(self, |m, x| m.splat(bound).lt(x)
            & x.lt(m.splat(R::Q - bound)))
    }

    /// For each coefficient x, `centre(x) mod 2`.
    pub fn centred_parity(&self) -> Bits<R> {
        // Centring subtracts q from the upper half, and q is odd.
        top_bits!(self, |m, x| x.shl(R::Lane::BITS - 1)
            ^ m.splat(R::Q / 2).lt(x))
    }

    fn transform(&mut self) {
        let (backend, lanes) = (self.backend, self.lanes_mut());
        dispatch!(backend, |cpu| ntt::forward::<R, _>(
            Modulus::new(cpu),
            lanes
        ));
    }

    fn transform_back(&mut self) {
        let (backend, lanes) = (self.backend, self.lanes_mut());
        dispatch!(backend, |cpu| ntt::inverse::<R, _>(
            Modulus::new(cpu),
            lanes
        ));
    }

    fn multiply_pointwise(&mut self, other: &Self) {
        update!(self, |m, i, x| m.mul(x, m.load(other.vector(i))));
    }

    #[inline(always)]
    fn lanes(&self) -> &[R::Lane] {
        (*self.values).as_ref()
    }

    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [R::Lane] {
        (*self.values).as_mut()
    }

    #[inline(always)]
    fn vector(&self, index: usize) -> &[R::Lane] {
        &self.lanes()[index * R::Lane::COUNT..]
    }
}

impl<R: Ring> AddAssign<&Self> for Poly<R> {
    fn add_assign(&mut self, other: &Self) {
        update!(self, |m, i, x| m.add(x, m.load(other.vector(i))));
    }
}

impl<R: Ring> SubAssign<&Self> for Poly<R> {
    fn sub_assign(&mut self, other: &Self) {
        update!(self, |m, i, x| m.sub(x, m.load(other.vector(i))));
    }
}

impl<R: Ring> MulAssign<&NttPoly<R>> for Poly<R> {
    fn mul_assign(&mut self, other: &NttPoly<R>) {
        self.transform();
        self.multiply_pointwise(&other.0);
        self.transform_back();
    }
}

impl<R: Ring> NttPoly<R> {
    pub(crate) fn from_small(backend: Backend, small: &Small<R>) -> Self {
        let mut this = Self(Poly::zero(backend));
        update!(this.0, |m, i, _zero| small.residues(m, i));
        this.0.transform();
        this
    }

    /// The same polynomial in coefficient form.
    pub fn inverse_ntt(mut self) -> Poly<R> {
        self.0.transform_back();
        self.0
    }
}

impl<R: Ring> Mul for &NttPoly<R> {
    type Output = NttPoly<R>;

    fn mul(self, other: Self) -> NttPoly<R> {
        let mut product = self.clone();
        product.0.multiply_pointwise(&other.0);
        product
    }
}

#[cfg(test)]
mod tests;
