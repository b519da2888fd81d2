use std::sync::LazyLock;
use std::vec::Vec;
use std::{println, vec};

use f256::f256;
use rand_core::Rng;

use super::basis::is_good;
use super::fft::{Complex, Real, Values, angle, fft, inverse_fft, values};
use super::integer::{Coins, MAX_SIGMA, TAIL, accepts};
use super::sampler::Expanded;
use super::*;
use crate::testing::{fits, seeded};
use crate::{Backend, Poly, Q12289N512, Q12289N1024, Q8380417N1024, Ring, Width};

type Wide = Q8380417N1024;

static BASIS: LazyLock<Basis<Wide>> =
    LazyLock::new(|| Basis::generate_vartime(Backend::detect(), &mut seeded(10)));

fn width<R: Ring>() -> Width {
    let sigma = 1.2979 * QUALITY * f64::from(R::Q).sqrt();
    Width {
        sigma,
        max_squared_norm: (1.21 * sigma * sigma * 2.0 * R::N as f64) as u64,
    }
}

impl Real for f256 {
    fn root(k: usize) -> Complex<f256> {
        static ROOTS: LazyLock<Vec<Complex<f256>>> = LazyLock::new(|| {
            let turn = |k: usize| ::f256::consts::PI * f256::from(angle(k.max(1)) as f64 / 1024.0);
            (0..512)
                .map(|k| Complex(turn(k).cos(), turn(k).sin()))
                .collect()
        });
        ROOTS[k]
    }

    fn sqrt(self) -> f256 {
        f256::sqrt(self)
    }
}

fn narrow(x: f256) -> f64 {
    std::format!("{x:e}").parse().unwrap()
}

/// `a·b` over the integers, mod `x^n + 1`.
fn product(a: &[i16], b: &[i16]) -> Vec<i64> {
    let (n, mut product) = (a.len(), vec![0; a.len()]);
    for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
        product[(i + j) % n] += i64::from(a[i]) * i64::from(b[j]) * if i + j < n { 1 } else { -1 };
    }
    product
}

#[test]
fn the_transform_multiplies_in_the_ring() {
    for n in [2, 4, 64, 1024] {
        let mut rng = seeded(11);
        let [a, b] = [(); 2].map(|()| (0..n).map(|_| rng.next_u32() as i16).collect::<Vec<_>>());
        let [x, y] = [&a, &b].map(|a| fft::<f64>(n, |i| a[i].into()));
        let rounded: Vec<_> = inverse_fft(values(n / 2, |j| x[j] * y[j]))
            .iter()
            .map(|x| x.round() as i64)
            .collect();
        assert_eq!(rounded, product(&a, &b));
    }
}

#[test]
fn the_roots_are_right_to_the_last_bit() {
    for k in 1..512 {
        let (ours, exact) = (f64::root(k), f256::root(k));
        let error = (Complex(ours.0.into(), ours.1.into()) - exact).norm_squared();
        assert!(narrow(error).sqrt() < 2f64.powi(-53), "{k}");
    }
}

#[test]
fn generated_bases_meet_the_equation_and_give_preimages() {
    fn check<R: Ring>() {
        let (backend, rng) = (Backend::detect(), &mut seeded(12));
        for _ in 0..3 {
            let basis = Basis::<R>::generate_vartime(backend, rng);
            let [f, g, big_f, big_g] = basis.coefficients();
            let determinant = product(f, big_g)
                .into_iter()
                .zip(product(g, big_f))
                .map(|(a, b)| a - b);
            assert!(determinant.eq((0..R::N).map(|i| if i == 0 { R::Q.into() } else { 0 })));

            let target = Poly::uniform(backend, rng);
            let preimage = Sampler::new(backend, &basis, width::<R>())
                .preimage(&target, rng)
                .unwrap();
            assert!(width::<R>().admits(basis.public_key(), &target, &preimage.s2));
            assert!(!width::<R>().admits(basis.public_key(), &target, &preimage.s1));
        }
    }
    check::<Q12289N512>();
    check::<Q12289N1024>();
    check::<Wide>();
}

