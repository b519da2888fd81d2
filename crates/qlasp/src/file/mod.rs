//! How credentials are read from files and written to them.

pub(crate) mod armor;
pub(crate) mod store;
pub(crate) mod text;
