//! Outcomes and rules as text: terms such as `oom` and `exit=1`, with spaces between them.
//!
//! A value with a space is quoted: as it is in single quotes, or as a JSON string in double ones.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use kubeloom_api::value::Value;

use super::{Ending, Outcome, PodRule};

const OUTCOME_TERMS: &str = "run=DURATION, run=forever, exit=CODE, oom, pull-error, ready-after=DURATION, never-ready, \
     stop-after=DURATION, never-stop, log=LINE, deny, deny=MESSAGE or times=N";
const RULE_TERMS: &str = "selector=LABELS, image=NAME, container=NAME, first=N";

/// Why a text is not an [`Outcome`] or a [`PodRule`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read `{term}`: {problem}")]
pub struct NotationError {
    term: String,
    problem: String,
}

struct Term<'a> {
    text: &'a str,
    name: &'a str,
    value: Option<String>,
}

impl<'a> Term<'a> {
    fn all(text: &'a str) -> Result<Vec<Self>, NotationError> {
        let (mut terms, mut rest) = (Vec::<Self>::new(), text.trim());
        while !rest.is_empty() {
            let (term, after) = Self::first(rest)
                .ok_or_else(|| Self { text: rest, name: "", value: None }.error("the quoted value is malformed"))?;
            if let Some(earlier) = terms.iter().find(|earlier| earlier.contradicts(&term)) {
                return Err(term.error(format_args!("it conflicts with `{}`", earlier.text)));
            }
            terms.push(term);
            rest = after.trim_start();
        }
        Ok(terms)
    }

    /// The term that `text` begins with, and what follows it.
    fn first(text: &'a str) -> Option<(Self, &'a str)> {
        let word = text.split(char::is_whitespace).next()?;
        let Some((name, bare)) = word.split_once('=') else {
            return Some((Self { text: word, name: word, value: None }, text.strip_prefix(word)?));
        };
        let rest = text.get(name.len() + 1..)?;
        let (value, rest) = if let Some(quoted) = rest.strip_prefix('\'') {
            quoted.split_once('\'').map(|(value, rest)| (value.to_owned(), rest))?
        } else if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter();
            (strings.next()?.ok()?, rest.get(strings.byte_offset()..)?)
        } else {
            (bare.to_owned(), rest.strip_prefix(bare)?)
        };
        Some((Self { text: text.strip_suffix(rest)?, name, value: Some(value) }, rest))
    }

    fn contradicts(&self, other: &Self) -> bool {
        match (self.name, other.name) {
            ("log", _) => false,
            ("exit" | "oom", "exit" | "oom")
            | ("ready-after" | "never-ready", "ready-after" | "never-ready")
            | ("stop-after" | "never-stop", "stop-after" | "never-stop") => true,
            (one, other) => one == other,
        }
    }

    fn error(&self, problem: impl Display) -> NotationError {
        NotationError { term: self.text.into(), problem: problem.to_string() }
    }

    fn parse<T: FromStr>(&self, expected: &str) -> Result<T, NotationError> {
        let parsed = self.value.as_ref().and_then(|value| value.parse().ok());
        parsed.ok_or_else(|| self.error(format_args!("expected {expected}")))
    }

    fn duration(&self) -> Result<Duration, NotationError> {
        let signed: SignedDuration = self.parse("a duration such as 500ms, 30s or 1h30m")?;
        signed.try_into().map_err(|_| self.error("a duration cannot be negative"))
    }

    /// `outcome` with this term added. The error for an unknown one offers `other_terms` too.
    fn add_to(&self, outcome: Outcome, other_terms: &[&str]) -> Result<Outcome, NotationError> {
        Ok(match (self.name, self.value.as_deref()) {
            ("run", Some("forever")) => outcome.run_forever(),
            ("run", _) => outcome.run_for(self.duration()?),
            ("exit", _) => outcome.exit(self.parse("a code from 0 to 255")?),
            ("oom", None) => outcome.oom(),
            ("pull-error", None) => outcome.pull_error(),
            ("ready-after", _) => outcome.ready_after(self.duration()?),
            ("never-ready", None) => outcome.never_ready(),
            ("stop-after", _) => outcome.stop_after(self.duration()?),
            ("never-stop", None) => outcome.never_stop(),
            ("log", Some(line)) => outcome.log(line),
            ("deny", message) => outcome.deny(message.unwrap_or_default()),
            ("times", _) => outcome.times(self.parse("a count")?),
            _ => {
                return Err(
                    self.error(format_args!("expected {}", [other_terms, &[OUTCOME_TERMS]].concat().join(", ")))
                );
            }
        })
    }
}

