//! The judge, against a fake executor.
