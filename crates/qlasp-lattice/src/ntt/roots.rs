//! The roots of unity, computed at compile time in the order that the transform reads them.
//!
//! With ψ a primitive 2n-th root of unity, group `g` of the layer that has `m` groups of
//! butterflies multiplies by `ψ^bitreverse(m + g)`, and its inverse by the reciprocal.

use crate::modular::{Factor, pow_vartime};

/// One direction's multipliers, each followed by its Shoup quotient.
pub struct Twiddles<L: 'static> {
    /// For the layers that pair whole vectors: entries `2k` and `2k + 1` belong to `k = m + g`.
    pub(super) across: &'static [L],
    /// For the layers within a pair of vectors: by layer and then by pair, a vector of
    /// multipliers and a vector of quotients.
    pub(super) within: &'static [L],
}

impl<L> Twiddles<L> {
    pub(crate) const fn new(table: &'static [L], across_len: usize) -> Self {
        let (across, within) = table.split_at(across_len);
        Self { across, within }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Inverse,
}

#[derive(Clone, Copy)]
pub(crate) struct Plan {
    q: u32,
    n: usize,
    lane_bits: u32,
    lanes: usize,
    root: u64,
}

impl Plan {
    pub(crate) const fn new(
        q: u32,
        n: usize,
        psi: u64,
        lane_bits: u32,
        direction: Direction,
    ) -> Self {
        let order = 2 * n as u64;
        assert!(n.is_power_of_two() && n >= 128 && q as u64 % order == 1);
        assert!(pow_vartime(psi, n as u64, q) == q as u64 - 1);
        let root = match direction {
            Direction::Forward => psi,
            Direction::Inverse => pow_vartime(psi, order - 1, q),
        };
        let lanes = 256 / lane_bits as usize;
        Self {
            q,
            n,
            lane_bits,
            lanes,
            root,
        }
    }

    pub(crate) const fn across_len(self) -> usize {
        2 * self.n / self.lanes
    }

    pub(crate) const fn len(self) -> usize {
        self.across_len() + self.n * self.lanes.ilog2() as usize
    }

    /// The multiplier of `k = m + g`.
    pub(super) const fn root(self, k: usize) -> u64 {
        let exponent = k.reverse_bits() >> (usize::BITS - self.n.ilog2());
        pow_vartime(self.root, exponent as u64, self.q)
    }

    pub(crate) const fn entry(self, index: usize) -> u32 {
        let (k, is_quotient) = if index < self.across_len() {
            (index / 2, index % 2 == 1)
        } else {
            let index = index - self.across_len();
            let (layer, vector, lane) = (
                index / self.n,
                index % self.n / self.lanes,
                index % self.lanes,
            );
            // Of the bits that number a lane's group, `swap_halves` has left the top one in the
            // lane's half, and each `zip` has shifted one more in at the bottom.
            let half = lane / (self.lanes / 2);
            let group = ((vector / 2 * 2 + half) << layer) + lane % (1 << layer);
            (((self.n / self.lanes) << layer) + group, vector % 2 == 1)
        };
        let factor = Factor::new(self.root(k), self.q, self.lane_bits);
        if is_quotient {
            factor.quotient
        } else {
            factor.value
        }
    }
}

/// The [`Twiddles`] of one ring and direction.
macro_rules! twiddles {
    ($lane:ident, $q:literal, $n:literal, $psi:literal, $direction:ident) => {{
        use $crate::ntt::{Direction, Plan, Twiddles};
        const PLAN: Plan = Plan::new($q, $n, $psi, $lane::BITS, Direction::$direction);
        #[repr(align(32))]
        struct Aligned([$lane; PLAN.len()]);
        static TABLE: Aligned = {
            let (mut table, mut index) = ([0; PLAN.len()], 0);
            while index < table.len() {
                table[index] = PLAN.entry(index) as $lane;
                index += 1;
            }
            Aligned(table)
        };
        Twiddles::new(&TABLE.0, PLAN.across_len())
    }};
}
pub(crate) use twiddles;
