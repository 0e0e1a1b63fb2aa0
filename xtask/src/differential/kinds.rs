//! Every stored kind in turn, with a score for each.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, Type, builtin_resources};
use serde_json::Value;

use super::likeness::{difference, difference_in_words, masked};
use super::{Differential, MAX_SHOWN, Pair};
use crate::api::Answer;
use crate::shell::root;

const SAMPLES: &str = "crates/kubeloom-cluster/tests/it/samples.yaml";
/// How often, in percent, accepting or refusing must agree in each kind.
const REQUIRED_RATE: usize = 98;

/// The cases of one kind.
pub struct Trial {
    pub ty: Type,
    /// The path of its collection.
    pub path: String,
    /// The least that upstream accepts of it.
    pub sample: Value,
    pub rng: Rng,
    pub cases: usize,
    shows_words: bool,
    score: Score,
}

#[derive(Default)]
struct Score {
    /// Both accepted, or both refused.
    agreed: usize,
    /// Both did the same, with the same faults and warnings.
    same_words: usize,
    /// Both accepted.
    accepted: usize,
    /// Both accepted, and gave different objects.
    unequal: usize,
    shown: usize,
}

/// Plays each kind that `options` selects. A kind counts once in the tally.
pub fn run(pair: &mut Pair, options: &Differential, play: fn(&mut Pair, &mut Trial) -> Result<()>) -> Result<()> {
    let (samples, only) = (kubeloom_api::yaml::parse(&std::fs::read_to_string(root().join(SAMPLES))?)?, &options.kind);
    let sample =
        |resource: &ResourceInfo| samples["kinds"].get(format!("{} {}", resource.api_version(), resource.kind));
    let stored: Vec<_> = builtin_resources().iter().filter_map(|it| Some((it, sample(it)?))).collect();
    for kind in only {
        ensure!(stored.iter().any(|(resource, _)| resource.kind == *kind), "{kind} is not a stored kind, such as Pod");
    }
    let mut rows = Vec::new();
    for (resource, sample) in stored.into_iter().filter(|(it, _)| only.is_empty() || only.contains(&it.kind)) {
        let mut trial = Trial::new(resource, sample, options)?;
        play(pair, &mut trial)?;
        pair.tally.count(trial.passes());
        let has_namesake = builtin_resources().iter().any(|other| other.kind == resource.kind && other != resource);
        let version = if has_namesake { format!(" ({})", resource.api_version()) } else { String::new() };
        rows.push(format!("| {}{version} | {} ", resource.kind, trial.cells()));
    }
    rows.sort();
    let (left, right) = rows.split_at(rows.len().div_ceil(2));
    println!("{}|\n{}|", "| Kind | Agree | Words | Accepted | Unequal ".repeat(2), "|---|--:|--:|--:|--:".repeat(2));
    for (index, row) in left.iter().enumerate() {
        println!("{row}{}|", right.get(index).map_or("| | | | | ", String::as_str));
    }
    Ok(())
}

impl Trial {
    fn new(resource: &ResourceInfo, sample: &Value, options: &Differential) -> Result<Self> {
        let (api_version, kind) = (resource.api_version(), &resource.kind);
        let ty = Type::of_kind(&api_version, kind).with_context(|| format!("the type table lacks {kind}"))?;
        let root = if resource.group.is_empty() { "api" } else { "apis" };
        let scope = if resource.namespaced { "/namespaces/default" } else { "" };
        let path = format!("/{root}/{api_version}{scope}/{}", resource.plural);
        let mut sample = sample.clone();
        sample.set("apiVersion", api_version);
        sample.set("kind", kind.as_str());
        sample.field("metadata").set_default("name", "sample");
        // A kind gets the same cases whichever others run.
        let rng = Rng::with_seed(kind.bytes().fold(options.seed, |sum, byte| sum.rotate_left(5) ^ u64::from(byte)));
        Ok(Self { ty, path, sample, rng, cases: options.cases(), shows_words: options.words, score: Score::default() })
    }

    /// Scores the answers to `sent`, and says whether both accept it alike.
    pub fn judge(&mut self, change: &str, sent: &Value, upstream: Answer, ours: Answer) -> bool {
        let (score, wording) = (&mut self.score, difference_in_words(&upstream, &ours));
        let verdicts = (upstream.code < 300, ours.code < 300);
        score.agreed += usize::from(verdicts.0 == verdicts.1);
        score.same_words += usize::from(wording.is_none());
        let miss = match verdicts {
            (false, false) => None,
            (false, true) => Some(format!("only upstream refuses: {}", upstream.body["message"])),
            (true, false) => Some(format!("only kubeloom refuses: {}", ours.body["message"])),
            (true, true) => {
                let difference = difference(&masked(upstream.body, sent), &masked(ours.body, sent));
                score.accepted += 1;
                score.unequal += usize::from(difference.is_some());
                difference
            }
        };
        let kind = self.sample["kind"].text();
        match (&miss, wording) {
            (Some(miss), _) if score.shown < MAX_SHOWN => {
                score.shown += 1;
                println!("MISS {kind}{change}\n  {miss}\n  sent: {sent}");
            }
            (None, Some(wording)) if self.shows_words => println!("WORDS {kind}{change}\n  {wording}\n  sent: {sent}"),
            _ => {}
        }
        verdicts.0 && miss.is_none()
    }

    fn passes(&self) -> bool {
        self.score.accepted > 0 && self.score.unequal == 0 && self.score.agreed * 100 >= self.cases * REQUIRED_RATE
    }

    fn cells(&self) -> String {
        let Score { agreed, same_words, accepted, unequal, .. } = self.score;
        let [agreed, same_words] = [agreed, same_words].map(|count| 100.0 * count as f64 / self.cases as f64);
        format!("{agreed:.1}% | {same_words:.0}% | {accepted} | {unequal}")
    }
}
