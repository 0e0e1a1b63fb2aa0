//! The groups of flags that commands share, each with its behaviour.

mod controllers;
mod deleting;
mod files;
pub mod lists;
mod merging;
mod page;
mod part;
mod reading;
mod record;
mod selecting;
mod targets;
mod words;
mod writing;

pub use controllers::Controllers;
pub use deleting::{Cascading, Deleting};
pub use files::Files;
pub use lists::List;
pub use merging::Merging;
pub use page::Page;
pub use part::Part;
pub use reading::Untyped;
pub use record::Record;
pub use selecting::SelectorText;
pub use targets::{Found, Reach, Target, Targets};
pub use words::names_of;
pub use writing::{DryRunFlag, Writing};
