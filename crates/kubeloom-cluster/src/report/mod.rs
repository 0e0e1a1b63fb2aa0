//! A run as a page.
//!
//! While the cluster runs, the `recorder` only puts pointers on a bounded `tape`. All else waits until a page is asked
//! for: `steps` and `objects` turn the tape into the `data` that the page's scripts draw, `alignment` pairs the steps
//! of two runs, and `document` wraps it up with the `assets`. No text gets into the data but through `texts`, which
//! masks the `secrets` and whatever is `sought` of them.

mod actors;
mod alignment;
mod data;
mod document;
mod explored;
mod objects;
mod recorder;
mod recording;
mod secrets;
mod sought;
mod steps;
mod tape;
#[cfg(test)]
mod tests;
mod texts;
mod versions;

pub(crate) use actors::EXPLORER;
pub(crate) use explored::{Explored, Shown};
pub use recorder::Recorder;
pub use recording::Recording;
pub(crate) use secrets::Secrets;
pub(crate) use tape::Note;
