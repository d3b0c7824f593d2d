//! x
#![allow(dead_code, unused_imports)]
mod compare;
mod discover;
mod model;
mod os;
mod problems;
#[cfg(test)]
mod testing;
mod text;
