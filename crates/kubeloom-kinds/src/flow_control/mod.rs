//! The kinds of `flowcontrol.apiserver.k8s.io`.

mod level;
mod schema;

pub use level::PriorityLevel;
pub use schema::FlowSchema;

use super::Traits;

const TRAITS: Traits = Traits { generation: true, ..Traits::BUILT_IN };
/// The name of the schema and the level that nothing limits.
const EXEMPT: &str = "exempt";
