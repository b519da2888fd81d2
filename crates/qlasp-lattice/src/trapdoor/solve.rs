//! The NTRU equation `fG − gF = q`, by Pornin and Prest's tower of field norms.
//!
//! All of this takes variable time, and the big integers are freed without being wiped.

use alloc::vec::Vec;

use num_bigint::BigInt;
use num_integer::{ExtendedGcd, Integer};
use num_traits::{One, ToPrimitive};

use super::fft::{Values, fft, inverse_fft, round, values};

type Big = Vec<BigInt>;

/// Short `F` and `G`, if the resultants of `f` and `g` are coprime. One of those may be even.
pub(super) fn solve_vartime(f: &[i16], g: &[i16], q: u32) -> Option<[Vec<i16>; 2]> {
    let [f, g] = [f, g].map(|small| small.iter().map(|&x| x.into()).collect());
    let [big_f, big_g] =
        solve(&[f, g], q)?.map(|big| big.iter().map(BigInt::to_i16).collect::<Option<_>>());
    Some([big_f?, big_g?])
}

fn solve(short: &[Big; 2], q: u32) -> Option<[Big; 2]> {
    let [f, g] = short;
    if let ([f], [g]) = (&f[..], &g[..]) {
        let ExtendedGcd { gcd, x, y } = f.extended_gcd(g);
        return gcd.is_one().then(|| [[-y * q].into(), [x * q].into()]);
    }
    // f(x)·f(−x) is a polynomial in x², and a solution for those lifts to one for f and g.
    let [f_mirror, g_mirror] = [f, g].map(mirror);
    let norm = |a, mirror| multiply(a, mirror).into_iter().step_by(2).collect();
    let [big_f, big_g] = solve(&[norm(f, &f_mirror), norm(g, &g_mirror)], q)?;
    let lift = |a: Big, by| multiply(&a.into_iter().flat_map(|x| [x, BigInt::ZERO]).collect(), by);
    reduce(short, [lift(big_f, &g_mirror), lift(big_g, &f_mirror)])
}

/// `a(−x)`
fn mirror(a: &Big) -> Big {
    a.iter()
        .enumerate()
        .map(|(i, x)| if i % 2 == 0 { x.clone() } else { -x })
        .collect()
}

/// Babai's rounding: subtracts `k·(f, g)`, for `k = (F·f* + G·g*) / (f·f* + g·g*)`. Floating point
/// finds k a few bits at a time, from the top.
fn reduce(short: &[Big; 2], mut long: [Big; 2]) -> Option<[Big; 2]> {
    const STEP: i32 = 30;
    let (short_scale, [f, g]) = approximate(short);
    let mut exact_steps = 0;
    for _ in 0..bits(&long) / 4 + 16 {
        let (long_scale, [big_f, big_g]) = approximate(&long);
        let k = inverse_fft(values(f.len(), |j| {
            (big_f[j] * f[j].conj() + big_g[j] * g[j].conj())
                .scale(1.0 / (f[j].norm_squared() + g[j].norm_squared()))
        }));
        let scale = long_scale - short_scale;
        let size = k.iter().map(|&x| libm::frexp(x).1).max()?;
        let shift = (scale + size - STEP).max(0);
        let k = k
            .iter()
            .map(|&x| (round(libm::scalbn(x, scale - shift)) as i64).into())
            .collect();
        for (long, short) in long.iter_mut().zip(short) {
            long.iter_mut()
                .zip(multiply(&k, short))
                .for_each(|(x, product)| *x -= product << shift);
        }
        // The second step at full resolution mends the rounding errors of the first.
        exact_steps += usize::from(shift == 0);
        if exact_steps == 2 {
            return Some(long);
        }
    }
    None
}

/// The values of both polynomials over `2^scale`, and that scale.
fn approximate(pair: &[Big; 2]) -> (i32, [Values<f64>; 2]) {
    let scale = bits(pair).saturating_sub(62);
    let transform = |a: &Big| fft(a.len(), |i| (&a[i] >> scale).to_f64().unwrap_or_default());
    (scale as i32, pair.each_ref().map(transform))
}

fn bits<'a>(polynomials: impl IntoIterator<Item = &'a Big>) -> u64 {
    polynomials
        .into_iter()
        .flatten()
        .map(BigInt::bits)
        .max()
        .unwrap_or_default()
}

/// The product mod `x^n + 1`, as one product of integers: x becomes a power of two that leaves
/// room for each coefficient.
fn multiply(a: &Big, b: &Big) -> Big {
    let n = a.len();
    let width = (bits([a]) + bits([b])) as usize + n.ilog2() as usize + 2;
    let (low, high) = signed_split(join(a, width) * join(b, width), n * width);
    let mut product = Vec::with_capacity(n);
    separate(low - high, n, width, &mut product);
    product
}

fn join(digits: &[BigInt], width: usize) -> BigInt {
    if let [digit] = digits {
        return digit.clone();
    }
    let (low, high) = digits.split_at(digits.len() / 2);
    join(low, width) + (join(high, width) << (low.len() * width))
}

fn separate(number: BigInt, count: usize, width: usize, digits: &mut Big) {
    if count == 1 {
        return digits.push(number);
    }
    let (low, high) = signed_split(number, count / 2 * width);
    separate(low, count / 2, width, digits);
    separate(high, count / 2, width, digits);
}

/// `number = low + high·2^bits`, with `low` centred.
fn signed_split(number: BigInt, bits: usize) -> (BigInt, BigInt) {
    let high: BigInt = ((&number >> (bits - 1)) + 1) >> 1;
    (number - (&high << bits), high)
}
