//! The Secrets that hold a service account's token.

/// Their `type`.
pub const TYPE: &str = "kubernetes.io/service-account-token";
/// The annotation that names the account.
pub const ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";
/// The annotation with the `uid` of the account that the token was made for.
pub const ACCOUNT_UID: &str = "kubernetes.io/service-account.uid";
