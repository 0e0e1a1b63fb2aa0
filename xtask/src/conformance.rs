//! The conformance suite: kubeloom held to upstream's answers, recorded and live.
//!
//! A new scenario is a pair of files under `conformance/scenarios`. A new suite is a row of [`SUITES`].

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::differential::{Differential, Subject};
use crate::tally::Tally;
use crate::{
    cel_rules, client, command_table, connections, envtest, explore, page, programs, python, scenarios, streams,
};

type Suite = fn() -> Result<Tally>;

const SUITES: &[(&str, Suite)] = &[
    ("kubectl-on-server", scenarios::kubectl_on_server),
    ("cli-on-upstream", scenarios::cli_on_upstream),
    ("cli-on-server", scenarios::cli_on_server),
    ("run-commands", scenarios::run_commands),
    ("streams", streams::beside_upstream),
    ("connections", connections::beside_kubectl),
    ("protobuf", crate::protobuf::beside_upstream),
    ("ownership", || Differential::quick(Subject::Ownership).run()),
    ("kinds", || Differential::quick(Subject::Kinds).run()),
    ("cel-rules", cel_rules::on_server),
    ("cel", || Differential::quick(Subject::Cel).run()),
    ("command-table", command_table::check),
    ("strategic-merge", || Differential::quick(Subject::StrategicMerge).run()),
    ("scheduling", || Differential::quick(Subject::Scheduling).run()),
    ("commands", || Differential::quick(Subject::Commands).run()),
    ("pod-security", || Differential::quick(Subject::PodSecurity).run()),
    ("page", page::in_chromium),
    ("python", python::on_server),
    ("fabric8", programs::fabric8),
    ("java", programs::java),
    ("go", programs::go),
    ("envtest", envtest::on_server),
    ("explore", explore::quickly),
    ("operator", client::operator_on_server),
    ("client", client::on_upstream),
    ("client-1.17", client::on_old_upstream),
    ("client-builds", client::builds),
];

#[derive(clap::Args)]
pub struct Conformance {
    /// The suites to run; all by default
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|(name, _)| *name)))]
    suites: Vec<String>,
}

impl Conformance {
    /// Runs the chosen suites. One that cannot run counts as a failure, and does not stop the others.
    pub fn run(&self) -> Tally {
        let mut total = Tally::default();
        for (name, suite) in SUITES {
            if self.suites.is_empty() || self.suites.iter().any(|chosen| chosen == name) {
                let tally = suite().unwrap_or_else(|error| {
                    println!("FAIL {name} could not run: {error:#}");
                    Tally { passed: 0, failed: 1 }
                });
                println!("{name}: {} of {}", tally.passed, tally.passed + tally.failed);
                total += tally;
            }
        }
        total
    }
}
