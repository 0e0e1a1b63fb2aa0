//! Who is asking.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The group to which no rule of RBAC applies.
pub const MASTERS: &str = "system:masters";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const ANONYMOUS: &str = "system:anonymous";
/// How the user name of every service account begins.
pub const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// An identity, in the form of the API's `UserInfo`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct User {
    /// The name that role bindings and refusals use.
    #[serde(rename = "username")]
    pub name: String,
    /// What tells it from an earlier user of the same name; may be empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// The groups that it is in.
    pub groups: Vec<String>,
    /// What else its credential says.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// `name`, in `groups` and in the group that says whether it is anonymous.
    pub fn new(name: &str, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut user =
            Self { name: name.into(), groups: groups.into_iter().map(Into::into).collect(), ..Self::default() };
        if !user.is_in(AUTHENTICATED) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(if name == ANONYMOUS { UNAUTHENTICATED } else { AUTHENTICATED }.into());
        }
        user
    }

    /// `name`, in no group of its own.
    pub fn named(name: &str) -> Self {
        Self::new(name, [""; 0])
    }

    /// A user with every right.
    pub fn admin() -> Self {
        Self::new("admin", [MASTERS])
    }

    /// The API server itself, when it changes an object of its own accord.
    pub fn api_server() -> Self {
        Self::new("system:apiserver", [MASTERS])
    }

    /// Whoever comes with no credential.
    pub fn anonymous() -> Self {
        Self::new(ANONYMOUS, [UNAUTHENTICATED])
    }

    /// The user that a service account's token stands for.
    pub fn service_account(namespace: &str, name: &str) -> Self {
        let groups = ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
        Self::new(&format!("{SERVICE_ACCOUNT_PREFIX}{namespace}:{name}"), groups)
    }

    /// Its namespace, if it is a service account.
    pub fn namespace(&self) -> Option<&str> {
        service_account_in(&self.name).map(|(namespace, _)| namespace)
    }

    /// Whether it is [`Self::anonymous`].
    pub fn is_anonymous(&self) -> bool {
        self.name == ANONYMOUS
    }

    /// Whether it is in `group`.
    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }
}

/// The namespace and name in a service account's user name.
pub fn service_account_in(user_name: &str) -> Option<(&str, &str)> {
    user_name.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':').filter(|(_, name)| !name.contains(':'))
}
