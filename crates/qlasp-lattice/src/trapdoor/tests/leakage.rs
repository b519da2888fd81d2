//! Whether preimages show the basis.

use super::*;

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
