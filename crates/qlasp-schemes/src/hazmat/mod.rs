//! The schemes' arithmetic, on noise that the caller supplies. Vector files enter here.
//!
//! Nothing in this module is safe on its own: it hashes nothing, and noise that is reused or badly
//! drawn gives the secret away.

pub mod pake;
pub mod reconciliation;
