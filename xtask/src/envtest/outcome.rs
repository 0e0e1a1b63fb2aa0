//! What passed and what failed, read from the reports of a Go test program.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

/// Ginkgo's specs and Go's tests, by name. One that is skipped or pending is in neither.
#[derive(Default)]
pub(super) struct Outcome {
    pub passed: BTreeSet<String>,
    /// With what each said.
    pub failed: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Suite {
    /// Null in a suite without specs.
    spec_reports: Option<Vec<Spec>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Spec {
    container_hierarchy_texts: Option<Vec<String>>,
    leaf_node_type: String,
    leaf_node_text: String,
    state: String,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Failure {
    message: String,
    location: Location,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Location {
    file_name: String,
    line_number: u32,
}

impl Outcome {
    /// Reads what `-test.v` prints. A test that only runs subtests or Ginkgo's specs is not counted beside them.
    pub fn of_go_tests(printed: &str) -> Self {
        let (mut outcome, mut running) = (Self::default(), "");
        let mut logs = BTreeMap::<&str, Vec<&str>>::new();
        let mut parents = BTreeSet::new();
        for line in printed.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["===", _, test] => {
                    running = test;
                    parents.extend(test.match_indices('/').map(|(at, _)| &test[..at]));
                }
                ["Running", "Suite:", ..] => drop(parents.insert(running)),
                ["---", "PASS:", test, _] if !parents.contains(test) => drop(outcome.passed.insert(test.into())),
                ["---", "FAIL:", test, _] if !parents.contains(test) => {
                    outcome.failed.insert(test.into(), logs.remove(test).unwrap_or_default().join("\n"));
                }
                _ => logs.entry(running).or_default().push(line),
            }
        }
        outcome
    }

    /// Adds what `-ginkgo.json-report` writes. A hook such as `BeforeSuite` counts only when it fails.
    pub fn add_ginkgo_report(&mut self, report: &str) -> Result<()> {
        let suites: Vec<Suite> = serde_json::from_str(report)?;
        for spec in suites.into_iter().filter_map(|suite| suite.spec_reports).flatten() {
            let name = self.unique(&spec.name());
            match spec.state.as_str() {
                "passed" if spec.leaf_node_type == "It" => drop(self.passed.insert(name)),
                "passed" | "skipped" | "pending" => {}
                _ => drop(self.failed.insert(name, spec.failure.map_or(spec.state, |failure| failure.describe()))),
            }
        }
        Ok(())
    }

    /// Ginkgo lets specs share a name.
    fn unique(&self, name: &str) -> String {
        let (mut unique, mut count) = (name.to_owned(), 1);
        while self.passed.contains(&unique) || self.failed.contains_key(&unique) {
            count += 1;
            unique = format!("{name} #{count}");
        }
        unique
    }
}

impl Spec {
    fn name(&self) -> String {
        let leaf = if self.leaf_node_text.is_empty() { &self.leaf_node_type } else { &self.leaf_node_text };
        let texts = self.container_hierarchy_texts.iter().flatten().chain([leaf]);
        texts.map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

impl Failure {
    fn describe(&self) -> String {
        format!("{}:{}: {}", self.location.file_name, self.location.line_number, self.message)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_innermost_go_tests_count() {
        let outcome = Outcome::of_go_tests(
            "=== RUN   TestSpecs
            Running Suite: Client Suite
            --- PASS: TestSpecs (1.00s)
            === RUN   TestMapper
            === RUN   TestMapper/finds
            === RUN   TestMapper/reloads
            mapper_test.go:9: no match
            === RUN   TestMapper/waits
            --- FAIL: TestMapper (0.00s)
                --- PASS: TestMapper/finds (0.00s)
                --- FAIL: TestMapper/reloads (0.00s)
                --- SKIP: TestMapper/waits (0.00s)",
        );
        assert_eq!(Vec::from_iter(outcome.passed), ["TestMapper/finds"]);
        assert_eq!(Vec::from_iter(outcome.failed.keys()), ["TestMapper/reloads"]);
        assert_eq!(outcome.failed["TestMapper/reloads"].trim(), "mapper_test.go:9: no match");
    }

    #[test]
    fn specs_of_one_name_stay_apart_and_a_hook_counts_only_when_it_fails() {
        let node = |kind, text, state| json!({"LeafNodeType": kind, "LeafNodeText": text, "State": state});
        let report = json!([{"SpecReports": [
            node("BeforeSuite", "", "passed"),
            node("It", "lists", "passed"),
            node("It", "lists", "timedout"),
            node("It", "watches", "pending"),
            node("AfterSuite", "", "failed"),
        ]}]);
        let mut outcome = Outcome::default();
        outcome.add_ginkgo_report(&report.to_string()).unwrap();
        assert_eq!(Vec::from_iter(outcome.passed), ["lists"]);
        assert_eq!(Vec::from_iter(outcome.failed.keys()), ["AfterSuite", "lists #2"]);
    }
}
