use std::hash::{BuildHasherDefault, DefaultHasher};
use std::net::{IpAddr, Ipv4Addr};

use super::*;

struct Bench {
    ledger: Ledger<u32, BuildHasherDefault<DefaultHasher>>,
    now: Instant,
}

/// Users whose names begin with `u` exist.
fn visitor(user: &str, source: u32) -> Claimant {
    let password = user
        .starts_with('u')
        .then(|| Fingerprint(user.bytes().map(u64::from).sum()));
    Claimant::Client {
        account: Account {
            realm: "realm".parse().unwrap(),
            user: user.parse().unwrap(),
            password,
        },
        source: IpAddr::from(Ipv4Addr::from_bits(source)).into(),
        allowance: None,
    }
}

impl Bench {
    fn new() -> Self {
        Self {
            ledger: Ledger::new(BuildHasherDefault::default()),
            now: Instant::now(),
        }
    }

    fn hold(&mut self, claimant: &Claimant) -> Option<Held> {
        match self.ledger.admit(claimant, self.now) {
            Admission::Decided(decision) => decision.ok(),
            Admission::Busy(_) => panic!("busy"),
        }
    }

    fn queue(&mut self, claimant: Claimant, number: u32) {
        let Admission::Busy(budget) = self.ledger.admit(&claimant, self.now) else {
            panic!("not busy")
        };
        self.ledger.enqueue(&budget, claimant, number, self.now);
    }

    fn attempt(&mut self, claimant: &Claimant, outcome: Outcome) -> bool {
        self.hold(claimant)
            .map(|held| self.ledger.settle(&held, outcome, self.now))
            .is_some()
    }

    /// How many of 1,000 wrong guesses are tested.
    fn guesses(&mut self, claimant: impl Fn(u32) -> Claimant) -> usize {
        (0..1000)
            .filter(|&i| self.attempt(&claimant(i), Outcome::Wrong))
            .count()
    }
}

#[test]
fn known_and_unknown_users_have_the_same_limits() {
    for user in ["u", "x"] {
        assert_eq!(Bench::new().guesses(|_| visitor(user, 1)), 10);
        assert_eq!(Bench::new().guesses(|i| visitor(user, i)), 100);
        assert_eq!(
            Bench::new().guesses(|i| visitor(&format!("{user}{i}"), 1)),
            100
        );
    }
    assert_eq!(
        Bench::new().guesses(|_| Claimant::Server(Fingerprint(1))),
        10
    );
}

#[test]
fn only_wrong_guesses_are_spent_and_success_restores_no_others() {
    let (mut bench, user) = (Bench::new(), visitor("u", 1));
    for _ in 0..9 {
        assert!(bench.attempt(&user, Outcome::Wrong));
        assert!((0..50).all(
            |_| bench.attempt(&user, Outcome::Untested) && bench.attempt(&user, Outcome::Right)
        ));
    }
    assert_eq!(bench.guesses(|_| visitor("u", 1)), 1);
    bench.now += Duration::from_secs(60);
    assert_eq!(bench.guesses(|_| visitor("u", 1)), 1);
}

#[test]
fn strangers_cannot_lock_out_a_pair_that_has_authenticated() {
    let mut bench = Bench::new();
    assert!(bench.attempt(&visitor("u", 0), Outcome::Right));
    assert_eq!(bench.guesses(|i| visitor("u", 1 + i)), 100);
    assert_eq!(bench.guesses(|i| visitor(&format!("x{i}"), 0)), 100);
    assert!(!bench.attempt(&visitor("u", 5000), Outcome::Right));
    assert!(bench.attempt(&visitor("u", 0), Outcome::Right));
    assert_eq!(bench.guesses(|_| visitor("u", 0)), 10);
}

#[test]
fn a_new_password_ends_the_exemptions_of_the_old_one() {
    let mut bench = Bench::new();
    assert!((0..1000).all(|i| bench.attempt(&visitor("u", i), Outcome::Right)));
    let changed = |source| {
        let mut claimant = visitor("u", source);
        if let Claimant::Client { account, .. } = &mut claimant {
            account.password = Some(Fingerprint(0));
        }
        claimant
    };
    assert_eq!(bench.guesses(changed), 100);
}

#[test]
fn a_flood_of_unknown_names_evicts_nothing_and_fills_only_fixed_tables() {
    let mut bench = Bench::new();
    assert_eq!(bench.guesses(|_| visitor("u", 0)), 10);
    for i in 1..2 * SLOTS as u32 {
        bench.attempt(&visitor(&format!("x{i}"), i), Outcome::Wrong);
    }
    assert!(bench.ledger.counters.len() <= 3 * SLOTS as usize + 2);
    assert_eq!(bench.guesses(|_| visitor("u", 0)), 0);
}

#[test]
fn successes_leave_a_bounded_trace() {
    let mut bench = Bench::new();
    for i in 0..MAX_TRUSTED as u32 + 100 {
        bench.now += Duration::from_millis(1);
        assert!(bench.attempt(&visitor("u", i), Outcome::Right));
    }
    assert!(bench.ledger.counters.len() < 100);
    assert_eq!(
        bench
            .ledger
            .trusted
            .values()
            .map(HashMap::len)
            .sum::<usize>(),
        MAX_TRUSTED
    );
}

#[test]
fn handshakes_wait_in_order_for_the_last_guess() {
    let mut bench = Bench::new();
    assert!((0..9).all(|_| bench.attempt(&visitor("u", 1), Outcome::Wrong)));
    let mut held = bench.hold(&visitor("u", 1)).unwrap();
    (0..5).for_each(|number| bench.queue(visitor("u", 1), number));
    for expected in 0..3 {
        let mut decided = bench.ledger.settle(&held, Outcome::Right, bench.now);
        let (number, decision) = decided.pop().unwrap();
        assert_eq!((number, decided.len()), (expected, 0));
        held = decision.ok().unwrap();
    }
    let decided = bench.ledger.settle(&held, Outcome::Wrong, bench.now);
    assert!(matches!(decided[..], [(3, Err(_)), (4, Err(_))]));
}

#[test]
fn a_waiter_moves_on_to_the_next_busy_budget() {
    let mut bench = Bench::new();
    let held: Vec<_> = (0..100)
        .map(|i| bench.hold(&visitor("u", i / 10)).unwrap())
        .collect();
    bench.queue(visitor("u", 0), 1);
    bench.queue(visitor("u", 77), 2);
    let decided = bench.ledger.settle(&held[0], Outcome::Untested, bench.now);
    assert!(matches!(decided[..], [(1, Ok(_))]));

    bench.queue(visitor("u", 0), 3);
    assert!(
        bench
            .ledger
            .settle(&held[1], Outcome::Wrong, bench.now)
            .is_empty()
    );
    assert!(matches!(
        bench.ledger.settle(&held[99], Outcome::Right, bench.now)[..],
        [(2, Ok(_))]
    ));
    assert!(matches!(
        bench.ledger.settle(&held[2], Outcome::Right, bench.now)[..],
        [(3, Ok(_))]
    ));
}
