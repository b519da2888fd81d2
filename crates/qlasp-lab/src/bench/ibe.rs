//! The identity-based scheme, and its peers.

use std::hint::black_box;

use anyhow::{Result, ensure};
use aws_lc_rs::agreement::{self, PrivateKey, UnparsedPublicKey, X25519};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::kem::{DecapsulationKey, EncapsulationKey, ML_KEM_768};
use getrandom::SysRng;
use qlasp_lattice::Backend;
use qlasp_schemes::ibe::{Compact, IdentityKey, MasterKey, kem};

use super::method::{Work, repeat};

const NAME: &[u8] = b"sensor-17.example.org";

/// The sender starts from the bare name each time.
pub(super) fn id_kem(backend: Backend) -> Result<Work> {
    let master = MasterKey::generate_vartime(backend, &mut SysRng)?;
    let key = IdentityKey::new(master.public().identity(0, NAME), &master.extract(0, NAME)?)?;
    let mut ciphertext = [0; kem::ciphertext_len::<Compact>()];
    Ok(repeat(move || {
        let sent = kem::encapsulate::<Compact>(
            &master.public().identity(0, black_box(NAME)),
            &mut SysRng,
            &mut ciphertext,
        )?;
        ensure!(kem::decapsulate::<Compact>(&key, &ciphertext)? == sent);
        Ok(())
    }))
}

pub(super) fn ml_kem_768() -> Result<Work> {
    let key = DecapsulationKey::generate(&ML_KEM_768)?;
    let public_key =
        EncapsulationKey::new(&ML_KEM_768, key.encapsulation_key()?.key_bytes()?.as_ref())?;
    Ok(repeat(move || {
        let (ciphertext, sent) = public_key.encapsulate()?;
        ensure!(key.decapsulate(ciphertext)?.as_ref() == sent.as_ref());
        Ok(())
    }))
}

pub(super) fn extract(backend: Backend) -> Result<Work> {
    let (master, mut period) = (MasterKey::generate_vartime(backend, &mut SysRng)?, 0);
    Ok(repeat(move || {
        period += 1;
        black_box(master.extract(period, NAME)?);
        Ok(())
    }))
}

pub(super) fn setup(backend: Backend) -> Result<Work> {
    Ok(repeat(move || {
        black_box(MasterKey::generate_vartime(backend, &mut SysRng)?);
        Ok(())
    }))
}

/// One agreement.
pub(super) fn x25519() -> Result<Work> {
    let (key, peer) = (
        PrivateKey::generate(&X25519)?,
        PrivateKey::generate(&X25519)?.compute_public_key()?,
    );
    Ok(repeat(move || {
        agreement::agree(
            &key,
            UnparsedPublicKey::new(&X25519, &peer),
            Unspecified,
            |secret| Ok(black_box(secret[0])),
        )?;
        Ok(())
    }))
}
