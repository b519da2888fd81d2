//! Wiping what a move leaves behind. A type that wipes itself on drop reaches only its last home.

use std::mem::MaybeUninit;

/// More stack than any step of an exchange takes in an optimised build.
const DEPTH: usize = 64 << 10;

/// Runs `work`, and then wipes the stack that it used.
pub(crate) fn stack_after<T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn below<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let result = below(work);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

/// Like a box, which would free its memory unwiped once its value had been moved out.
pub(crate) struct Slot<T>(Vec<T>);

impl<T> Slot<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(vec![value])
    }

    pub(crate) fn take(&mut self) -> Option<T> {
        let value = self.0.pop();
        let place = self.0.spare_capacity_mut();
        place.fill_with(MaybeUninit::zeroed);
        zeroize::optimization_barrier(place);
        value
    }
}