impl FromStr for Outcome {
    type Err = NotationError;

    fn from_str(text: &str) -> Result<Self, NotationError> {
        Term::all(text)?.iter().try_fold(Self::new(), |outcome, term| term.add_to(outcome, &[]))
    }
}

impl FromStr for PodRule {
    type Err = NotationError;

    fn from_str(text: &str) -> Result<Self, NotationError> {
        Term::all(text)?.iter().try_fold(Self::new(Outcome::new()), |rule, term| {
            Ok(match (term.name, term.value.as_deref().filter(|value| !value.is_empty())) {
                ("selector", Some(labels)) => rule.selector(labels.parse().map_err(|error| term.error(error))?),
                ("image", Some(image)) => rule.image(image),
                ("container", Some(name)) => rule.container(name),
                ("first", _) => rule.first(term.parse("a count")?),
                _ => Self { outcome: term.add_to(rule.outcome, &[RULE_TERMS])?, ..rule },
            })
        })
    }
}

impl Outcome {
    fn terms(&self) -> impl Iterator<Item = String> {
        let timed = |name, time: Duration, endless: &str| {
            SignedDuration::try_from(time)
                .map_or_else(|_| endless.into(), |time| format!("{name}={time:#}").replace(' ', ""))
        };
        let single = [
            self.run.map(|time| timed("run", time, "run=forever")),
            self.ending.map(|ending| match ending {
                Ending::Exit(code) => term("exit", code),
                Ending::OutOfMemory => "oom".into(),
            }),
            self.pull_error.then(|| "pull-error".into()),
            (!self.ready_after.is_zero()).then(|| timed("ready-after", self.ready_after, "never-ready")),
            (!self.stop_after.is_zero()).then(|| timed("stop-after", self.stop_after, "never-stop")),
            self.denial.as_ref().map(|message| if message.is_empty() { "deny".into() } else { term("deny", message) }),
            self.times.map(|count| term("times", count)),
        ];
        single.into_iter().flatten().chain(self.log.iter().map(|line| term("log", line)))
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.terms().collect::<Vec<_>>().join(" "))
    }
}

impl Display for PodRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = [
            (!self.selector.is_empty()).then(|| term("selector", &self.selector)),
            self.image.as_ref().map(|image| term("image", image)),
            self.container.as_ref().map(|name| term("container", name)),
            self.first.map(|count| term("first", count)),
        ];
        f.write_str(&scope.into_iter().flatten().chain(self.outcome.terms()).collect::<Vec<_>>().join(" "))
    }
}

fn term(name: &str, value: impl Display) -> String {
    match value.to_string() {
        bare if bare.chars().all(|c| c.is_ascii_graphic() && c != '"' && c != '\'') => format!("{name}={bare}"),
        other => format!("{name}={}", Value::from(other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_reads_back_as_it_prints() {
        for text in [
            "selector=app=web,tier!=db image=a/b:1 container=c first=2 run=1m30s exit=3 ready-after=500ms stop-after=5s deny times=1",
            r#"selector="app in (a,b)" run=forever oom pull-error never-ready never-stop deny="not now" log= log="it's \"é\"\n" log=a=b"#,
        ] {
            assert_eq!(text.parse::<PodRule>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn an_error_names_the_term_and_the_cause() {
        for (text, error) in [
            ("oom exit=1", "cannot read `exit=1`: it conflicts with `oom`"),
            ("exit=256", "cannot read `exit=256`: expected a code from 0 to 255"),
            ("run=-1s", "cannot read `run=-1s`: a duration cannot be negative"),
            ("run", "cannot read `run`: expected a duration"),
            ("oom log='a b", "cannot read `log='a b`: the quoted value is malformed"),
            ("oom=no", "cannot read `oom=no`: expected run=DURATION,"),
            ("first=1", "cannot read `first=1`: expected run=DURATION,"),
        ] {
            let said = text.parse::<Outcome>().unwrap_err().to_string();
            assert!(said.starts_with(error), "{said}");
        }
    }
}
