//! The discrete Gaussian over the integers, in a time that depends on neither its centre, nor its
//! width, nor the result.
//!
//! This is the sampler of Howe, Prest, Ricosset and Rossi, in the form of ePrint 2024/1709: the
//! centre is split at the nearest integer, and not at the floor. Centres that are exact integers do
//! occur, and a floor would jump there under the smallest rounding error. With an odd `‖(f, g)‖²`,
//! no halves are systematic.

use core::f64::consts::{LN_2, LOG2_E};

use super::fft::round;
use crate::sample::ByteStream;
use crate::wiped::Wiped;

/// The width of the proposals, and so the most that can be sampled.
pub(super) const MAX_SIGMA: f64 = 1.8205;

/// Entry k is `⌊2^80 · P(y > k)⌋`, where `y ≥ 0` has the weight `exp(−(y² − y) / 2·MAX_SIGMA²)`,
/// halved at 0. A test recomputes it.
pub(super) const TAIL: [u128; 19] = [
    0xd364058be448e4902ca0,
    0x7a2c10a3acdaadb085e0,
    0x38310eacf0d1909cdd67,
    0x141b18a66569a32114d4,
    0x0582aa4aa8eecd0e95f5,
    0x012508f8da619fb74971,
    0x002dce54c58657cdd5d2,
    0x00055c7f48f7b58e2157,
    0x000077ddbb2d169998f8,
    0x000007cabfc868c5d8ca,
    0x00000060591d60bae246,
    0x0000000374143b7d2c34,
    0x00000000177e6a61df4d,
    0x0000000000766b2873d7,
    0x000000000001ba041c03,
    0x00000000000004c5625d,
    0x0000000000000009c1be,
    0x00000000000000000ec3,
    0x00000000000000000010,
];

/// One trial's bytes: 10 for the magnitude, 1 for the sign and 16 for the acceptance.
const TRIAL_LEN: usize = 27;
const TRIALS: usize = 32;

pub(super) struct Coins<'a, S> {
    stream: &'a mut S,
    trials: Wiped<[[u8; TRIAL_LEN]; TRIALS]>,
    used: usize,
}

impl<'a, S: ByteStream> Coins<'a, S> {
    pub(super) fn new(stream: &'a mut S) -> Self {
        Self {
            stream,
            trials: Wiped::zero(),
            used: TRIALS,
        }
    }

    /// An integer with the weights `exp(−(z − centre)² / 2σ²)`, for `σ_min ≤ σ ≤ MAX_SIGMA`.
    ///
    /// The factor `σ_min/σ` makes a trial succeed equally often for every σ, and the number of
    /// trials is independent of the result. So the loop's length is public.
    pub(super) fn gaussian(&mut self, centre: f64, over_sigma: f64, min_sigma: f64) -> f64 {
        let nearest = round(centre);
        loop {
            let (uniform, sign, acceptance) = self.trial();
            let magnitude = TAIL
                .iter()
                .map(|&entry| (uniform.wrapping_sub(entry) >> 127) as i32)
                .sum::<i32>();
            let y = f64::from((2 * i32::from(sign & 1) - 1) * magnitude);
            let distance = (y - (centre - nearest)) * over_sigma;
            let proposed =
                f64::from(magnitude * magnitude - magnitude) * (1.0 / (MAX_SIGMA * MAX_SIGMA));
            if accepts(
                acceptance,
                0.5 * (distance * distance - proposed),
                min_sigma * over_sigma,
            ) {
                return nearest + y;
            }
        }
    }

    /// An integer with the weights `exp(−z² / 2σ²)` up to 9σ, for any σ below 3,000.
    pub(super) fn wide_gaussian_vartime(&mut self, sigma: f64) -> i16 {
        let bound = (9.0 * sigma) as u128;
        loop {
            let (uniform, _, acceptance) = self.trial();
            let z = ((uniform * (2 * bound + 1)) >> 80) as f64 - bound as f64;
            if accepts(acceptance, z * z / (2.0 * sigma * sigma), 1.0) {
                return z as i16;
            }
        }
    }

    fn trial(&mut self) -> (u128, u8, u128) {
        if self.used == TRIALS {
            self.stream.fill(self.trials.as_flattened_mut());
            self.used = 0;
        }
        let bytes = &self.trials[self.used];
        self.used += 1;
        let number = |start: usize| u128::from_le_bytes(core::array::from_fn(|i| bytes[start + i]));
        (number(0) & ((1 << 80) - 1), bytes[10], number(11))
    }
}

/// True for the share `factor·exp(−x)` of all `coins`, where `x ≥ 0` and `factor ≤ 1`.
///
/// With `x = s·ln 2 + r`, one half of the coins must fall below `factor·exp(−r)`, and s bits of
/// the other must be zero. Chances below 2^-64 are taken as none.
pub(super) fn accepts(coins: u128, x: f64, factor: f64) -> bool {
    let s = (x * LOG2_E) as i32;
    let r = x - f64::from(s) * LN_2;
    // Taylor's series, whose next term is below 2^-57.
    const COEFFICIENTS: [f64; 17] = {
        let (mut terms, mut k) = ([1.0; 17], 1);
        while k < 17 {
            terms[k] = -terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let exp = COEFFICIENTS
        .iter()
        .rfold(0.0, |high, coefficient| high * r + coefficient);
    let threshold = (factor * exp * (1u64 << 62) as f64) as i64;
    let below = ((coins >> 66) as i64) < threshold;
    let zeros = coins as u64 & ((1 << (s & 63)) - 1) == 0;
    // Without the barrier these become separate branches, and the one on `zeros` depends on s.
    core::hint::black_box(u8::from(below) & u8::from(zeros) & u8::from(s < 64)) != 0
}
