//! What this crate's tests share.

use std::vec::Vec;

use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use crate::{ByteStream, Ring};

/// Defines a test that runs its body with each ring as `R` and on each back end.
macro_rules! ring_test {
    (fn $name:ident($backend:ident) $body:block) => {
        #[test]
        fn $name() {
            fn run<R: $crate::Ring>($backend: $crate::Backend) $body
            for backend in $crate::Backend::available() {
                run::<$crate::Q12289N1024>(backend);
                run::<$crate::Q1073479681N1024>(backend);
                run::<$crate::Q12289N512>(backend);
                run::<$crate::Q8380417N1024>(backend);
            }
        }
    };
}
pub(crate) use ring_test;

pub(crate) fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

impl ByteStream for ChaCha8Rng {
    fn fill(&mut self, out: &mut [u8]) {
        self.fill_bytes(out);
    }
}

/// Coefficient lists: random, at the ends of the range, and around its quarters.
pub(crate) fn inputs<R: Ring>() -> Vec<Vec<u32>> {
    let mut rng = seeded(1);
    let mut list = |draw: fn(u32) -> u32| (0..R::N).map(|_| draw(rng.next_u32()) % R::Q).collect();
    std::vec![
        list(|_| 0),
        list(|_| R::Q - 1),
        list(|r| r % 2 * (R::Q - 1)),
        list(|r| r % 5 * (R::Q / 4) + R::Q - 3 + (r >> 8) % 7),
        list(|r| r),
        list(|r| r),
    ]
}

/// Whether Pearson's statistic is within five standard deviations of its mean. Cells that expect
/// fewer than 20 samples are pooled.
pub(crate) fn fits(counts: &[u64], weights: &[f64]) -> bool {
    let scale = counts.iter().sum::<u64>() as f64 / weights.iter().sum::<f64>();
    let all = counts
        .iter()
        .zip(weights)
        .map(|(&seen, weight)| (seen as f64, weight * scale));
    let (mut cells, rare): (Vec<_>, Vec<_>) = all.partition(|cell| cell.1 >= 20.0);
    cells.push(
        rare.iter()
            .fold((0.0, 1e-9), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1)),
    );
    let statistic: f64 = cells
        .iter()
        .map(|(seen, due)| (seen - due).powi(2) / due)
        .sum();
    let freedom = (cells.len() - 1) as f64;
    statistic < freedom + 5.0 * (2.0 * freedom).sqrt()
}