#[test]
fn a_changed_basis_is_refused() {
    let load = |parts: &[Vec<i16>; 4]| {
        Basis::<Wide>::from_coefficients(Backend::detect(), parts.each_ref().map(|part| &part[..]))
    };
    let good = BASIS.coefficients().map(<[i16]>::to_vec);
    assert!(load(&good).is_some());
    for part in 0..4 {
        let mut changed = good.clone();
        changed[part][100] += 2;
        assert!(load(&changed).is_none());
    }
}

#[test]
fn a_basis_must_be_short_in_both_halves_and_of_odd_norm() {
    let good = |f: i16| {
        let constant = |value| {
            (0..1024)
                .map(|i| if i == 0 { value } else { 0 })
                .collect::<Vec<_>>()
        };
        is_good::<Wide>(&constant(f), &constant(0))
    };
    // √q is 2894.9, so the bounds are 2474.3 and 3387.03.
    assert_eq!(
        [2473, 2475, 2894, 3387, 3389].map(good),
        [false, true, false, true, false]
    );
}

#[test]
fn a_preimage_that_is_too_long_is_never_released() {
    let (backend, rng) = (Backend::detect(), &mut seeded(13));
    let strict = Width {
        max_squared_norm: width::<Wide>().max_squared_norm / 2,
        ..width::<Wide>()
    };
    assert!(
        Sampler::new(backend, &BASIS, strict)
            .preimage(&Poly::uniform(backend, rng), rng)
            .is_none()
    );
}

#[test]
fn the_proposals_table_is_exact() {
    let sigma: f256 = "1.8205".parse().unwrap();
    assert_eq!(narrow(sigma), MAX_SIGMA);
    let weight = |y: u32| (-f256::from(y * y - y) / (f256::TWO * sigma * sigma)).exp();
    let beyond = |k: u32| {
        (k + 1..40)
            .map(weight)
            .fold(f256::ZERO, |sum, weight| sum + weight)
    };
    for k in 0..=TAIL.len() {
        let exact = beyond(k as u32) / (beyond(0) + f256::from(0.5)) * f256::from(1u128 << 80);
        assert_eq!(
            exact.floor(),
            f256::from(TAIL.get(k).copied().unwrap_or(0)),
            "{k}"
        );
    }
}

#[test]
fn acceptance_has_its_probability_to_45_bits() {
    for step in 0..400 {
        let x = f64::from(step) / 10.0;
        let halvings = (x / 2f64.ln()) as i32;
        let share = 0.75 * (-x).exp() * 2f64.powi(halvings);
        let coins =
            |error: f64| ((share * (1.0 + error) * 2f64.powi(64)) as u128) << 64 | 1 << halvings;
        let margin = 2f64.powi(-45);
        assert!(
            accepts(coins(-margin), x, 0.75) && !accepts(coins(margin), x, 0.75),
            "{x}"
        );
        assert!(
            halvings == 0 || !accepts(coins(-margin) | 1 << (halvings - 1), x, 0.75),
            "{x}"
        );
    }
}

#[test]
fn integers_have_their_centre_and_width_and_take_equally_many_trials() {
    const DRAWS: usize = 1 << 20;
    let weights = |centre: f64, sigma: f64| {
        (-32..32)
            .map(|z| (-(f64::from(z) - centre).powi(2) / (2.0 * sigma * sigma)).exp())
            .collect::<Vec<_>>()
    };
    let mut words_used = Vec::new();
    for (centre, sigma) in [
        (0.0, 1.28),
        (-0.5, 1.28),
        (3.5, MAX_SIGMA),
        (-7.3, 1.5),
        (0.49, 1.7),
    ] {
        let (mut rng, mut counts) = (seeded(14), [0; 64]);
        let mut coins = Coins::new(&mut rng);
        (0..DRAWS)
            .for_each(|_| counts[(coins.gaussian(centre, 1.0 / sigma, 1.28) + 32.0) as usize] += 1);
        assert!(fits(&counts, &weights(centre, sigma)));
        assert!(
            !fits(&counts, &weights(centre, sigma * 1.01))
                && !fits(&counts, &weights(centre + 0.02, sigma))
        );
        drop(coins);
        words_used.push(rng.get_word_pos() as f64);
    }
    assert!(
        words_used
            .iter()
            .all(|used| (used / words_used[0] - 1.0).abs() < 0.004),
        "{words_used:?}"
    );

    let (mut rng, mut counts) = (seeded(15), [0; 64]);
    let mut coins = Coins::new(&mut rng);
    (0..DRAWS).for_each(|_| counts[(coins.wide_gaussian_vartime(2.87) + 32) as usize] += 1);
    assert!(fits(&counts, &weights(0.0, 2.87)) && !fits(&counts, &weights(0.0, 2.9)));
}

