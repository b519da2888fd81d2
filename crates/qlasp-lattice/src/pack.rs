//! Coefficients as one little-endian bit string, whole or compressed.
//!
//! A vector holds a multiple of eight coefficients, so it packs to whole bytes. The back end
//! squeezes it into four words, which are then laid end to end.

use crate::modular::{Modulus, V};
use crate::ring::Ring;
use crate::simd::{Cpu, Lane, VECTOR_BYTES, Vector};

/// A way to turn a coefficient into the number that is packed, and back.
pub trait Encoding {
    #[doc(hidden)]
    const CODE: Code;
}

/// `⌊x / 2^DROP⌋`, which decodes to the middle of its step.
#[derive(Debug)]
pub enum Truncated<const DROP: u32> {}

/// The coefficient itself.
pub type Exact = Truncated<0>;

/// `round(x·2^BITS / q) mod 2^BITS`, which decodes to `round(c·q / 2^BITS)`. `BITS` is 2 to 4.
#[derive(Debug)]
pub enum Rounded<const BITS: u32> {}

impl<const DROP: u32> Encoding for Truncated<DROP> {
    const CODE: Code = Code::Truncated(DROP);
}

impl<const BITS: u32> Encoding for Rounded<BITS> {
    const CODE: Code = {
        assert!(2 <= BITS && BITS <= 4);
        Code::Rounded(BITS)
    };
}

/// The bytes of a polynomial of ring `R` in encoding `E`.
pub const fn packed_len<R: Ring, E: Encoding>() -> usize {
    R::N * E::CODE.width::<R>() as usize / 8
}

#[derive(Clone, Copy)]
pub enum Code {
    Truncated(u32),
    Rounded(u32),
}

impl Code {
    const fn width<R: Ring>(self) -> u32 {
        match self {
            Self::Truncated(drop) => R::WIDTH - drop,
            Self::Rounded(bits) => bits,
        }
    }

    /// The bits that each of a squeezed vector's four words holds.
    const fn word_bits<R: Ring>(self) -> usize {
        self.width::<R>() as usize * R::Lane::COUNT / 4
    }

    /// The least number that no coefficient encodes to.
    const fn limit<R: Ring>(self) -> u32 {
        match self {
            Self::Truncated(drop) => ((R::Q - 1) >> drop) + 1,
            Self::Rounded(bits) => 1 << bits,
        }
    }

    #[inline(always)]
    fn encode<R: Ring, C: Cpu>(self, m: Modulus<R, C>, x: V<R, C>) -> V<R, C> {
        match self {
            Self::Truncated(drop) => x.shr(drop),
            // Counting the steps that x has passed needs no division.
            Self::Rounded(bits) => {
                let mut count = m.splat(0);
                for step in 0..1 << bits {
                    let midpoint = ((2 * step + 1) * u64::from(R::Q)) >> (bits + 1);
                    count = count - m.splat(midpoint as u32).lt(x);
                }
                count & m.splat((1 << bits) - 1)
            }
        }
    }

    /// `[0, limit) → [0, q)`
    #[inline(always)]
    fn decode<R: Ring, C: Cpu>(self, m: Modulus<R, C>, c: V<R, C>) -> V<R, C> {
        match self {
            Self::Truncated(0) => c,
            Self::Truncated(drop) => (c.shl(drop) + m.splat(1 << (drop - 1))).reduce_once(m.q),
            // q is split so that no product overflows a lane.
            Self::Rounded(bits) => {
                let low = c.mul_lo(m.splat(R::Q % (1 << bits))) + m.splat(1 << (bits - 1));
                c.mul_lo(m.splat(R::Q >> bits)) + low.shr(bits)
            }
        }
    }
}

#[inline(always)]
pub(crate) fn pack<R: Ring, C: Cpu, E: Encoding>(
    m: Modulus<R, C>,
    poly: &[R::Lane],
    out: &mut [u8],
) {
    let (width, word_bits) = const { (E::CODE.width::<R>(), E::CODE.word_bits::<R>()) };
    for (values, out) in poly
        .chunks_exact(R::Lane::COUNT)
        .zip(out.chunks_exact_mut(word_bits / 2))
    {
        let mut limbs = [0; 5];
        for (i, word) in E::CODE
            .encode(m, m.load(values))
            .squeeze(width)
            .into_iter()
            .enumerate()
        {
            let (limb, offset) = (i * word_bits / 64, i * word_bits % 64);
            let shifted = u128::from(word) << offset;
            limbs[limb] |= shifted as u64;
            limbs[limb + 1] |= (shifted >> 64) as u64;
        }
        for (out, limb) in out.chunks_mut(8).zip(limbs) {
            out.copy_from_slice(&limb.to_le_bytes()[..out.len()]);
        }
    }
}

/// Returns whether every number is the encoding of some coefficient.
#[inline(always)]
pub(crate) fn unpack<R: Ring, C: Cpu, E: Encoding>(
    m: Modulus<R, C>,
    bytes: &[u8],
    poly: &mut [R::Lane],
) -> bool {
    let (width, word_bits) = const {
        // Otherwise a word could straddle nine bytes.
        assert!(E::CODE.word_bits::<R>() <= 58 || E::CODE.word_bits::<R>().is_multiple_of(4));
        (E::CODE.width::<R>(), E::CODE.word_bits::<R>())
    };
    let mut in_range = m.splat(u32::MAX);
    for (values, bytes) in poly
        .chunks_exact_mut(R::Lane::COUNT)
        .zip(bytes.chunks_exact(word_bits / 2))
    {
        let mut words = [0; VECTOR_BYTES / 8];
        for (i, word) in words.iter_mut().enumerate() {
            // Up to eight bytes from the word's first bit on, or else the last ones.
            let (mut window, len) = ([0; 8], bytes.len().min(8));
            let start = (i * word_bits / 8).min(bytes.len() - len);
            window[..len].copy_from_slice(&bytes[start..][..len]);
            *word = u64::from_le_bytes(window) >> (i * word_bits - 8 * start);
        }
        let numbers = V::<R, C>::spread(m.cpu, words, width);
        in_range = in_range & numbers.lt(m.splat(E::CODE.limit::<R>()));
        E::CODE.decode(m, numbers).store(values);
    }
    in_range.top_bits().count_ones() as usize == R::Lane::COUNT
}
