//! How a `&'static` group finds the connection that it is called for.
//!
//! rustls passes a group no context. But it calls one only from inside two functions that this
//! adapter itself calls: the one that makes a client connection, and the one that answers a
//! ClientHello. So the context is lent to the thread for just that call. A group that is called at
//! any other time, as after a HelloRetryRequest, finds nothing and fails.

use std::cell::Cell;
use std::sync::Arc;

use super::context::Context;

thread_local! {
    static LENT: Cell<Option<Arc<Context>>> = const { Cell::new(None) };
}

/// Runs `call`, during which [`take`] yields `context` once.
pub(super) fn lend<T>(context: &Arc<Context>, call: impl FnOnce() -> T) -> T {
    struct Reclaim;

    impl Drop for Reclaim {
        fn drop(&mut self) {
            take();
        }
    }

    let _reclaim = Reclaim;
    LENT.set(Some(Arc::clone(context)));
    call()
}

pub(super) fn take() -> Option<Arc<Context>> {
    LENT.take()
}
