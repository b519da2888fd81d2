//! What makes a preimage short. Checking one needs no trapdoor.

use crate::{NttPoly, Poly, Ring, Small};

/// How wide preimages are. Too narrow, they show the basis. Too wide, they are useless.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    /// The standard deviation of a coefficient: from 1.27 to 1.32 times `1.17·√q`.
    pub sigma: f64,
    /// The most that `‖(s1, s2)‖²` may be.
    pub max_squared_norm: u64,
}

impl Width {
    /// Whether `s1 = target − s2·h` makes `(s1, s2)` short enough.
    pub fn admits<R: Ring>(self, h: &NttPoly<R>, target: &Poly<R>, s2: &Small<R>) -> bool {
        let mut s1 = (h * &s2.ntt()).inverse_ntt();
        s1 -= target;
        s1.squared_norm().saturating_add(s2.squared_norm()) <= self.max_squared_norm
    }
}
