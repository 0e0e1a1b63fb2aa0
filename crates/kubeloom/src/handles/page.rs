//! One page of a list, read so that an object that does not fit its type spoils no other.

use kube::core::ListMeta;
use serde::Deserialize;
use serde::de::DeserializeOwned;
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
        // One pass is enough for nearly every page.
        let (mut body, misfits) = serde_json::from_slice(json).map(|body| (body, vec![])).or_else(|_| sift(json))?;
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
