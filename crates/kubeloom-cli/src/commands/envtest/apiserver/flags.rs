//! kube-apiserver's command line, read as Go's pflag reads it.

use kubeloom_api::go::boolean;

use super::known::{self, Flag, Treatment};
use crate::duration;
use crate::error::{Error, Result};

/// Each flag that was given, with its value, in order.
pub struct Flags(Vec<(Flag, String)>);

impl Flags {
    pub fn parse(words: &[String]) -> Result<Self> {
        // envtest's templates leave an empty word where a flag does not apply.
        let (mut words, mut flags) = (words.iter().filter(|word| !word.is_empty()), Vec::new());
        while let Some(word) = words.next() {
            let (name, value) = match (word.strip_prefix("--"), word.split_at_checked(2)) {
                (Some(long), _) => long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value))),
                (_, Some(("-h", ""))) => ("help", None),
                (_, Some(("-v", level))) => ("v", Some(level).filter(|level| !level.is_empty())),
                _ => return Err(Error::usage(format!("kube-apiserver takes only flags, and {word:?} is none"))),
            };
            let flag = known::find(&name.replace('_', "-"))
                .ok_or_else(|| Error::usage(format!("Kubernetes 1.34's kube-apiserver has no flag --{name}")))?;
            let value = value.or(flag.is_switch.then_some("true")).or_else(|| words.next().map(String::as_str));
            flags.push((flag, value.ok_or_else(|| Error::usage(format!("--{name} needs a value")))?.to_owned()));
        }
        Ok(Self(flags))
    }

    /// Refuses the first flag that asks for what the cluster cannot do.
    pub fn check(&self) -> Result<()> {
        for (Flag { name, treatment, .. }, _) in &self.0 {
            let value = self.last(name).unwrap_or_default();
            match treatment {
                Treatment::Refused(why) if !value.is_empty() && boolean(value) != Some(false) => {
                    return Err(refusal(name, value, why));
                }
                Treatment::Only(usual) if !means_the_same(value, usual) => {
                    return Err(refusal(name, value, &format!("it always behaves as with {usual}")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(flag, _)| flag.name == name).map(|(_, value)| value.as_str())
    }

    /// The last value, unless that is empty.
    pub fn last<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).last().filter(|value| !value.is_empty())
    }

    /// The items of a list, which may be given in several parts.
    pub fn list<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.all(name).flat_map(|value| value.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, |value| boolean(value).ok_or("it is neither true nor false"))
    }

    /// The last value as `parse` reads it. An error names the flag.
    pub fn parsed<T, E: ToString>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        let invalid = |value, why: E| Error::usage(format!("cannot use --{name}={value}: {}", why.to_string()));
        self.last(name).map(|value| parse(value).map_err(|why| invalid(value, why))).transpose()
    }
}

pub fn refusal(name: &str, value: &str, why: &str) -> Error {
    Error::usage(format!(
        "kubeloom cannot honour --{name}={value}: {why}. Leave that out, or run this suite on upstream's programs"
    ))
}

fn means_the_same(value: &str, usual: &str) -> bool {
    match (boolean(usual), duration::parse(usual)) {
        (Some(usual), _) => boolean(value) == Some(usual),
        (_, Ok(usual)) if duration::parse(value).is_ok_and(|value| value == usual) => true,
        // A version may name the component that it is for.
        _ => value.trim_start_matches("kube=") == usual,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags> {
        Flags::parse(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn a_value_follows_an_equals_sign_or_a_space_and_a_switch_needs_none() {
        let flags =
            parse("--cert_dir a  --allow-privileged -v 4 -v=2 --etcd-servers=b,c --etcd-servers d --cert-dir=e=f")
                .unwrap();
        assert_eq!(flags.last("cert-dir"), Some("e=f"));
        assert_eq!(flags.switch("allow-privileged").unwrap(), Some(true));
        assert_eq!(Vec::from_iter(flags.list("etcd-servers")), ["b", "c", "d"]);
    }

    #[test]
    fn a_flag_that_would_change_answers_passes_only_with_its_usual_value() {
        let fault = |line| parse(line).and_then(|flags| flags.check()).err().map(|error| error.to_string());
        let harmless = "--event-ttl=60m --allow-privileged=false --allow-privileged=1 --oidc-issuer-url= --profiling=false \
                        --enable-bootstrap-token-auth=false --max-requests-inflight 800 --insecure-port=0 \
                        --emulated-version=kube=1.34";
        assert_eq!(fault(harmless), None);
        for (line, cause) in [
            ("--event-ttl=1s", "--event-ttl=1s: it always behaves as with 1h"),
            ("--allow-privileged=false", "as with true"),
            ("--enable-bootstrap-token-auth", "cannot honour --enable-bootstrap-token-auth=true"),
            ("--audit-log-path=-", "no audit log"),
            ("--secure-port", "needs a value"),
            ("--frobnicate", "has no flag --frobnicate"),
            ("--profiling false", r#""false" is none"#),
            ("é", "is none"),
        ] {
            assert!(fault(line).unwrap().contains(cause), "{line}: {:?}", fault(line));
        }
    }
}
