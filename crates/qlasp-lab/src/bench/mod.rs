//! The rows of the benchmark. Each is a ratio to a peer that is timed in the same run.

mod ibe;
mod lattice;
mod method;
mod tls;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use qlasp::Suite;
use qlasp_lattice::{Backend, Q12289N1024, Q8380417N1024, Q1073479681N1024};
use qlasp_schemes::newhope::Cpa;
use qlasp_schemes::pake::{Compact, Paper};
use serde::Serialize;

use self::lattice::{kem, ml_kem_1024, ntt, pak, ppk, spake2, tfhe_ntt};
use self::method::{Statistic, Work};
use self::tls::{Certified, Part};

type Setup = Box<dyn Fn() -> Result<Work>>;
type Peer = (&'static str, fn() -> Result<Work>);

struct Row {
    name: String,
    target: Option<f64>,
    backend: &'static str,
    statistic: Statistic,
    ours: Setup,
    peer: (&'static str, Setup),
}

#[derive(Serialize)]
struct Measured {
    name: String,
    ours_us: f64,
    peer: &'static str,
    peer_us: f64,
    ratio: f64,
    backend: &'static str,
    target: Option<f64>,
}

fn tls_rows() -> Vec<Row> {
    let row = |name: &str, target, backend, part, ours: Setup| Row {
        name: name.into(),
        statistic: Statistic::Minimum,
        target,
        backend,
        ours,
        peer: (
            "rustls X25519, mutual ECDSA P-256",
            Box::new(move || Certified::CLASSICAL.work(part)),
        ),
    };
    let ours = |name: &str, target, suite, part| {
        row(
            name,
            target,
            qlasp::backend(),
            part,
            Box::new(move || tls::password(suite, part)),
        )
    };
    let other = |name, tls: Certified| {
        row(
            name,
            None,
            "aws-lc-rs",
            Part::Both,
            Box::new(move || tls.work(Part::Both)),
        )
    };
    let mut rows = vec![
        ours("tls/password", Some(0.55), Suite::Password, Part::Both),
        ours("tls/password-paper", None, Suite::PasswordPaper, Part::Both),
        other("rustls/x25519mlkem768-ecdsa", Certified::HYBRID_ECDSA),
        Row {
            statistic: Statistic::Median,
            ..other("rustls/x25519mlkem768-mldsa44", Certified::HYBRID_ML_DSA)
        },
    ];
    for suite in [Suite::Password, Suite::PasswordPaper] {
        rows.push(ours(&format!("client/{suite}"), None, suite, Part::Client));
        rows.push(ours(&format!("server/{suite}"), None, suite, Part::Server));
    }
    rows
}

fn lattice_rows(backend: Backend, prefix: &'static str) -> impl Iterator<Item = Row> {
    const SPAKE2: Peer = ("spake2 Ed25519", spake2);
    const TFHE: &str = "tfhe-ntt prime32";
    let row = |name, target, ours: fn(Backend) -> Work, (peer, setup): Peer| Row {
        name: format!("{prefix}{name}"),
        target: prefix.is_empty().then_some(target),
        backend: backend.name(),
        statistic: Statistic::Minimum,
        ours: Box::new(move || Ok(ours(backend))),
        peer: (peer, Box::new(setup)),
    };
    [
        row(
            "ntt/q12289",
            0.5,
            ntt::<Q12289N1024>,
            (TFHE, tfhe_ntt::<Q12289N1024>),
        ),
        row(
            "ntt/q8380417",
            1.0,
            ntt::<Q8380417N1024>,
            (TFHE, tfhe_ntt::<Q8380417N1024>),
        ),
        row(
            "ntt/q1073479681",
            1.0,
            ntt::<Q1073479681N1024>,
            (TFHE, tfhe_ntt::<Q1073479681N1024>),
        ),
        row("pake/ppk", 0.1, ppk::<Compact>, SPAKE2),
        row("pake/ppk-paper", 0.55, ppk::<Paper>, SPAKE2),
        row("pake/pak-paper", 0.55, pak::<Paper>, SPAKE2),
        row(
            "kem/newhope1024",
            0.7,
            kem::<Cpa<Q12289N1024>>,
            ("aws-lc-rs ML-KEM-1024", ml_kem_1024),
        ),
    ]
    .into_iter()
}

fn ibe_rows(backend: Backend) -> [Row; 3] {
    const X25519: Peer = ("aws-lc-rs X25519", ibe::x25519);
    let row =
        |name: &str, target, statistic, ours: fn(Backend) -> Result<Work>, (peer, setup): Peer| {
            Row {
                name: name.into(),
                target: Some(target),
                backend: backend.name(),
                statistic,
                ours: Box::new(move || ours(backend)),
                peer: (peer, Box::new(setup)),
            }
        };
    [
        row(
            "ibe/kem",
            1.0,
            Statistic::Minimum,
            ibe::id_kem,
            ("aws-lc-rs ML-KEM-768", ibe::ml_kem_768),
        ),
        row(
            "ibe/extract",
            100.0,
            Statistic::Median,
            ibe::extract,
            X25519,
        ),
        row("ibe/setup", 36_000.0, Statistic::Median, ibe::setup, X25519),
    ]
}

pub(crate) fn run(prefix: &str, json: bool) -> Result<()> {
    let mut rows = tls_rows();
    rows.extend(lattice_rows(Backend::detect(), ""));
    rows.extend(ibe_rows(Backend::detect()));
    rows.extend(lattice_rows(Backend::PORTABLE, "portable/"));
    rows.retain(|row| row.name.starts_with(prefix));
    ensure!(!rows.is_empty(), "no row's name starts with {prefix:?}");
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; measure with --release");
    }

    let (mut out, mut results) = (io::stdout(), Vec::new());
    if !json {
        writeln!(
            out,
            "{:<30} {:>9} {:>9} {:>6} {:<12} {:<9} peer",
            "row", "ours µs", "peer µs", "ratio", "target", "back end"
        )?;
    }
    for Row {
        name,
        target,
        backend,
        ours,
        statistic,
        peer: (peer, theirs),
    } in rows
    {
        let [ours_us, peer_us] = method::compare([ours()?, theirs()?], statistic)?;
        let ratio = ours_us / peer_us;
        if !json {
            let verdict = |target| {
                format!(
                    "{target:.2} {}",
                    if ratio <= target { "met" } else { "MISSED" }
                )
            };
            let verdict = target.map(verdict).unwrap_or_default();
            writeln!(
                out,
                "{name:<30} {ours_us:>9.2} {peer_us:>9.2} {ratio:>6.3} {verdict:<12} {backend:<9} {peer}"
            )?;
        }
        results.push(Measured {
            name,
            ours_us,
            peer,
            peer_us,
            ratio,
            backend,
            target,
        });
    }
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(&results)?)?;
    }
    Ok(())
}
