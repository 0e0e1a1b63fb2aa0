//! Deciding the fate of requests one by one, which a fault's pattern cannot.

use super::LoggedRequest;

/// Sees each authorized request but for dry runs, on either side of its being carried out.
pub trait Tap: Send + Sync {
    fn before(&self, request: &LoggedRequest) -> Option<Fate>;

    fn after(&self, request: &LoggedRequest) -> Option<Fate>;
}

/// What a request gets in place of its reply.
#[derive(Clone, Copy)]
pub enum Fate {
    Status(u16),
    LostReply,
    /// Nothing, ever: its sender is as good as dead.
    Silence,
}
