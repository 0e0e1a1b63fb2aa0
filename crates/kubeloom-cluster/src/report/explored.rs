//! An exploration, as its page tells it.

use super::data::{Finding, Page};
use super::secrets::Secrets;
use super::texts::Texts;
use super::{Recording, alignment, document, steps};

/// The runs of further findings are left out once the page has this many steps.
const MAX_STEPS: usize = 250_000;

pub(crate) struct Explored<'a> {
    pub title: &'a str,
    /// Sentences: how many runs there were, and what was not reached.
    pub summary: Vec<String>,
    /// An undisturbed run.
    pub good: &'a Recording,
    pub findings: Vec<Shown<'a>>,
}

pub(crate) struct Shown<'a> {
    /// The disturbance, with its request.
    pub cause: String,
    /// "the end state differs", "the program never recovers: ...", "the check fails: ...".
    pub effect: String,
    /// One line each, with Secrets masked already.
    pub differences: Vec<String>,
    pub token: String,
    /// The end of what the program printed, or the check or the step that failed.
    pub output: &'a str,
    /// Only the first 20 findings to be confirmed have one.
    pub bad: Option<&'a Recording>,
}

impl Explored<'_> {
    pub fn html(&self) -> String {
        document::of(&self.page())
    }

    pub(super) fn page(&self) -> Page {
        let recordings = self.findings.iter().filter_map(|shown| shown.bad).chain([self.good]);
        let mut texts = Texts::new(Secrets::among(recordings.flat_map(Recording::versions)));
        let good = steps::run(self.good, &mut texts);
        let (mut findings, mut size) = (Vec::new(), good.steps.len());
        for Shown { cause, effect, differences, token, output, bad } in &self.findings {
            let run = bad.filter(|_| size < MAX_STEPS).map(|bad| steps::run(bad, &mut texts));
            size += run.as_ref().map_or(0, |run| run.steps.len());
            findings.push(Finding {
                cause: texts.add(cause),
                effect: texts.add(effect),
                differences: differences.iter().map(|line| texts.add(line)).collect(),
                token: texts.add(token),
                // Without its run, the Secrets that it may quote are not known.
                output: bad.map(|_| texts.add_lines(output)).unwrap_or_default(),
                alignment: run.as_ref().map(|bad| alignment::between(&good, bad, &mut texts)),
                run,
            });
        }
        let summary = self.summary.iter().map(|line| texts.add(line)).collect();
        let title = texts.add(self.title);
        Page { title, summary, run: good, findings, caveats: texts.caveats(), texts: texts.into_table() }
    }
}
