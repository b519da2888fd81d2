//! One budget of guesses, and how it refills.
//!
//! A spent guess comes back after a minute. Each failure is also a strike, and one strike is
//! forgiven an hour. Each strike beyond the budget's size doubles the wait, up to an hour. So
//! pausing until the budget is full gains nothing: in t hours at most `2·size + 6 + t` guesses fail.

use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(60 * 60);

pub(super) struct Bucket {
    size: u32,
    spent: Draining,
    strikes: Draining,
}

/// A count that falls by one every `interval`.
struct Draining {
    count: u32,
    since: Instant,
    interval: Option<Duration>,
}

impl Draining {
    fn advance(&mut self, now: Instant) {
        let Some(interval) = self.interval else {
            return;
        };
        let steps = now.saturating_duration_since(self.since).as_secs() / interval.as_secs();
        match u32::try_from(steps) {
            Ok(steps) if steps < self.count => {
                self.count -= steps;
                self.since += interval * steps;
            }
            _ => (self.count, self.since) = (0, now),
        }
    }
}

impl Bucket {
    pub(super) fn new(size: u32, refills: bool, now: Instant) -> Self {
        let draining = |interval| Draining {
            count: 0,
            since: now,
            interval: refills.then_some(interval),
        };
        Self {
            size,
            spent: draining(MINUTE),
            strikes: draining(HOUR),
        }
    }

    pub(super) fn left(&mut self, now: Instant) -> u32 {
        self.spent.advance(now);
        self.strikes.advance(now);
        self.size - self.spent.count
    }

    pub(super) fn spend(&mut self, now: Instant) {
        self.spent.count += self.left(now).min(1);
        self.strikes.count += 1;
        let doublings = self.strikes.count.saturating_sub(self.size).min(6);
        if let Some(interval) = &mut self.spent.interval {
            *interval = HOUR.min(MINUTE * (1 << doublings));
        }
    }

    /// How long until the next guess comes back, if one ever does.
    pub(super) fn next_refill(&self, now: Instant) -> Option<Duration> {
        Some((self.spent.since + self.spent.interval?).saturating_duration_since(now))
    }

    /// Whether a new bucket would behave the same.
    pub(super) fn is_fresh(&mut self, now: Instant) -> bool {
        self.left(now) == self.size && self.strikes.count == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_from_a_minute_to_an_hour_and_recovers_after_a_quiet_day() {
        let mut now = Instant::now();
        let mut bucket = Bucket::new(10, true, now);
        for _ in 0..2 {
            (0..10).for_each(|_| bucket.spend(now));
            for minutes in [1, 2, 4, 8, 16, 32, 32, 60, 60] {
                let wait = MINUTE * minutes;
                assert_eq!(bucket.next_refill(now), Some(wait));
                assert_eq!(bucket.left(now + wait - Duration::from_secs(1)), 0);
                now += wait;
                assert_eq!(bucket.left(now), 1);
                bucket.spend(now);
            }
            now += 24 * HOUR;
            assert!(bucket.is_fresh(now));
        }
    }

    #[test]
    fn no_rhythm_of_guessing_beats_one_an_hour_for_long() {
        for (burst, pause) in [(1, 1), (9, 10), (10, 10), (10, 61), (5, 300), (10, 600)] {
            let start = Instant::now();
            let (mut bucket, mut guesses) = (Bucket::new(10, true, start), 0);
            for minute in (0..1000 * 60).step_by(pause) {
                let now = start + MINUTE * minute;
                for _ in 0..bucket.left(now).min(burst) {
                    bucket.spend(now);
                    guesses += 1;
                }
            }
            assert!(
                (900..=1026).contains(&guesses),
                "{burst} every {pause} minutes: {guesses}"
            );
        }
    }
}
