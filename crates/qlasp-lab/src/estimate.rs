//! Strength and failure probability, from the parameters that the code uses.

use std::f64::consts::{E, LN_2, PI};
use std::io::{self, Write};

use anyhow::Result;
use qlasp_lattice::{GAUSSIAN_BOUND, GAUSSIAN_VARIANCE, Ring};
use qlasp_schemes::pake::{Compact, Distribution, Paper, Params};
use serde::Serialize;

#[derive(Serialize)]
struct Estimate {
    instance: String,
    classical: u16,
    quantum: u16,
    /// An upper bound. `None` where an exchange cannot fail, and for the yardstick.
    log2_failure: Option<f64>,
}

pub(crate) fn run(json: bool) -> Result<()> {
    let (estimates, mut out) = (
        [yardstick(), pake::<Compact>(), pake::<Paper>()],
        io::stdout(),
    );
    if json {
        return Ok(writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&estimates)?
        )?);
    }
    writeln!(
        out,
        "{:<14} {:>9} {:>7}  failure",
        "instance", "classical", "quantum"
    )?;
    for Estimate {
        instance,
        classical,
        quantum,
        log2_failure,
    } in estimates
    {
        let failure = log2_failure.map_or("-".into(), |bits| format!("below 2^{}", bits.ceil()));
        writeln!(out, "{instance:<14} {classical:>9} {quantum:>7}  {failure}")?;
    }
    Ok(writeln!(out, "\nCore-SVP bits of the primal attack.")?)
}

fn yardstick() -> Estimate {
    primal("ml-kem-512".into(), 512, 3329, 1.5)
}

fn pake<P: Params>() -> Estimate {
    let noise = probabilities(P::NOISE);
    let variance = noise.iter().map(|(x, p)| x * x * p).sum();
    // The factor 2 on the error is a unit mod q, and changes nothing.
    let strength = primal(
        format!("pake-{}", P::NAME),
        P::Ring::N,
        P::Ring::Q,
        variance,
    );
    Estimate {
        log2_failure: log2_disagreement(&noise, P::Ring::N as f64, P::Ring::Q.into()),
        ..strength
    }
}

/// Each value with its probability.
fn probabilities(distribution: Distribution) -> Vec<(f64, f64)> {
    let (bound, weight): (i32, fn(i32) -> f64) = match distribution {
        Distribution::Binomial4 => (4, |x| {
            (0..=u8::MAX)
                .filter(|bits| bits.count_ones() as i32 == x + 4)
                .count() as f64
        }),
        Distribution::Gaussian => (GAUSSIAN_BOUND as i32, |x| {
            (-f64::from(x * x) / (2.0 * GAUSSIAN_VARIANCE)).exp()
        }),
    };
    let total: f64 = (-bound..=bound).map(weight).sum();
    (-bound..=bound)
        .map(|x| (x.into(), weight(x) / total))
        .collect()
}

/// The method of Alkim, Ducas, Pöppelmann and Schwabe (2016). BKZ with block size b finds the
/// secret in a lattice of dimension d = n + m + 1 once `σ√b ≤ δ^(2b − d − 1) · q^(m/d)`, for the
/// best number m of samples. The cost is that of one sieve in dimension b.
fn primal(instance: String, n: usize, q: u32, variance: f64) -> Estimate {
    let succeeds = |&b: &f64| {
        let ln_delta = ((PI * b).ln() / b + (b / (2.0 * PI * E)).ln()) / (2.0 * (b - 1.0));
        (1..=2 * n).any(|m| {
            let d = (n + m + 1) as f64;
            (variance * b).ln() / 2.0
                <= (2.0 * b - d - 1.0) * ln_delta + m as f64 / d * f64::from(q).ln()
        })
    };
    let block = (50..3 * n)
        .map(|b| b as f64)
        .find(succeeds)
        .unwrap_or(f64::NAN);
    let bits = |base: f64| (block * base.log2() / 2.0) as u16;
    Estimate {
        instance,
        classical: bits(3.0 / 2.0),
        quantum: bits(13.0 / 9.0),
        log2_failure: None,
    }
}

/// Chernoff's bound on any of n key bits differing. The two sides' values differ by twice
/// `e_j·s_i − e_i·s_j + g_i − g_j`, which is 2n products and two samples, and must stay within `q/4 − 2`.
fn log2_disagreement(noise: &[(f64, f64)], n: f64, q: f64) -> Option<f64> {
    let tolerance = (q / 4.0 - 2.0) / 2.0;
    let largest = noise.iter().map(|&(x, _)| x).fold(0.0, f64::max);
    if 2.0 * n * largest * largest + 2.0 * largest <= tolerance {
        return None;
    }
    let moment = |t: f64| noise.iter().map(|(x, p)| p * (t * x).exp()).sum::<f64>();
    let ln_tail = |t: f64| {
        let of_product: f64 = noise.iter().map(|(y, p)| p * moment(t * y)).sum();
        2.0 * n * of_product.ln() + 2.0 * moment(t).ln() - t * tolerance
    };
    let best = (1..1000)
        .map(|step| ln_tail(f64::from(step) / 1000.0))
        .fold(0.0, f64::min);
    Some((best + (2.0 * n).ln()) / LN_2)
}

#[cfg(test)]
mod tests {
    use qlasp::Suite;

    use super::*;

    #[test]
    fn the_yardstick_has_its_published_strength() {
        assert!((117..=121).contains(&yardstick().classical));
    }

    #[test]
    fn each_suite_states_its_estimate_or_one_bit_less() {
        let estimates = [
            (Suite::Password, pake::<Compact>()),
            (Suite::PasswordPaper, pake::<Paper>()),
        ];
        assert_eq!(estimates.len(), Suite::ALL.len());
        for (suite, estimate) in estimates {
            let stated = suite.strength();
            assert!((stated.classical..=stated.classical + 1).contains(&estimate.classical));
            assert!((stated.quantum..=stated.quantum + 1).contains(&estimate.quantum));
        }
    }

    #[test]
    fn exchanges_fail_rarely_or_never_and_a_smaller_modulus_would_show() {
        assert!(pake::<Compact>().log2_failure.unwrap() < -180.0);
        assert_eq!(pake::<Paper>().log2_failure, None);
        assert!(
            log2_disagreement(&probabilities(Distribution::Binomial4), 1024.0, 3329.0).unwrap()
                > -10.0
        );
    }
}
