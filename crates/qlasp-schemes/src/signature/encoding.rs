//! Falcon's encodings: a header byte that names the degree, then bits from the most significant.
//!
//! A coefficient of a signature is its sign, the low seven bits of its magnitude, and the rest in
//! unary: a Golomb-Rice code. Everything here is public, and takes variable time.

use qlasp_lattice::Poly;

use super::{Degree, MAX_N, SALT_LEN};
use crate::Error;
use crate::error::expect_len;

const PUBLIC_KEY: u8 = 0x00;
const SIGNATURE: u8 = 0x30;
const MAX_MAGNITUDE: u32 = 2047;

const fn header<R: Degree>(kind: u8) -> u8 {
    kind + R::N.ilog2() as u8
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn take(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |high, _| {
            let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
            self.position += 1;
            Some(high << 1 | u32::from(bit))
        })
    }
}

struct Writer<'a> {
    bytes: &'a mut [u8],
    position: usize,
}

impl<'a> Writer<'a> {
    fn new(bytes: &'a mut [u8]) -> Self {
        bytes.fill(0);
        Self { bytes, position: 0 }
    }

    fn put(&mut self, value: u32, count: u32) -> Option<()> {
        for bit in (0..count).rev() {
            *self.bytes.get_mut(self.position / 8)? |=
                ((value >> bit & 1) as u8) << (7 - self.position % 8);
            self.position += 1;
        }
        Some(())
    }
}

pub(super) fn read_public_key<R: Degree>(bytes: &[u8]) -> Result<[u32; MAX_N], Error> {
    expect_len(bytes, R::PUBLIC_KEY_LEN)?;
    let bytes = bytes
        .strip_prefix(&[header::<R>(PUBLIC_KEY)])
        .ok_or(Error::Key)?;
    let (mut reader, mut h) = (Reader { bytes, position: 0 }, [0; MAX_N]);
    for x in &mut h[..R::N] {
        *x = reader.take(R::WIDTH).ok_or(Error::Length)?;
    }
    Ok(h)
}

pub(super) fn write_public_key<R: Degree>(h: &Poly<R>, out: &mut [u8]) -> Result<(), Error> {
    expect_len(out, R::PUBLIC_KEY_LEN)?;
    let mut writer = Writer::new(out);
    let written = writer.put(header::<R>(PUBLIC_KEY).into(), 8);
    written
        .and_then(|()| h.coefficients().try_for_each(|x| writer.put(x, R::WIDTH)))
        .ok_or(Error::Length)
}

/// Refuses a negative zero, padding that is not zero and any further byte.
pub(super) fn read_signature<R: Degree>(bytes: &[u8]) -> Option<(&[u8; SALT_LEN], [i16; MAX_N])> {
    let rest = bytes
        .strip_prefix(&[header::<R>(SIGNATURE)])
        .filter(|_| bytes.len() <= R::MAX_SIGNATURE_LEN)?;
    let (salt, bytes) = rest.split_first_chunk()?;
    let (mut reader, mut s2) = (Reader { bytes, position: 0 }, [0; MAX_N]);
    for x in &mut s2[..R::N] {
        let (negative, mut magnitude) = (reader.take(1)? == 1, reader.take(7)?);
        while reader.take(1)? == 0 {
            magnitude += 128;
        }
        if magnitude > MAX_MAGNITUDE || (negative && magnitude == 0) {
            return None;
        }
        *x = if negative {
            -(magnitude as i16)
        } else {
            magnitude as i16
        };
    }
    let padding = 8 * bytes.len() - reader.position;
    (padding < 8 && reader.take(padding as u32)? == 0).then_some((salt, s2))
}

/// Returns the length, or `None` if `s2` does not fit.
#[cfg(any(test, feature = "trapdoor"))]
pub(super) fn write_signature<R: Degree>(
    salt: &[u8; SALT_LEN],
    s2: &[i16],
    out: &mut [u8],
) -> Option<usize> {
    let mut writer = Writer::new(out);
    [header::<R>(SIGNATURE)]
        .iter()
        .chain(salt)
        .try_for_each(|&byte| writer.put(byte.into(), 8))?;
    for &x in s2 {
        let magnitude =
            Some(u32::from(x.unsigned_abs())).filter(|&magnitude| magnitude <= MAX_MAGNITUDE)?;
        writer.put((x < 0).into(), 1)?;
        writer.put(magnitude, 7)?;
        writer.put(1, magnitude / 128 + 1)?;
    }
    Some(writer.position.div_ceil(8))
}

#[cfg(test)]
mod tests {
    use qlasp_lattice::Q12289N512 as R;

    use super::*;

    #[test]
    fn whatever_is_read_is_written_the_same() {
        let s2: [i16; 512] = core::array::from_fn(|i| [0, 1, -127, 128, -300, 0, 64][i % 7]);
        let mut good = [0; R::MAX_SIGNATURE_LEN];
        let len = write_signature::<R>(&[9; SALT_LEN], &s2, &mut good).unwrap();
        assert_eq!(read_signature::<R>(&good[..len]).unwrap().1[..512], s2);
        assert!(
            read_signature::<R>(&good[..len - 1]).is_none()
                && read_signature::<R>(&good[..len + 1]).is_none()
        );

        for bit in 0..8 * len {
            let (mut changed, mut again) = (good, [0; R::MAX_SIGNATURE_LEN]);
            changed[bit / 8] ^= 1 << (bit % 8);
            if let Some((salt, s2)) = read_signature::<R>(&changed[..len]) {
                assert_eq!(
                    (write_signature::<R>(salt, &s2[..512], &mut again), again),
                    (Some(len), changed)
                );
            }
        }
    }
}
