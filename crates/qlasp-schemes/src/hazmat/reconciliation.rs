//! Ding's reconciliation: two values that differ by a small even number yield the same bit.
//!
//! The signal says whether j's value lies in the outer half of `(−q/2, q/2)`. If so, both sides
//! move theirs to the inner half, where no small difference can wrap around q and change the
//! parity. The bits agree whenever the difference is even and at most `q/4 − 2`.

use qlasp_lattice::{Bits, Poly, Ring};

/// `Cha(x) = 0` if `−⌊q/4⌋ + b ≤ centre(x) ≤ ⌊q/4⌋ + b`, and otherwise 1.
///
/// `shift` holds the fresh random bits b, without which the key would be biased.
pub fn cha<R: Ring>(k: &Poly<R>, shift: &Bits<R>) -> Bits<R> {
    let mut shifted = k.clone();
    shifted.add_where(shift, R::Q - 1);
    shifted.exceeds(R::Q / 4)
}

/// `Mod2(x, w) = centre(x + w·(q − 1)/2) mod 2`
pub fn mod2<R: Ring>(k: &Poly<R>, signal: &Bits<R>) -> Bits<R> {
    let mut moved = k.clone();
    moved.add_where(signal, (R::Q - 1) / 2);
    moved.centred_parity()
}
