//! The kinds `signal` and `ppk`.

use anyhow::{Result, bail};
use qlasp_lattice::{Backend, Q12289N1024, Q1073479681N1024, Ring};
use qlasp_schemes::hazmat::pake::Ephemeral;
use qlasp_schemes::hazmat::reconciliation::{cha, mod2};

use super::case::{Case, Outputs, bit_list};

macro_rules! in_the_given_ring {
    ($run:ident($case:ident, $backend:ident)) => {
        match $case.given("q")? {
            Q12289N1024::Q => $run::<Q12289N1024>($case, $backend),
            Q1073479681N1024::Q => $run::<Q1073479681N1024>($case, $backend),
            q => bail!("there is no ring with q = {q}"),
        }
    };
}

pub(super) fn signal(case: &Case, backend: Backend) -> Result<Outputs> {
    fn run<R: Ring>(case: &Case, backend: Backend) -> Result<Outputs> {
        let x = case.poly::<R>(backend, "x")?;
        let signal = cha(&x, &case.bits("shift", R::N)?);
        Ok(vec![
            ("signal", bit_list(signal.as_bytes())),
            ("key", bit_list(mod2(&x, &signal).as_bytes())),
        ])
    }
    in_the_given_ring!(run(case, backend))
}

pub(super) fn ppk(case: &Case, backend: Backend) -> Result<Outputs> {
    fn run<R: Ring>(case: &Case, backend: Backend) -> Result<Outputs> {
        let (small, poly) = (
            |name| case.small::<R>(backend, name),
            |name| case.poly::<R>(backend, name),
        );
        let (a, h1, h2) = (poly("a")?.ntt(), poly("mask_i")?, poly("mask_j")?);
        let (i, j) = (
            Ephemeral::new(&small("s_i")?),
            Ephemeral::new(&small("s_j")?),
        );

        let m = i.public(&a, &small("e_i")?, Some(&h1));
        let mu = j.public(&a, &small("e_j")?, Some(&h2));
        let (w, sigma_j) = j.answer(
            &mut m.clone(),
            &h1,
            &small("g_j")?,
            &case.bits("shift", R::N)?,
        );
        let sigma_i = i.finish(&mut mu.clone(), Some(&h2), &small("g_i")?, &w);
        Ok(vec![
            ("m", m.coefficients().collect()),
            ("mu", mu.coefficients().collect()),
            ("signal", bit_list(w.as_bytes())),
            ("key", bit_list(sigma_j.as_bytes())),
            ("key", bit_list(sigma_i.as_bytes())),
        ])
    }
    in_the_given_ring!(run(case, backend))
}
