//! What is asked: the cases, and the terms on which they are judged.

mod case;
pub(crate) mod discover;
pub(crate) mod pairs;
