//! Who made a write.

/// Who made a write. [Auditors](crate::Store::audit) hear it, and the store keeps none of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Author<'a> {
    /// The user's name; empty for the store's own upkeep.
    pub user: &'a str,
    /// The field manager, which tells apart the programs of one user.
    pub manager: &'a str,
    /// The serial number of the request that it is part of. A controller makes none.
    pub request: Option<u64>,
}
