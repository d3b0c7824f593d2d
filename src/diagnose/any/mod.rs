//! Finds a small input on which a solution fails, for a problem that is not built in.

mod space;
mod tools;

pub(crate) use self::space::{Input, Inputs, Oracle, Origin};
pub(crate) use self::tools::{Generator, Reference, Validators};
