//! The project's own chores: `cargo xtask --help` lists them.

mod api;
mod bench;
mod cel_rules;
mod client;
mod command_table;
mod conformance;
mod connections;
mod differential;
mod envtest;
mod explore;
mod generate;
mod go;
mod layers;
mod page;
mod programs;
mod protobuf;
mod python;
mod reference;
mod scenarios;
mod server;
mod shell;
mod streams;
mod tally;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The project's own chores. They need Python 3.11, micromamba and openssl, and install upstream's programs.
/// The suites `go`, `streams`, `envtest`, `explore`, `fabric8` and `java` need Go, or a JDK and Maven.
/// The suite `page` needs Node.js and Chromium.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure, and print a Markdown table
    Bench(bench::Bench),
    /// Rewrite the docs' table of kubectl's commands and flags
    CommandTable,
    /// Hold the server, the client and the CLI to upstream's answers
    Conformance(conformance::Conformance),
    /// Send generated requests to upstream and to the server, and compare the answers
    Differential(differential::Differential),
    /// Run suites that were written for controller-runtime's envtest; needs Go
    #[command(subcommand)]
    Envtest(envtest::Envtest),
    /// Explore programs with known bugs and their mended forms, and print a Markdown table; needs Go
    Explore(explore::Explore),
    /// Rewrite the generated tables from upstream
    Generate,
    /// Fail on a cycle among the top-level modules of any crate
    Layers,
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Bench(bench) => bench.run(),
        Task::CommandTable => command_table::rewrite().map(|()| ExitCode::SUCCESS),
        Task::Conformance(conformance) => Ok(conformance.run().conclude()),
        Task::Differential(differential) => Ok(differential.run()?.conclude()),
        Task::Envtest(envtest) => envtest.run().map(|()| ExitCode::SUCCESS),
        Task::Explore(explore) => Ok(explore.run()?.conclude()),
        Task::Generate => generate::run().map(|()| ExitCode::SUCCESS),
        Task::Layers => layers::check(),
    }
}
