//! Where `kubeloom` differs from kubectl on purpose. Each difference quotes `docs/cli-differences.md`, and says what must hold in
//! place of equality, so that it hides nothing else.

use std::fs;

use anyhow::{Result, ensure};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::case::{Case, GIBBERISH};
use super::diffs;
use super::outcome::{Fate, Outcome};
use crate::shell::root;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Equal,
    /// They differ as these words of the docs say.
    Listed(&'static str),
    Unequal,
}

struct Difference {
    phrase: &'static str,
    applies: fn(&Case) -> bool,
    rule: Rule,
}

enum Rule {
    /// We must fail and change nothing, whatever kubectl does.
    Refuses,
    /// The outcomes are equal, or else this holds of kubectl's and ours.
    Allows(fn(&Outcome, &Outcome) -> bool),
}

const LIST_PHRASE: &str = "An item of a `List` is faulty";

const DIFFERENCES: &[Difference] = &[
    Difference {
        phrase: "`apply --prune` has a selector of spaces",
        applies: |case| case.command == "apply --prune" && case.value("-l").is_some_and(is_spaces),
        rule: Rule::Refuses,
    },
    Difference {
        phrase: "A field selector has signs but no term",
        applies: |case| case.value("--field-selector").is_some_and(|it| [",", ",,", "=", "!="].contains(&it)),
        rule: Rule::Refuses,
    },
    Difference {
        phrase: "`--field-selector` is given with `-f`",
        applies: |case| {
            !case.files.is_empty() && case.value("--field-selector").is_some_and(|it| !it.trim().is_empty())
        },
        rule: Rule::Refuses,
    },
    Difference {
        phrase: "`replace` has an argument besides its flags",
        applies: |case| case.command.starts_with("replace") && (case.has("cm") || case.has("cm/one")),
        rule: Rule::Refuses,
    },
    Difference {
        phrase: "A file is not YAML to its end",
        applies: |case| !case.is_kustomized() && case.documents().any(|document| document == GIBBERISH),
        rule: Rule::Allows(fails_and_does_less),
    },
    Difference {
        phrase: "A manifest has no `apiVersion`",
        applies: |case| case.manifests().any(|it| it["kind"].is_string() && it["apiVersion"].is_blank()),
        rule: Rule::Allows(fails_and_does_less),
    },
    Difference {
        phrase: "`label` has a manifest with no name",
        applies: |case| case.command == "label" && case.manifests().any(|it| it.at("metadata.name").is_blank()),
        rule: Rule::Allows(|kubectl, ours| {
            let reports =
                |it: &Outcome| it.stdout.lines().filter(|line| !line.ends_with("not found.")).collect::<String>();
            (kubectl.code, reports(kubectl), &kubectl.fates) == (ours.code, reports(ours), &ours.fates)
        }),
    },
    Difference {
        phrase: "`apply --force` would make an object that the server refuses",
        applies: |case| case.command.starts_with("apply") && case.has("--force"),
        rule: Rule::Allows(|kubectl, ours| {
            let is_spared = |path| match (kubectl.fates.get(path), ours.fates.get(path)) {
                (Some(Fate::Restored), None) => true,
                (Some(Fate::Remade(restored)), Some(Fate::Changed(kept))) => ageless(restored) == ageless(kept),
                _ => false,
            };
            let spared = kubectl.disputed(ours).into_iter().all(is_spared);
            kubectl.has_failed() && (kubectl.code, &kubectl.stdout) == (ours.code, &ours.stdout) && spared
        }),
    },
    Difference {
        phrase: "`replace --force` has a manifest that cannot be read or created",
        applies: |case| case.command == "replace --force",
        rule: Rule::Allows(|kubectl, ours| kubectl.has_failed() && ours.is_refusal()),
    },
    Difference {
        phrase: "`diff` shows a Secret's last-applied annotation, or a Secret that `--prune` would delete",
        applies: Case::is_diff,
        rule: Rule::Allows(diffs::differ_in_masks),
    },
    Difference {
        phrase: "`diff --prune` has `--server-side`",
        applies: |case| case.is_diff() && case.has("--server-side"),
        rule: Rule::Allows(diffs::prunes_less),
    },
    Difference {
        phrase: "`apply set-last-applied` has a manifest with an annotation that is null",
        applies: |case| {
            let has_null = |it: &Value| it.at("metadata.annotations").entries().any(|(_, value)| value.is_null());
            case.command == "apply set-last-applied" && case.manifests().any(has_null)
        },
        rule: Rule::Allows(|kubectl, ours| {
            let is_spared = |path| match (kubectl.fates.get(path), ours.fates.get(path)) {
                (Some(Fate::Changed(blanked)), Some(Fate::Changed(kept))) => without_blanks(blanked) == *kept,
                _ => false,
            };
            (kubectl.code, &kubectl.stdout) == (ours.code, &ours.stdout)
                && kubectl.disputed(ours).into_iter().all(is_spared)
        }),
    },
    Difference {
        phrase: "`set env` only removes, and does so with `-e NAME-`",
        applies: |case| case.command == "set env" && case.has("-e"),
        rule: Rule::Allows(|kubectl, ours| {
            let goes_on = kubectl.disputed(ours).into_iter().all(|path| !kubectl.fates.contains_key(path));
            kubectl.stderr.contains("at least one environment variable") && goes_on
        }),
    },
    Difference {
        phrase: "`drain` has a `--pod-selector` of spaces",
        applies: |case| case.value("--pod-selector").is_some_and(is_spaces),
        rule: Rule::Refuses,
    },
    Difference {
        phrase: "`drain --disable-eviction` has `--dry-run=server`",
        applies: |case| case.has("--disable-eviction") && case.has("--dry-run=server"),
        rule: Rule::Allows(|kubectl, ours| {
            let rest = |it: &Outcome| it.stdout.lines().filter(|line| !line.contains(" drained")).collect::<String>();
            kubectl.has_failed() && ours.fates.is_empty() && rest(kubectl) == rest(ours)
        }),
    },
    Difference {
        phrase: "`taint` adds a `NoExecute` taint, and has names beside `-l` or `--all`",
        applies: |case| {
            let selects = case.has("--all") || case.value("-l").is_some_and(|it| !it.is_empty());
            case.command == "taint" && selects && case.words.iter().any(|word| word.ends_with(":NoExecute"))
        },
        rule: Rule::Allows(|_, ours| ours.is_refusal() && ours.stderr.contains("either names")),
    },
    Difference {
        phrase: "`auth reconcile` has an unknown field in a rule",
        applies: |case| {
            case.manifests().any(|it| it["rules"].items().iter().any(|rule| rule["resourceName"].is_string()))
        },
        rule: Rule::Allows(|kubectl, ours| does_less_for(kubectl, ours, "unknown field rules")),
    },
    Difference {
        phrase: "`auth reconcile` would drop subjects only because a `roleRef` has no `apiGroup`",
        applies: |case| case.manifests().any(|it| it["roleRef"].is_object() && it.at("roleRef.apiGroup").is_blank()),
        rule: Rule::Allows(|kubectl, ours| does_less_for(kubectl, ours, "lose subjects")),
    },
    Difference {
        phrase: "`auth reconcile` would replace a binding with one that the server refuses",
        applies: |case| case.command == "auth reconcile",
        rule: Rule::Allows(|kubectl, ours| {
            // A later manifest may create what kubectl has deleted.
            let is_lost =
                |path| matches!(kubectl.fates.get(path), Some(Fate::Deleted | Fate::Remade(_) | Fate::Restored));
            let is_spared = |path| is_lost(path) && ours.fates.get(path) != Some(&Fate::Deleted);
            let spared = kubectl.disputed(ours).into_iter().all(is_spared);
            kubectl.has_failed() && (kubectl.code, &kubectl.stdout) == (ours.code, &ours.stdout) && spared
        }),
    },
];

