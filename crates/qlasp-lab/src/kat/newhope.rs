//! NewHope's known answers, in the format of NIST's generator.

use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use nist_pqc_seeded_rng::{NistPqcAes256CtrRng, Rng};
use qlasp_lattice::{Backend, NttPoly, Q12289N512, Q12289N1024, Ring};
use qlasp_schemes::newhope::{Cca, CcaKey, Cpa, CpaKey, Degree};
use qlasp_schemes::{Kem, Secret};

/// Checks a file of the first few answers, and returns how many it has.
pub(super) fn check(file: &str) -> Result<usize> {
    let lines = |text| {
        str::lines(text)
            .map(str::trim)
            .filter(|line| !line.is_empty())
    };
    let variant = lines(file)
        .next()
        .unwrap_or_default()
        .trim_start_matches("# ");
    let count = lines(file).filter(|line| line.starts_with("count")).count();
    ensure!(count > 0, "it has no case");
    for backend in Backend::available() {
        let ours = generate(variant, count, backend)?;
        let (mut ours, mut case) = (ours.lines().filter(|line| !line.is_empty()), "");
        for line in lines(file) {
            case = if line.starts_with("count") {
                line
            } else {
                case
            };
            let field = line.split(' ').next().unwrap_or_default();
            ensure!(
                ours.next() == Some(line),
                "{case} on {backend:?}: `{field}` differs"
            );
        }
        ensure!(ours.next().is_none(), "its last case is cut short");
    }
    Ok(count)
}

fn generate(variant: &str, count: usize, backend: Backend) -> Result<String> {
    let answers = match variant {
        "NewHope512-CPAKEM" => answers(&Cpa::<Q12289N512>::new(backend), count, cpa_key),
        "NewHope512-CCAKEM" => answers(&Cca::<Q12289N512>::new(backend), count, cca_key),
        "NewHope1024-CPAKEM" => answers(&Cpa::<Q12289N1024>::new(backend), count, cpa_key),
        "NewHope1024-CCAKEM" => answers(&Cca::<Q12289N1024>::new(backend), count, cca_key),
        _ => bail!("unknown kind {variant:?}"),
    };
    Ok(format!("# {variant}\n\n{}", answers?))
}

fn answers<K: Kem<Shared = Secret>>(
    kem: &K,
    count: usize,
    encode: fn(&K::SecretKey, &[u8]) -> Vec<u8>,
) -> Result<String> {
    let (mut seeds, mut text) = (
        NistPqcAes256CtrRng::from(std::array::from_fn::<_, 48, _>(|i| i as u8)),
        String::new(),
    );
    for number in 0..count {
        let (mut seed, mut pk, mut ct) = (
            [0; 48],
            vec![0; K::PUBLIC_KEY_LEN],
            vec![0; K::CIPHERTEXT_LEN],
        );
        seeds.fill_bytes(&mut seed);
        let rng = &mut NistPqcAes256CtrRng::from(seed);
        let key = kem.generate(rng, &mut pk)?;
        let (sk, ss) = (encode(&key, &pk), kem.encapsulate(&pk, rng, &mut ct)?);
        ensure!(
            kem.decapsulate(key, &ct)? == ss,
            "count = {number}: the two sides' keys differ"
        );

        writeln!(text, "count = {number}")?;
        for (name, value) in [
            ("seed", &seed[..]),
            ("pk", &pk),
            ("sk", &sk),
            ("ct", &ct),
            ("ss", ss.expose()),
        ] {
            writeln!(text, "{name} = {}", hex::encode_upper(value))?;
        }
        writeln!(text)?;
    }
    Ok(text)
}

fn packed<R: Ring>(s: &NttPoly<R>) -> Vec<u8> {
    let mut bytes = vec![0; R::PACKED_LEN];
    s.pack(&mut bytes);
    bytes
}

fn cpa_key<R: Degree>(key: &CpaKey<R>, _: &[u8]) -> Vec<u8> {
    packed(key.danger_expose())
}

fn cca_key<R: Degree>(key: &CcaKey<R>, public_key: &[u8]) -> Vec<u8> {
    let (s, public_hash, rejection) = key.danger_expose();
    [
        &packed(s),
        public_key,
        public_hash.expose(),
        rejection.expose(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn a_hundred_answers_are_the_newhope_teams() {
        for (variant, digest) in [
            (
                "NewHope512-CPAKEM",
                "857f9ad02e25e7764604adc30501b31f0e516c292a166e54dbe80e81fd249d87",
            ),
            (
                "NewHope512-CCAKEM",
                "abcd4809dd7580c281a91b41345d7866944c49124b6381f52633d3b5a2203944",
            ),
            (
                "NewHope1024-CPAKEM",
                "03d289c0b6ea93aa415120a4d5b211950096bd066d3bc31602bc1d839a2e7932",
            ),
            (
                "NewHope1024-CCAKEM",
                "74bb5fa3bf0795dcc72cda56816b76a0abf2dca428a4fbf45a213fb14d577d16",
            ),
        ] {
            for backend in Backend::available() {
                assert_eq!(
                    hex::encode(Sha256::digest(generate(variant, 100, backend).unwrap())),
                    digest
                );
            }
        }
    }

    #[test]
    fn a_changed_or_cut_file_fails() {
        let good = generate("NewHope512-CPAKEM", 2, Backend::PORTABLE).unwrap();
        assert_eq!(check(&good.replace('\n', "\r\n")).unwrap(), 2);
        for (bad, cause) in [
            (good.replace("ss = ", "ss = 0"), "`ss` differs"),
            (good[..good.rfind("ss = ").unwrap()].to_owned(), "cut short"),
            (good.replace("512", "768"), "unknown kind"),
            ("# NewHope512-CPAKEM".to_owned(), "no case"),
        ] {
            assert!(
                check(&bad).unwrap_err().to_string().contains(cause),
                "{cause}"
            );
        }
    }
}
