//! x
#![allow(dead_code)]
mod problems;
#[cfg(test)]
mod testing;
mod text;
