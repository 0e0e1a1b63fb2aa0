//! One value of a kubeconfig, by a dotted path such as `contexts.work.namespace`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{self, Field, Type};
use kubeloom_api::{decode, go};
use serde_json::{Value, json};

use super::edit::{Change, put};
use super::{Kubeconfig, Noun, find, refusal};
use crate::{Error, Result};

enum Property<'a> {
    CurrentContext,
    /// kubectl takes it, and stores no change of it.
    Fixed(&'static Type),
    Preferences(Option<&'static Field>),
    Section(Noun),
    Entry(Noun, &'a str),
    Field(Noun, &'a str, &'static Field),
}

impl Kubeconfig {
    /// Sets a text, a Boolean or bytes, by kubectl's path for it, and adds its entry if need be.
    ///
    /// An entry's name may have dots: it runs up to the first word that names a field. Bytes are given as base64.
    ///
    /// ```no_run
    /// # let mut kubeconfig = kubeloom::Kubeconfig::read(&[])?;
    /// kubeconfig.set("clusters.shop.example.com.disable-compression", "true")?;
    /// # Ok::<(), kubeloom::Error>(())
    /// ```
    pub fn set(&mut self, path: &str, text: &str) -> Result<()> {
        self.assign(path, text, |text| {
            decode::base64(text)
                .map_err(|at| refusal(format!("the value for {path} is not base64, from its byte {at}")))
        })
    }

    /// Like [`set`](Self::set), but bytes are given as they are.
    pub fn set_raw(&mut self, path: &str, text: &str) -> Result<()> {
        self.assign(path, text, |text| Ok(text.into()))
    }

    fn assign(&mut self, path: &str, text: &str, bytes: impl Fn(&str) -> Result<Vec<u8>>) -> Result<()> {
        let value = |ty: &Type| match ty {
            _ if text.is_empty() => Err(refusal(format!("the value for {path} is empty")).with_hint("unset clears it")),
            Type::String => Ok(json!(text)),
            Type::Bool => go::boolean(text).map(Value::Bool).ok_or_else(|| refusal(format!("{path} is true or false"))),
            Type::Bytes => Ok(BASE64_STANDARD.encode(bytes(text)?).into()),
            _ => Err(not_single(path)),
        };
        let property = Property::at(path)?;
        self.change(|change| match property {
            Property::CurrentContext => change.choose(value(&Type::String)?.text()),
            Property::Fixed(ty) => value(ty).map(drop),
            Property::Preferences(Some(field)) => change.prefer(Some((&field.name, value(&field.ty)?))),
            Property::Field(noun, name, field) => change.put(noun, name, field, value(&field.ty)?),
            Property::Entry(noun, _) => Err(not_single(path).with_hint(fields_hint(noun))),
            Property::Preferences(None) | Property::Section(_) => Err(not_single(path)),
        })
    }

    /// Clears a field, or removes an entry or all of a kind, by a path as for [`set`](Self::set). An entry that is not
    /// there is an error only if a field of it is named.
    pub fn unset(&mut self, path: &str) -> Result<()> {
        let property = Property::at(path)?;
        self.change(|change| match property {
            Property::CurrentContext => change.choose(""),
            Property::Fixed(_) => Ok(()),
            Property::Preferences(field) => change.prefer(field.map(|field| (field.name.as_str(), Value::Null))),
            Property::Section(noun) => change.remove(noun, |_| true),
            Property::Entry(noun, name) => change.remove(noun, |other| other == name),
            Property::Field(noun, name, field) => {
                find(change.fresh.section(noun), noun.field(), name)?;
                change.put(noun, name, field, Value::Null)
            }
        })
    }
}

impl Change {
    fn put(&mut self, noun: Noun, name: &str, field: &Field, value: Value) -> Result<()> {
        self.update(noun, name, |entry, _| {
            put(entry, &field.name, value);
            Ok(())
        })
    }

    /// Sets one preference, or with `None` clears them all, in the first file that says otherwise.
    fn prefer(&mut self, preference: Option<(&str, Value)>) -> Result<()> {
        let changed = |old: &Value| {
            let mut new = if preference.is_some() { old.clone() } else { Value::Null };
            preference.iter().for_each(|(field, value)| put(&mut new, field, value.clone()));
            (new != *old && !(new.is_blank() && old.is_blank())).then_some(new)
        };
        if changed(&self.fresh.preferences).is_none() {
            return Ok(());
        }
        for path in self.fresh.files.iter().map(AsRef::as_ref).chain([self.fresh.file_to_write()?]) {
            let file = self.drafts.of(path)?;
            if let Some(new) = changed(&file["preferences"]) {
                put(file, "preferences", new);
                break;
            }
        }
        Ok(())
    }
}

impl<'a> Property<'a> {
    fn at(path: &'a str) -> Result<Self> {
        let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
        let unknown = || refusal(format!("a kubeconfig has no property {path:?}"));
        let ty = &schema::kubeconfig().field(first).ok_or_else(unknown)?.ty;
        match (Noun::ALL.into_iter().find(|noun| noun.list() == first), first, rest) {
            (Some(noun), _, None) => Ok(Self::Section(noun)),
            (Some(noun), _, Some(rest)) => Self::in_entry(noun, rest).ok_or_else(|| {
                unknown().with_hint("a path ends at an entry's own field; set-credentials changes what lies deeper")
            }),
            (_, "preferences", None) => Ok(Self::Preferences(None)),
            (_, "preferences", Some(rest)) => Ok(Self::Preferences(Some(ty.field(rest).ok_or_else(unknown)?))),
            (_, "current-context", None) => Ok(Self::CurrentContext),
            (_, _, None) => Ok(Self::Fixed(ty)),
            (_, _, Some(_)) => Err(unknown()),
        }
    }

    /// None if the path goes on past a field.
    fn in_entry(noun: Noun, path: &'a str) -> Option<Self> {
        let mut splits = path.match_indices('.').filter_map(|(at, _)| Some((path.get(..at)?, path.get(at + 1..)?)));
        let with_field = |(name, rest): (&'a str, &'a str)| {
            let word = rest.split('.').next()?;
            Some((name, fields(noun).find(|field| word_for(field) == word)?, word == rest))
        };
        match splits.find_map(with_field) {
            Some((name, field, is_last)) => is_last.then_some(Self::Field(noun, name, field)),
            None => Some(Self::Entry(noun, path)),
        }
    }
}

fn fields(noun: Noun) -> impl Iterator<Item = &'static Field> {
    match schema::kubeconfig().child(&noun.list()).item().child(noun.field()) {
        Type::Struct(known) => known.fields.iter(),
        _ => [].iter(),
    }
}

/// In a path, the fields for impersonation begin with `act-as`, where the file has `as`.
fn word_for(field: &Field) -> String {
    let is_impersonation = field.name.split('-').next() == Some("as");
    format!("{}{}", if is_impersonation { "act-" } else { "" }, field.name)
}

fn fields_hint(noun: Noun) -> String {
    let single = fields(noun).filter(|field| matches!(field.ty, Type::String | Type::Bool | Type::Bytes));
    format!("end the path with one of {}", single.map(word_for).collect::<Vec<_>>().join(", "))
}

fn not_single(path: &str) -> Error {
    refusal(format!("{path} names no single value"))
}
