//! The parameter sets. A new ring is one use of [`ring!`].

use core::fmt::Debug;

use bytemuck::Pod;

use crate::ntt::Twiddles;
use crate::simd::Lane;

/// `Z_q[x]/(x^n + 1)`, for a prime `q = 1 mod 2n` and a power of two `n`.
///
/// A coefficient is stored in `[0, q)`, in a lane that has room for `4q`.
pub trait Ring: Copy + Debug + Send + Sync + 'static {
    /// The modulus.
    const Q: u32;
    /// The degree.
    const N: usize;
    /// The bits of a packed coefficient.
    const WIDTH: u32 = Self::Q.ilog2() + 1;
    /// The bytes of a packed polynomial.
    const PACKED_LEN: usize = Self::N * Self::WIDTH as usize / 8;

    #[doc(hidden)]
    type Lane: Lane;
    /// `[T; N]`
    #[doc(hidden)]
    type Array<T: Pod + Send + Sync>: Pod + Send + Sync + AsRef<[T]> + AsMut<[T]>;
    /// `[u8; N / 8]`
    #[doc(hidden)]
    type BitArray: Pod + Send + Sync + AsRef<[u8]> + AsMut<[u8]>;
    #[doc(hidden)]
    const FORWARD: Twiddles<Self::Lane>;
    #[doc(hidden)]
    const INVERSE: Twiddles<Self::Lane>;
}

macro_rules! ring {
    ($visibility:vis $name:ident: $lane:ident, q = $q:literal, n = $n:literal) => {
        #[doc = concat!("The ring with q = ", $q, " and n = ", $n, ", in `", stringify!($lane), "` lanes.")]
        #[derive(Clone, Copy, Debug)]
        $visibility enum $name {}

        impl $crate::Ring for $name {
            const Q: u32 = $q;
            const N: usize = $n;
            type Lane = $lane;
            type Array<T: bytemuck::Pod + Send + Sync> = [T; $n];
            type BitArray = [u8; $n / 8];
            const FORWARD: $crate::ntt::Twiddles<$lane> = $crate::ntt::twiddles!($lane, $q, $n, Forward);
            const INVERSE: $crate::ntt::Twiddles<$lane> = $crate::ntt::twiddles!($lane, $q, $n, Inverse);
        }
    };
}
#[cfg(test)]
pub(crate) use ring;

ring!(pub Q12289N1024: u16, q = 12289, n = 1024);
ring!(pub Q1073479681N1024: u32, q = 1073479681, n = 1024);
