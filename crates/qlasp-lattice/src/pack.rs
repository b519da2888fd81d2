//! Coefficients as one little-endian bit string, [`Ring::WIDTH`] bits each.
//!
//! A vector holds a multiple of eight coefficients, so it packs to whole bytes. The back end
//! squeezes it into four words, which are then laid end to end.

use crate::modular::{Modulus, V};
use crate::ring::Ring;
use crate::simd::{Cpu, Lane, VECTOR_BYTES, Vector};

/// The bits that each of a squeezed vector's four words holds.
const fn word_bits<R: Ring>() -> usize {
    R::WIDTH as usize * R::Lane::COUNT / 4
}

const fn packed_vector_len<R: Ring>() -> usize {
    word_bits::<R>() / 2
}

#[inline(always)]
pub(crate) fn pack<R: Ring, C: Cpu>(m: Modulus<R, C>, poly: &[R::Lane], out: &mut [u8]) {
    let chunks = out.chunks_exact_mut(packed_vector_len::<R>());
    for (values, out) in poly.chunks_exact(R::Lane::COUNT).zip(chunks) {
        let mut limbs = [0; 5];
        for (i, word) in m.load(values).squeeze(R::WIDTH).into_iter().enumerate() {
            let (limb, offset) = (i * word_bits::<R>() / 64, i * word_bits::<R>() % 64);
            let shifted = u128::from(word) << offset;
            limbs[limb] |= shifted as u64;
            limbs[limb + 1] |= (shifted >> 64) as u64;
        }
        for (out, limb) in out.chunks_mut(8).zip(limbs) {
            out.copy_from_slice(&limb.to_le_bytes()[..out.len()]);
        }
    }
}

/// Returns whether every coefficient is below q.
#[inline(always)]
pub(crate) fn unpack<R: Ring, C: Cpu>(
    m: Modulus<R, C>,
    bytes: &[u8],
    poly: &mut [R::Lane],
) -> bool {
    let mut in_range = m.splat(u32::MAX);
    let chunks = bytes.chunks_exact(packed_vector_len::<R>());
    for (values, bytes) in poly.chunks_exact_mut(R::Lane::COUNT).zip(chunks) {
        let mut words = [0; VECTOR_BYTES / 8];
        for (i, word) in words.iter_mut().enumerate() {
            // The eight bytes from the word's first bit on, or else the last eight.
            let start = (i * word_bits::<R>() / 8).min(bytes.len() - 8);
            const { assert!(word_bits::<R>() <= 58 || word_bits::<R>().is_multiple_of(4)) };
            let window = u64::from_le(bytemuck::pod_read_unaligned(&bytes[start..][..8]));
            *word = window >> (i * word_bits::<R>() - 8 * start);
        }
        let vector = V::<R, C>::spread(m.cpu, words, R::WIDTH);
        in_range = in_range & vector.lt(m.q);
        vector.store(values);
    }
    in_range.top_bits().count_ones() as usize == R::Lane::COUNT
}