#[test]
fn a_rounding_error_at_an_integer_centre_changes_nothing() {
    let draw = |centre| {
        let mut rng = seeded(16);
        let mut coins = Coins::new(&mut rng);
        (0..1000)
            .map(|_| coins.gaussian(centre, 1.0 / 1.5, 1.28))
            .collect::<Vec<_>>()
    };
    assert_eq!(draw(5.0 - 1e-12), draw(5.0 + 1e-12));
}

/// The variance of samples along each of the 2n Gram-Schmidt directions, over σ², and σ over
/// that direction's length.
///
/// The directions come from plain Gram-Schmidt on the 2n × 2n matrix, and not from the tree.
fn variances(count: usize, mut sample: impl FnMut(&Poly<Wide>) -> Vec<f64>) -> Vec<(f64, f64)> {
    const N: usize = 1024;
    static DIRECTIONS: LazyLock<Vec<(Vec<f64>, f64)>> = LazyLock::new(|| {
        let [f, g, big_f, big_g] = BASIS.coefficients();
        let mut directions: Vec<(Vec<f64>, f64)> = Vec::new();
        for i in 0..2 * N {
            let power = (i % N).reverse_bits() >> (usize::BITS - 10);
            let shifted = |a: &'static [i16], sign: f64| {
                (0..N).map(move |j| {
                    f64::from(a[(j + N - power) % N]) * if j < power { -sign } else { sign }
                })
            };
            let (left, right) = if i < N { (g, f) } else { (big_g, big_f) };
            let mut row: Vec<f64> = shifted(left, 1.0).chain(shifted(right, -1.0)).collect();
            for (unit, _) in &directions {
                let along = dot(&row, unit);
                row.iter_mut()
                    .zip(unit)
                    .for_each(|(x, unit)| *x -= along * unit);
            }
            let length = dot(&row, &row).sqrt();
            directions.push((row.iter().map(|x| x / length).collect(), length));
        }
        directions
    });
    let (mut rng, mut sums, sigma) = (seeded(17), vec![0.0; 2 * N], width::<Wide>().sigma);
    // Small batches stay in the cache while every direction passes over them.
    for _ in 0..count / 16 {
        let batch: Vec<_> = (0..16)
            .map(|_| sample(&Poly::uniform(Backend::detect(), &mut rng)))
            .collect();
        for (sum, (unit, _)) in sums.iter_mut().zip(&*DIRECTIONS) {
            *sum += batch.iter().map(|s| dot(s, unit).powi(2)).sum::<f64>();
        }
    }
    sums.iter()
        .zip(&*DIRECTIONS)
        .map(|(sum, (_, length))| (sum / count as f64 / (sigma * sigma), sigma / length))
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums = core::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    sums.iter().sum()
}

