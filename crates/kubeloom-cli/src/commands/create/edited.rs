//! `create --edit`

use kubeloom::{Manifest, Manifests, Object};

use crate::commands::edit::Draft;
use crate::error::{Error, Result};
use crate::print;

/// What the user makes of an object in the editor, which opens again while the text cannot be read. If they change
/// nothing, nothing is to be created.
pub fn revised(draft: &Draft, original: &Object) -> Result<Manifests> {
    let mut problems = Vec::new();
    while draft.open()? || problems.is_empty() {
        match Manifests::read(draft.path()) {
            Ok(manifests) if manifests.is_empty() => {
                return Err(Error::usage("the edit is cancelled, as the file holds no object"));
            }
            Ok(manifests) if manifests.iter().map(Manifest::value).eq([&**original]) => {
                print::note("Edit cancelled, no changes made.");
                return Ok(Manifests::default());
            }
            Ok(manifests) => return Ok(manifests),
            Err(error) => problems = vec![error.to_string()],
        }
        draft.note_refusal(&problems)?;
    }
    Err(Error::Several(problems))
}
