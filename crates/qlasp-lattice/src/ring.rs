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
    /// The primitive 2n-th root of unity that numbers the values of the NTT form.
    const PSI: u32;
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
    ($name:ident: $lane:ident, q = $q:literal, n = $n:literal, psi = $psi:literal) => {
        #[doc = concat!("The ring with q = ", $q, " and n = ", $n, ", in `", stringify!($lane), "` lanes.")]
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl $crate::Ring for $name {
            const Q: u32 = $q;
            const N: usize = $n;
            const PSI: u32 = $psi;
            type Lane = $lane;
            type Array<T: bytemuck::Pod + Send + Sync> = [T; $n];
            type BitArray = [u8; $n / 8];
            const FORWARD: $crate::ntt::Twiddles<$lane> = $crate::ntt::twiddles!($lane, $q, $n, $psi, Forward);
            const INVERSE: $crate::ntt::Twiddles<$lane> = $crate::ntt::twiddles!($lane, $q, $n, $psi, Inverse);
        }
    };
}

// The roots for 12289 are NewHope's, and the one for 8380417 is that of the identity paper.
ring!(Q12289N512: u16, q = 12289, n = 512, psi = 10968);
ring!(Q12289N1024: u16, q = 12289, n = 1024, psi = 7);
ring!(Q8380417N1024: u32, q = 8380417, n = 1024, psi = 1306);
ring!(Q1073479681N1024: u32, q = 1073479681, n = 1024, psi = 530309095);
