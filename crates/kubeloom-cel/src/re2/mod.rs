//! Regular expressions in Go's dialect, which CEL shares with the rest of Kubernetes.
//!
//! There `\d`, `\s`, `\w` and `\b` are ASCII, a brace that starts no count is text, and a class has no nesting or set
//! operators. A pattern is checked by those rules and translated for `regex-automata`, which compiles it on first use.

mod escapes;
mod translate;

use std::sync::OnceLock;

use regex_automata::meta::Regex;

/// What a compiled pattern may take.
const MAX_BYTES: usize = 32 << 20;
/// A heavier pattern does without a lazy DFA. That needs the pattern compiled backwards too, which for Unicode classes
/// takes far more room.
const MAX_DFA_WEIGHT: usize = 50_000;

/// A well-formed regular expression.
#[derive(Debug)]
pub struct Pattern {
    source: String,
    translated: String,
    weight: usize,
    compiled: OnceLock<Option<Regex>>,
}

/// What is wrong with a pattern, in Go's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("error parsing regexp: {fault}: `{excerpt}`")]
pub struct PatternError {
    fault: &'static str,
    excerpt: String,
}

fn refuse<T>(fault: &'static str, excerpt: &str) -> Result<T, PatternError> {
    Err(PatternError { fault, excerpt: excerpt.to_owned() })
}

impl Pattern {
    /// Checks `source`, which takes far less time than compiling it.
    pub fn parse(source: &str) -> Result<Self, PatternError> {
        let (translated, weight) = translate::translate(source)?;
        Ok(Self { source: source.to_owned(), translated, weight, compiled: OnceLock::new() })
    }

    /// The compiled pattern, unless it is too large.
    pub fn regex(&self) -> Result<&Regex, PatternError> {
        let compile = || {
            let config =
                Regex::config().nfa_size_limit(Some(MAX_BYTES)).hybrid(self.weight <= MAX_DFA_WEIGHT).dfa(false);
            Regex::builder().configure(config).build(&self.translated).ok()
        };
        self.compiled.get_or_init(compile).as_ref().map_or_else(|| refuse("expression too large", &self.source), Ok)
    }

    /// Roughly how much there is to compile, with its repetitions written out.
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_go_reads_them() {
        let cases = [
            (r"^\d{2}$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^{a}{,2}$", "{a}{,2}", "a"),
            (r"^\Qa.{\E+\Q$", "a.{{$", "ab{$"),
            (r"^[][&&]+$", "[&]", "a"),
            (r"^[[:alpha:]]\p{Lu}\<$", "aÉ<", "aé<"),
        ];
        for (source, good, bad) in cases {
            let pattern = Pattern::parse(source).unwrap();
            let compiled = pattern.regex().unwrap();
            assert!(compiled.is_match(good) && !compiled.is_match(bad), "{source}");
        }
    }

    #[test]
    fn a_unicode_class_may_be_repeated_a_thousand_times() {
        let pattern = Pattern::parse(r"^[\p{L}\p{Z}\p{N}_.:/=+@-]{0,1000}$").unwrap();
        let matches = |text: &str| pattern.regex().unwrap().is_match(text);
        assert!(matches(&"é".repeat(1000)) && !matches(&"é".repeat(1001)) && !matches("a!"));
    }

    #[test]
    fn a_pattern_that_is_too_large_is_quoted() {
        let source = r"\pL{1000}".repeat(5);
        let error = Pattern::parse(&source).unwrap().regex().unwrap_err();
        assert_eq!(error.to_string(), format!("error parsing regexp: expression too large: `{source}`"));
    }
}
