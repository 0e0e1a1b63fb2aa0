//! Changes to a node's taints, in kubectl's syntax. It does no I/O.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{label_value, qualified_name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::TaintEffect;
use crate::{Error, ErrorKind, Object, Result};

/// Taints to add and to remove in one write.
///
/// ```
/// # fn main() -> kubeloom::Result<()> {
/// let mut node = serde_json::json!({"spec": {"taints": [{"key": "new", "effect": "NoSchedule"}]}}).into();
/// kubeloom::nodes::TaintEdit::parse(["gpu=large:NoSchedule", "new-"])?.apply_to(&mut node)?;
/// assert_eq!(node["spec"]["taints"][0]["value"], "large");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct TaintEdit {
    added: Vec<Spec>,
    removed: Vec<Spec>,
    overwrites: bool,
}

/// `KEY[=VALUE]:EFFECT`, or `KEY` for every effect.
#[derive(Clone, Debug)]
struct Spec {
    text: String,
    key: String,
    value: String,
    effect: Option<TaintEffect>,
}

impl TaintEdit {
    /// Reads `KEY[=VALUE]:EFFECT` as a taint to add, and `KEY-` or `KEY:EFFECT-` as those to remove. A removal's value
    /// is ignored. No taint may be added twice, or both added and removed.
    pub fn parse(words: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut edit = Self::default();
        for word in words {
            match word.as_ref().strip_suffix('-') {
                Some(text) => edit.removed.push(Spec::parse(text)?),
                None => edit.added.push(Spec::parse(word.as_ref())?),
            }
        }
        for (place, taint) in edit.added.iter().enumerate() {
            let fault = match taint.effect {
                None => "has no effect; write KEY[=VALUE]:EFFECT",
                _ if edit.added.iter().take(place).any(|it| it.matches(&taint.json())) => "is added twice",
                _ if edit.removed.iter().any(|it| it.matches(&taint.json())) => "is both added and removed",
                _ => continue,
            };
            return Err(invalid(format!("the taint {:?} {fault}", taint.text)));
        }
        Ok(edit)
    }

    /// Lets a taint replace one with the same key and effect.
    pub fn overwriting(self) -> Self {
        Self { overwrites: true, ..self }
    }

    /// The effect of each taint that it adds.
    pub fn added_effects(&self) -> impl Iterator<Item = TaintEffect> {
        self.added.iter().filter_map(|taint| taint.effect)
    }

    /// Whether it removes any.
    pub fn removes(&self) -> bool {
        !self.removed.is_empty()
    }

    /// Puts the new taints first, as kubectl does. It fails, and leaves `node` as it was, if a taint to remove is not
    /// there, or one to add is and may not be [overwritten](Self::overwriting).
    pub fn apply_to(&self, node: &mut Object) -> Result<()> {
        let mut kept = node.at("spec.taints").items().to_vec();
        let mut take_out = |spec: &Spec| kept.extract_if(.., |taint| spec.matches(taint)).count() > 0;
        if let Some(Spec { text, .. }) = self.added.iter().find(|spec| take_out(spec) && !self.overwrites) {
            let problem = format!("the node {:?} has a taint with the key and effect of {text}", node.name());
            return Err(Error::new(ErrorKind::AlreadyExists, problem));
        }
        if let Some(Spec { text, .. }) = self.removed.iter().find(|spec| !take_out(spec)) {
            return Err(invalid(format!("the taint {text:?} is not found on the node {:?}", node.name())));
        }
        match Vec::from_iter(self.added.iter().map(Spec::json).chain(kept)) {
            taints if taints.is_empty() => drop(node.field("spec").unset("taints")),
            taints => node.field("spec").set("taints", taints),
        }
        Ok(())
    }
}

impl Spec {
    fn parse(text: &str) -> Result<Self> {
        let faulty = |fault: &str| invalid(format!("{text:?} is no taint: {fault}"));
        let (key, value, effect) = match text.split_once(':') {
            None if text.contains('=') => return Err(faulty("a value must be followed by :EFFECT")),
            None => (text, "", None),
            Some((pair, effect)) => {
                let effect = TaintEffect::deserialize(json!(effect))
                    .map_err(|_| faulty("the effect must be NoSchedule, PreferNoSchedule or NoExecute"))?;
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                (key, value, Some(effect))
            }
        };
        match qualified_name(key).into_iter().chain(label_value(value)).next() {
            Some(fault) => Err(faulty(&fault)),
            None => Ok(Self { text: text.into(), key: key.into(), value: value.into(), effect }),
        }
    }

    fn matches(&self, taint: &Value) -> bool {
        taint["key"] == self.key && self.effect.is_none_or(|effect| taint["effect"] == effect.name())
    }

    fn json(&self) -> Value {
        let mut taint = json!({"key": self.key, "effect": self.effect});
        if !self.value.is_empty() {
            taint.set("value", self.value.as_str());
        }
        taint
    }
}

fn invalid(problem: String) -> Error {
    Error::new(ErrorKind::Invalid, problem)
}
