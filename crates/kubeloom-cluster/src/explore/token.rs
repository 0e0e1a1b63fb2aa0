//! What is done to a run, and at which write.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::traffic::LoggedRequest;

/// What a shell, or the token's own separators, could take for something else.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'/').remove(b'_');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Disturbance {
    Kill,
    LostReply,
    Conflict,
    ServerError,
    HeldWatch,
    ExpiredWatch,
}

/// A request to change an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    verb: String,
    /// Such as `jobs.batch/status`.
    resource: String,
    /// `NAMESPACE/NAME`, either of which may be empty. As a target, one with no text at all stands for any object.
    object: String,
}

/// A disturbance, and the write that sets it off.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trigger {
    pub disturbance: Disturbance,
    pub target: Write,
    pub turn: Turn,
}

/// Which of the requests for a target is meant, counted since the trigger before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Turn {
    /// How many have stored something before it.
    pub stored: usize,
    /// How many have changed nothing since the last of those. Only a refusal has to know, which comes too early to tell.
    pub idle: usize,
}

/// Names a disturbed run, for [`Explore::replay`](super::Explore::replay).
///
/// As text it is `kill:create:jobs.batch:default/nightly:1`: what happens, and at which of the writes to an object. Those
/// of a pair are joined by `+`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Token(pub(super) Vec<Trigger>);

/// Text that is no [`Token`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no token; copy one from a finding, such as kill:create:jobs.batch:default/nightly:1")]
pub struct TokenError(String);

impl Disturbance {
    /// Those that find the most come first, in case the time runs out.
    pub const ALL: [Self; 6] =
        [Self::Kill, Self::LostReply, Self::HeldWatch, Self::ServerError, Self::Conflict, Self::ExpiredWatch];

    pub fn needs_watch(self) -> bool {
        matches!(self, Self::HeldWatch | Self::ExpiredWatch)
    }

    /// Whether `write` is answered without being carried out.
    pub fn refuses(self, write: &Write) -> bool {
        self == Self::ServerError || self == Self::Conflict && !write.claims_name()
    }

    /// The disturbance of `write`, in words.
    pub fn at(self, write: &Write) -> String {
        match self {
            Self::Kill => format!("killed just after `{write}` was stored"),
            Self::LostReply => format!("the reply to `{write}` lost"),
            Self::Conflict if write.claims_name() => {
                format!("a 409 for `{write}`, stored as if it had been sent twice")
            }
            Self::Conflict => format!("a 409 for `{write}`"),
            Self::ServerError => format!("a 500 for `{write}`"),
            Self::HeldWatch => format!("its watch held back from `{write}` on"),
            Self::ExpiredWatch => format!("its watches expired, having missed `{write}`"),
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Kill => "kill",
            Self::LostReply => "lost",
            Self::Conflict => "409",
            Self::ServerError => "500",
            Self::HeldWatch => "held",
            Self::ExpiredWatch => "expired",
        }
    }
}

impl Write {
    /// None for a read.
    pub fn of(request: &LoggedRequest) -> Option<Self> {
        if matches!(request.verb(), "get" | "list" | "watch") || request.resource().is_empty() {
            return None;
        }
        let parts = [("", request.resource()), (".", request.group()), ("/", request.subresource())];
        let resource =
            parts.iter().filter(|(_, part)| !part.is_empty()).flat_map(|(mark, part)| [*mark, part]).collect();
        let object = format!("{}/{}", request.namespace(), request.name());
        Some(Self { verb: request.verb().into(), resource, object })
    }

    /// The target for a write whose object has another name in each run.
    pub fn to_any_object(&self) -> Self {
        Self { object: String::new(), ..self.clone() }
    }

    /// With the name that the cluster has generated for it, if it had none.
    pub fn named(mut self, generated: &str) -> Self {
        if self.verb == "create" && !self.claims_name() {
            self.object.push_str(generated);
        }
        self
    }

    /// A 409 for such a create says that the object exists, and to be true has to come after it is stored.
    fn claims_name(&self) -> bool {
        self.verb == "create" && !self.object.ends_with('/')
    }

    pub fn takes(&self, write: &Self) -> bool {
        (&self.verb, &self.resource) == (&write.verb, &write.resource)
            && (self.object.is_empty() || self.object == write.object)
    }
}

impl Token {
    /// The same for a run that makes fewer requests which change nothing, as a race may have it.
    pub(super) fn sooner(mut self) -> Self {
        self.0.iter_mut().for_each(|trigger| trigger.turn.idle = 0);
        self
    }

    pub(super) fn and(&self, trigger: Trigger) -> Self {
        Self(self.0.iter().cloned().chain([trigger]).collect())
    }
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        match self.object.split_once('/').unwrap_or_default() {
            ("", "") => Ok(()),
            (namespace, "") => write!(f, " in {namespace}"),
            ("", name) => write!(f, " {name}"),
            _ => write!(f, " {}", self.object),
        }
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |Trigger { disturbance, target: Write { verb, resource, object }, turn }: &Trigger| {
            let [verb, resource, object] = [verb, resource, object].map(|part| utf8_percent_encode(part, ESCAPED));
            let idle = if turn.idle == 0 { String::new() } else { format!(".{}", turn.idle) };
            format!("{}:{verb}:{resource}:{object}:{}{idle}", disturbance.word(), turn.stored + 1)
        };
        f.write_str(&self.0.iter().map(spell).join("+"))
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        let trigger = |text: &str| {
            let [word, verb, resource, object, turn] = text.split(':').collect_array()?;
            let (ordinal, idle) = turn.split_once('.').unwrap_or((turn, "0"));
            let [verb, resource, object] =
                [verb, resource, object].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
            Some(Trigger {
                disturbance: Disturbance::ALL.into_iter().find(|known| known.word() == word)?,
                target: Write { verb, resource, object },
                turn: Turn { stored: ordinal.parse::<usize>().ok()?.checked_sub(1)?, idle: idle.parse().ok()? },
            })
        };
        text.trim().split('+').map(trigger).collect::<Option<_>>().map(Self).ok_or_else(|| TokenError(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_one_word_to_a_shell_and_reads_back() {
        let target = Write { verb: "patch".into(), resource: "roles.rbac".into(), object: "/a:b+c $(d)".into() };
        let trigger = |disturbance, target, idle| Trigger { disturbance, target, turn: Turn { stored: 1, idle } };
        let any = trigger(Disturbance::Conflict, target.to_any_object(), 3);
        let token = Token::default().and(trigger(Disturbance::Kill, target, 0)).and(any);
        assert_eq!(token.to_string(), "kill:patch:roles.rbac:/a%3Ab%2Bc%20%24%28d%29:2+409:patch:roles.rbac::2.3");
        assert_eq!(token.to_string().parse::<Token>().unwrap(), token);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "kill", "kill:create:pods::0", "melt:create:pods::1", "kill:create:pods::1+"] {
            assert!(text.parse::<Token>().is_err(), "{text}");
        }
    }
}
