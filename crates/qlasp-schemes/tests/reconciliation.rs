//! Ding's reconciliation, checked on every value mod 12289.

#![cfg(test)]

use qlasp_lattice::{Backend, Bits, Poly, Q12289N1024 as R};
use qlasp_schemes::hazmat::reconciliation::{cha, mod2};

const Q: i32 = 12289;

/// The signal and the key bit of each x in `[0, q)`, the key being taken from `x + difference`.
fn reconcile(backend: Backend, b: u8, difference: i32) -> Vec<(u8, u8)> {
    let shift = Bits::<R>::from_bytes(&[b * 0xff; 128]).unwrap();
    let mut results = Vec::new();
    for first in (0..Q).step_by(1024) {
        let run = |from: i32| {
            let values: Vec<u32> = (from..from + 1024)
                .map(|x| x.rem_euclid(Q) as u32)
                .collect();
            Poly::<R>::from_coefficients(backend, &values).unwrap()
        };
        let signal = cha(&run(first), &shift);
        let key = mod2(&run(first + difference), &signal);
        let bit = |bits: &Bits<R>, i: usize| bits.as_bytes()[i / 8] >> (i % 8) & 1;
        results.extend((0..1024).map(|i| (bit(&signal, i), bit(&key, i))));
    }
    results.truncate(Q as usize);
    results
}

#[test]
fn the_signal_is_zero_exactly_on_the_shifted_inner_half() {
    for backend in Backend::available() {
        for b in 0..2 {
            for (x, (signal, _)) in (0..).zip(reconcile(backend, b, 0)) {
                let centred = if x > Q / 2 { x - Q } else { x };
                let inner = (-Q / 4..=Q / 4).contains(&(centred - i32::from(b)));
                assert_eq!(signal == 0, inner, "x = {x}, b = {b}");
            }
        }
    }
}

#[test]
fn even_differences_agree_up_to_a_quarter_of_q_less_two() {
    for backend in Backend::available() {
        for b in 0..2 {
            let own = reconcile(backend, b, 0);
            for difference in (2 - Q / 4..=Q / 4 - 2).step_by(2) {
                assert!(reconcile(backend, b, difference) == own, "{difference}");
            }
            assert!(reconcile(backend, b, Q / 4 + 2) != own);
        }
    }
}

#[test]
fn the_signal_says_nothing_about_the_key() {
    let all = [0, 1].map(|b| reconcile(Backend::detect(), b, 0)).concat();
    let count = |outcome| all.iter().filter(|&&seen| seen == outcome).count();
    assert_eq!(count((0, 0)), count((0, 1)));
    assert_eq!(count((1, 0)), count((1, 1)));
}
