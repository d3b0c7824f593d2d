//! The trend across commits: in the terminal, as a page, and for other tools.

mod exports;
mod findings;
mod page;
mod summary;
mod terminal;

pub(crate) use exports::{bencher, bencher_v1, csv, github_action_benchmark};
pub(crate) use page::html;
pub(crate) use summary::markdown;
pub(crate) use terminal::terminal;
