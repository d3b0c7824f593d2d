//! A scripted executor.
