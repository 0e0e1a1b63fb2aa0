//! Names that are made from other names.

use ring::digest::{SHA256, digest};

const HASH_BYTES: usize = 8;

/// As much of `name` as fits in `limit`, then a hash of `identity`. It is valid as a name and as a label's value,
/// whatever `name` is, and must stay the same from one release to the next.
pub(crate) fn hashed_name(name: &str, identity: &str, limit: usize) -> String {
    let hash = digest(&SHA256, identity.as_bytes());
    let hash: String = hash.as_ref().iter().take(HASH_BYTES).map(|byte| format!("{byte:02x}")).collect();
    let letters = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' });
    let start: String = letters.take(limit.saturating_sub(hash.len() + 1)).collect();
    format!("{start}-{hash}").trim_start_matches('-').to_ascii_lowercase()
}
