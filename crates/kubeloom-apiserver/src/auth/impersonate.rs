//! The `Impersonate-*` headers.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderValue};
use kubeloom_api::status::Status;
use kubeloom_api::user::{User, service_account_in};
use kubeloom_store::Store;
use percent_encoding::percent_decode_str;

use super::{Access, RightsRecorder, authorize};

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user that `headers` ask to act as, if they do and `asker` may take on each part of that identity.
pub fn impersonate(
    store: &Store,
    rights: &dyn RightsRecorder,
    asker: &User,
    headers: &HeaderMap,
) -> Result<Option<User>, Status> {
    if !headers.keys().any(|header| header.as_str().starts_with("impersonate-")) {
        return Ok(None);
    }
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let [name, uid] =
        ["impersonate-user", "impersonate-uid"].map(|header| headers.get(header).map(text).unwrap_or_default());
    let groups: Vec<_> = headers.get_all("impersonate-group").iter().map(text).collect();
    let mut extra = BTreeMap::<_, Vec<_>>::new();
    for (header, value) in headers {
        if let Some(key) = header.as_str().strip_prefix("impersonate-extra-") {
            extra.entry(percent_decode_str(key).decode_utf8_lossy().into_owned()).or_default().push(text(value));
        }
    }
    if name.is_empty() {
        let nothing_else = groups.is_empty() && extra.is_empty() && uid.is_empty();
        let why = "requested groups, a uid or extra fields without impersonating a user";
        return if nothing_else { Ok(None) } else { Err(Status::internal(why)) };
    }

    let may = |access: Access<'_>| {
        let access = Access { verb: "impersonate", ..access };
        rights.note(asker, &access);
        authorize(store, asker, &access)
    };
    let account = service_account_in(&name);
    may(match account {
        Some((namespace, name)) => Access { resource: "serviceaccounts", namespace, name, ..Access::default() },
        None => Access { resource: "users", name: &name, ..Access::default() },
    })?;
    for name in &groups {
        may(Access { resource: "groups", name, ..Access::default() })?;
    }
    for (subresource, values) in &extra {
        for name in values {
            may(Access { group: AUTHENTICATION, resource: "userextras", subresource, name, ..Access::default() })?;
        }
    }
    if !uid.is_empty() {
        may(Access { group: AUTHENTICATION, resource: "uids", name: &uid, ..Access::default() })?;
    }

    let mut user = match account {
        Some((namespace, name)) if groups.is_empty() => User::service_account(namespace, name),
        _ => User::new(&name, groups),
    };
    (user.uid, user.extra) = (uid, extra);
    Ok(Some(user))
}
