//! The built command, run as a user would run it.

#![cfg(test)]

mod credentials;
mod harness;
mod info;
mod pipe;
mod strangers;
mod terminal;
