//! The command, run as users run it.

mod browser;
mod builtins;
mod comparing;
mod diagnosis;
mod docs;
mod fairness;
mod feedback;
mod gates;
mod histories;
mod interactive;
mod jobs;
mod languages;
mod library;
mod limits;
mod released;
mod reports;
mod revisions;
mod run;
mod run_page;
mod sandbox;
mod slips;
mod support;
mod test_sets;
mod workflow;
mod warm;
