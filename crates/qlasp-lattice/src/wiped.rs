//! The storage of every polynomial: aligned for vectors, wiped on drop, never printed.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

#[derive(Clone)]
#[repr(align(32))]
pub(crate) struct Wiped<A: Pod>(A);

impl<A: Pod> Wiped<A> {
    #[inline(always)]
    pub(crate) fn zero() -> Self {
        Self(A::zeroed())
    }
}

impl<A: Pod> Deref for Wiped<A> {
    type Target = A;

    #[inline(always)]
    fn deref(&self) -> &A {
        &self.0
    }
}

impl<A: Pod> DerefMut for Wiped<A> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut A {
        &mut self.0
    }
}

impl<A: Pod> Drop for Wiped<A> {
    #[inline]
    fn drop(&mut self) {
        zeroize::zeroize_bytes(bytemuck::bytes_of_mut(&mut self.0));
    }
}

/// Makes types that hold a [`Wiped`] print only their names.
macro_rules! redacted {
    ($($name:ident),*) => {$(
        impl<R: Ring> core::fmt::Debug for $name<R> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str(concat!(stringify!($name), "(<redacted>)"))
            }
        }
    )*};
}
pub(crate) use redacted;