pub fn check_listed() -> Result<()> {
    let docs = fs::read_to_string(root().join("docs/cli-differences.md"))?;
    for phrase in DIFFERENCES.iter().map(|difference| difference.phrase).chain([LIST_PHRASE]) {
        ensure!(docs.contains(phrase), "docs/cli-differences.md does not list the difference {phrase:?}");
    }
    Ok(())
}

/// We judge each item of a List as kubectl judges a document, so it is given the items of a faulty one as documents.
pub fn for_kubectl(case: &Case) -> Case {
    let mut twin = case.clone();
    for file in twin.files.iter_mut().filter(|_| !case.is_kustomized()) {
        let unwrapped = |it: Value| if is_faulty_list(&it) { it["items"].items().to_vec() } else { vec![it] };
        file.documents = file.documents.drain(..).flat_map(unwrapped).collect();
    }
    twin
}

pub fn judge(case: &Case, kubectl: &Outcome, ours: &Outcome) -> Verdict {
    if case.is_diff() && !ours.fates.is_empty() {
        return Verdict::Unequal;
    }
    let mut verdict = match kubectl.equals(ours) {
        true if !case.is_kustomized() && case.documents().any(is_faulty_list) => Verdict::Listed(LIST_PHRASE),
        true => Verdict::Equal,
        false => Verdict::Unequal,
    };
    for Difference { phrase, rule, .. } in DIFFERENCES.iter().filter(|difference| (difference.applies)(case)) {
        match rule {
            Rule::Refuses if !ours.is_refusal() => return Verdict::Unequal,
            Rule::Allows(holds) if !holds(kubectl, ours) => {}
            _ if verdict == Verdict::Unequal => verdict = Verdict::Listed(phrase),
            _ => {}
        }
    }
    verdict
}

/// Whether we failed, and each object that kubectl left otherwise is as it was.
fn fails_and_does_less(kubectl: &Outcome, ours: &Outcome) -> bool {
    ours.is_failure() && kubectl.disputed(ours).into_iter().all(|path| !ours.fates.contains_key(path))
}

/// Whether we [did less](fails_and_does_less), and gave this reason.
fn does_less_for(kubectl: &Outcome, ours: &Outcome, reason: &str) -> bool {
    fails_and_does_less(kubectl, ours) && ours.stderr.contains(reason)
}

fn is_spaces(selector: &str) -> bool {
    !selector.is_empty() && selector.trim().is_empty()
}

/// An object that is created again starts at the first generation.
fn ageless(object: &Value) -> Value {
    let mut object = object.clone();
    object.field("metadata").unset("generation");
    object
}

/// The object without its empty annotations.
fn without_blanks(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|_, text| text != "");
    }
    object
}

/// Whether an item has more than the plain fields and metadata, of the right types.
fn is_faulty_list(document: &Value) -> bool {
    let is_plain = |(field, value): (&str, &Value)| match field {
        "apiVersion" | "kind" | "type" | "name" | "namespace" => !value.text().is_empty(),
        "labels" => value.is_object() && value.entries().all(|(_, label)| label.is_string()),
        "metadata" | "data" | "spec" | "roleRef" => value.is_object(),
        "rules" | "subjects" => value.is_array(),
        _ => field == "immutable",
    };
    document["items"].items().iter().any(|item| !item.entries().chain(item["metadata"].entries()).all(is_plain))
}
