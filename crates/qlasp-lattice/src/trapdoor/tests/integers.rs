//! The integer sampler.

use super::*;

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
    assert!(accepts(0, 44.0, 1.0) && !accepts(0, 45.0, 1.0));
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