/// Whether the variances are 1 within their noise: each, overall, and against the basis's lengths.
fn shows_no_basis(variances: &[(f64, f64)], count: usize) -> bool {
    let len = variances.len() as f64;
    let scores = || {
        variances
            .iter()
            .map(|(variance, _)| (variance - 1.0) / (2.0 / count as f64).sqrt())
    };
    let mean_width = variances.iter().map(|(_, width)| width).sum::<f64>() / len;
    let spreads = || variances.iter().map(|(_, width)| width - mean_width);
    let correlation = scores().zip(spreads()).map(|(z, x)| z * x).sum::<f64>()
        / spreads().map(|x| x * x).sum::<f64>().sqrt();
    let mean = scores().sum::<f64>() / len.sqrt();
    let scatter = (scores().map(|z| z * z).sum::<f64>() - len) / (2.0 * len).sqrt();
    println!(
        "in standard deviations: mean {mean:.1}, scatter {scatter:.1}, correlation {correlation:.1}"
    );
    scores().all(|z| z.abs() < 5.5) && [mean, scatter, correlation].iter().all(|z| z.abs() < 4.0)
}

#[test]
fn ten_thousand_preimages_show_no_trace_of_the_basis() {
    let (sampler, mut rng) = (
        Sampler::new(Backend::detect(), &BASIS, width::<Wide>()),
        seeded(18),
    );
    let variances = variances(10_000, |target| {
        let Preimage { s1, s2 } = sampler.preimage(target, &mut rng).unwrap();
        assert!(width::<Wide>().admits(BASIS.public_key(), target, &s2));
        s1.coefficients()
            .iter()
            .chain(s2.coefficients())
            .map(|&x| x.into())
            .collect()
    });
    assert!(shows_no_basis(&variances, 10_000));
    assert!(
        variances
            .iter()
            .all(|(_, width)| (1.297..=MAX_SIGMA).contains(width))
    );
}

#[test]
fn a_sampler_whose_widths_follow_the_basis_by_a_twentieth_is_caught() {
    let (expanded, mut rng) = (
        Expanded::<f64>::new(&BASIS, width::<Wide>().sigma),
        seeded(19),
    );
    let mut coins = Coins::new(&mut rng);
    let mut flattened =
        |centre, over_sigma: f64| coins.gaussian(centre, 0.95 * over_sigma + 0.05 / 1.52, 1.29);
    let variances = variances(2_000, |target| {
        expanded
            .sample(target, &mut flattened)
            .map(|s| inverse_fft(s).to_vec())
            .concat()
    });
    assert!(!shows_no_basis(&variances, 2_000));
}

/// `docs/trapdoor.md` derives the bound.
#[test]
fn f64_is_precise_enough_for_2_to_the_40_preimages() {
    let (rng, Width { sigma, .. }) = (&mut seeded(20), width::<Wide>());
    let mut worst: f64 = 0.0;
    for _ in 0..3 {
        let basis = Basis::<Wide>::generate_vartime(Backend::detect(), rng);
        let (ours, exact) = (
            Expanded::<f64>::new(&basis, sigma),
            Expanded::<f256>::new(&basis, sigma),
        );
        for _ in 0..4 {
            let (target, mut steps) = (Poly::<Wide>::uniform(Backend::detect(), rng), Vec::new());
            let mut coins = Coins::new(rng);
            ours.sample(&target, &mut |centre, over_sigma| {
                steps.push((centre, over_sigma, coins.gaussian(centre, over_sigma, 1.29)));
                steps[steps.len() - 1].2
            });
            let (mut steps, mut centre_errors, mut width_error) = (steps.into_iter(), 0.0, 0f64);
            let _: [Values<f256>; 2] =
                exact.sample(&target, &mut |exact_centre, exact_over_sigma| {
                    let (centre, over_sigma, z) = steps.next().unwrap();
                    centre_errors +=
                        (narrow(exact_centre - f256::from(centre)) * over_sigma).powi(2);
                    width_error = width_error.max(
                        (narrow(exact_over_sigma - f256::from(over_sigma)) / over_sigma).abs(),
                    );
                    z.into()
                });
            let longest_squared: f64 = 1.21 * 2048.0;
            let delta = (longest_squared * centre_errors).sqrt()
                + (longest_squared + 2048.0) * width_error
                + 2048.0 * 2f64.powi(-44);
            worst = worst.max(delta);
        }
    }
    println!("δ is at most 2^{:.1}", worst.log2());
    assert!(worst.log2() < -24.5);
}
