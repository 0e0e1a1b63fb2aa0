//! One page of a list, read so that an object that does not fit its type spoils no other.

use std::fmt;

use kube::core::ListMeta;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::table::null_as_empty;
use crate::{Error, Kind, Misfit};

pub(super) struct Page<T> {
    pub metadata: ListMeta,
    pub items: Vec<T>,
    pub misfits: Vec<Error>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "T: Deserialize<'de>")]
struct Body<T> {
    #[serde(default)]
    api_version: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    metadata: ListMeta,
    #[serde(deserialize_with = "null_as_empty")]
    items: Vec<T>,
}

impl<T: DeserializeOwned> Page<T> {
    /// `set_type` tells each item its `apiVersion` and `kind`, which the server writes only on the list.
    pub fn read(json: &[u8], set_type: fn(&mut T, &str, &str)) -> serde_json::Result<Self> {
        // One pass is enough for nearly every page. Checking the text as a whole is quicker than string by string.
        let body = str::from_utf8(json).map_or_else(|_| serde_json::from_slice(json), serde_json::from_str);
        let (mut body, misfits) = body.map(|body| (body, vec![])).or_else(|_| sift(json))?;
        let kind = item_kind(&body.kind);
        body.items.iter_mut().for_each(|item| set_type(item, &body.api_version, kind));
        Ok(Self { metadata: body.metadata, items: body.items, misfits })
    }
}

fn sift<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<(Body<T>, Vec<Error>)> {
    let Body::<&RawValue> { api_version, kind, metadata, items: unread } = serde_json::from_slice(json)?;
    let (mut items, mut misfits) = (Vec::new(), Vec::new());
    for item in unread {
        match serde_json::from_str(item.get()) {
            Ok(item) => items.push(item),
            Err(cause) => {
                let mut object = Misfit::read(item.get().as_bytes());
                object.set_type(&api_version, item_kind(&kind));
                misfits.push(Misfit::error(object, &cause));
            }
        }
    }
    Ok((Body { api_version, kind, metadata, items }, misfits))
}

fn item_kind(list_kind: &str) -> &str {
    list_kind.strip_suffix("List").unwrap_or(list_kind)
}

/// The token for the next page, if there is one and it comes before the items, as it does for built-in kinds.
pub(super) fn leading_token(json: &[u8]) -> Option<String> {
    let mut token = None;
    // It fails for the fields that are left unread. Any other fault is found when the page is read.
    let _ = serde_json::Deserializer::from_slice(json).deserialize_map(LeadingToken(&mut token));
    token.filter(|token| !token.is_empty())
}

struct LeadingToken<'a>(&'a mut Option<String>);

impl<'de> Visitor<'de> for LeadingToken<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        loop {
            match fields.next_key()? {
                Some("metadata") => return fields.next_value().map(|it: ListMeta| *self.0 = it.continue_),
                Some("items") | None => return Ok(()),
                Some(_) => fields.next_value().map(|IgnoredAny| ())?,
            }
        }
    }
}
