//! The discrete Gaussian χ, which weighs x by `exp(−πx²/64)`, by a full scan of its table.
//!
//! A sample's magnitude is the number of entries above a uniform 150-bit number. The numbers are
//! held as ten limbs of 15 bits, so that a signed comparison of lanes can carry the borrow.

use super::ByteStream;
use crate::simd::{Cpu, Lane, VECTOR_BYTES, Vector};
use crate::wiped::Wiped;

/// No coefficient from [`Small::gaussian`](crate::Small::gaussian) is larger in magnitude.
pub const GAUSSIAN_BOUND: u32 = TAIL.len() as u32;
/// The variance of [`Small::gaussian`](crate::Small::gaussian), 64/(2π).
pub const GAUSSIAN_VARIANCE: f64 = 32.0 / core::f64::consts::PI;

pub(super) const LIMBS: usize = 10;
pub(super) const LIMB_BITS: usize = 15;

/// Entry k is `⌊2^150 · P(|x| > k)⌋`, as its high and low 75 bits. A test recomputes it.
pub(super) const TAIL: [(u128, u128); 44] = [
    (0x7000000000000000000, 0x0000000000000000000),
    (0x518869edbbfc9bec74f, 0x150b9e497b2af47cdf8),
    (0x373cd7ca19fcd06fde5, 0x6cfb6932b30375cbf64),
    (0x22aa503ea1925e26514, 0x74c668677a1fb3bd4e0),
    (0x141344b0296e21a775f, 0x382aba7dc6cb763d8db),
    (0x0ab20e859491250940f, 0x2b64a79dbf437e75e09),
    (0x053ab35c5b73239b0c1, 0x357b21e05ae62f2cd08),
    (0x0257743f6c5624238ba, 0x6230997857d550ab782),
    (0x00f57217b6bd349675b, 0x4d2d8023a6db90f0986),
    (0x005bc57ba2b046fbfc0, 0x6ecbfd9493fedb47e7c),
    (0x001f4cbcec7981bef2d, 0x2fd9028ad3f1840c484),
    (0x0009ba9e1f535e72011, 0x599007c19b9a9ec0774),
    (0x0002c105a48b69ebac8, 0x0cacfb02d40c7d7267e),
    (0x0000b5a25d55a529da3, 0x658e75e44bd1298b808),
    (0x00002a90f271aab509c, 0x373585a2ca70e253045),
    (0x00000911f1cde491e64, 0x0273a4f803d69adcdc9),
    (0x000001c1b11ed4b2935, 0x06134ca5b30da1eedfd),
    (0x0000004f21e6400938f, 0x53b3546342358370ff8),
    (0x0000000ca6187d047d2, 0x18a36954568d49bcdd8),
    (0x00000001d60acf78b30, 0x5c234f23c361665b475),
    (0x000000003df35e109c8, 0x743ca0d415951f5cf59),
    (0x0000000007697c09dc5, 0x69bb0d2c186c88eba8c),
    (0x0000000000ce0e5b88c, 0x74af7af54e6aef183c4),
    (0x0000000000144e9c7cd, 0x57ce4cfb245af083b91),
    (0x000000000001d0e41cc, 0x343162c93c3a28c917c),
    (0x00000000000025b84aa, 0x041d3aee3709f0091a6),
    (0x00000000000002c6cb4, 0x299cc548a397ab0ec04),
    (0x000000000000002f768, 0x2973c8998a3ebbaa2cc),
    (0x0000000000000002dff, 0x244b07e9df2a348b08c),
    (0x0000000000000000286, 0x7499414a9630c12d6c5),
    (0x0000000000000000020, 0x1de5f9beb33515bbea5),
    (0x0000000000000000001, 0x3a71e943596b81a6918),
    (0x0000000000000000000, 0x07a401c57527cc3e822),
    (0x0000000000000000000, 0x0048b0d888e05e20728),
    (0x0000000000000000000, 0x0002731b5245c1b61f2),
    (0x0000000000000000000, 0x00001329b530b96b248),
    (0x0000000000000000000, 0x00000087ed6911c315e),
    (0x0000000000000000000, 0x000000036a3ab73bc87),
    (0x0000000000000000000, 0x0000000013ea1383795),
    (0x0000000000000000000, 0x0000000000694b0d58a),
    (0x0000000000000000000, 0x000000000001f8c098c),
    (0x0000000000000000000, 0x0000000000000891c78),
    (0x0000000000000000000, 0x0000000000000021c47),
    (0x0000000000000000000, 0x000000000000000078a),
];

/// [`TAIL`] in limbs, least significant first.
const TAIL_LIMBS: [[u16; LIMBS]; TAIL.len()] = {
    let (mut table, mut i) = ([[0; LIMBS]; TAIL.len()], 0);
    while i < TAIL.len() * LIMBS {
        let (k, limb) = (i / LIMBS, i % LIMBS);
        let half = if limb < LIMBS / 2 {
            TAIL[k].1
        } else {
            TAIL[k].0
        };
        table[k][limb] = (half >> (limb % (LIMBS / 2) * LIMB_BITS)) as u16 & 0x7fff;
        i += 1;
    }
    table
};

/// Vectors that scan together, so that they share the loads from the table and overlap in time.
const ABREAST: usize = 8;

/// Reads, for each batch, one limb of every sample after another. The spare bit of the last limb
/// is the sign.
#[inline(always)]
pub(crate) fn gaussian<C: Cpu>(cpu: C, stream: &mut impl ByteStream, out: &mut [u16]) {
    let mut buffer = Wiped::<[[[u16; 16]; ABREAST]; LIMBS]>::zero();
    let (zero, limb_mask) = (C::U16::splat(cpu, 0), C::U16::splat(cpu, 0x7fff));
    for batch in out.chunks_exact_mut(ABREAST * u16::COUNT) {
        stream.fill(bytemuck::bytes_of_mut(&mut *buffer));
        let mut negative = [zero; ABREAST];
        for limbs in buffer.iter_mut() {
            for (limb, negative) in limbs.iter_mut().zip(&mut negative) {
                let bits = C::U16::load_bytes(cpu, &bytemuck::bytes_of(limb)[..VECTOR_BYTES]);
                *negative = bits.lt(zero);
                (bits & limb_mask).store(limb);
            }
        }

        let mut magnitude = [zero; ABREAST];
        for entry in &TAIL_LIMBS {
            let mut below = [zero; ABREAST];
            for (limbs, &threshold) in buffer.iter().zip(entry) {
                let threshold = C::U16::splat(cpu, threshold.into());
                for (limb, below) in limbs.iter().zip(&mut below) {
                    // The mask is −1, so a tie goes the way of the lower limbs.
                    *below = (C::U16::load(cpu, limb) + *below).lt(threshold);
                }
            }
            for (magnitude, below) in magnitude.iter_mut().zip(below) {
                *magnitude = *magnitude - below;
            }
        }

        for (i, out) in batch.chunks_exact_mut(u16::COUNT).enumerate() {
            ((magnitude[i] ^ negative[i]) - negative[i]).store(out);
        }
    }
}
