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
