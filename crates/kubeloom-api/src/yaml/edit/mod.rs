//! Changes what a text says, and as little else in it as it can.
//!
//! The syntax tree is walked beside the old value and the new one, and each difference becomes a splice. Layouts
//! are many, so nothing is trusted until the result has been read back.

mod anchors;
mod source;
mod spell;
mod splice;
#[cfg(test)]
mod tests;
mod walk;

use serde_json::Value;

use super::{BOM, YamlError, documents, syntax, write};
use source::Source;
use splice::Splices;
use walk::Editor;

/// The text with `wanted` in place of its first document, which must be a mapping if there is one.
///
/// Comments, order, line ends and later documents stay, and JSON stays JSON. What is new goes last in its mapping or
/// list. What is removed takes the comments on its own lines with it, and a list item also those right above it at its
/// column, unless they hold a commented-out item. An alias is written out if its anchor changes.
///
/// ```
/// let wanted = serde_json::json!({"colour": "blue", "size": 2});
/// assert_eq!(kubeloom_api::yaml::edit("colour: red # for now\n", &wanted)?, "colour: blue # for now\nsize: 2\n");
/// # Ok::<(), kubeloom_api::yaml::YamlError>(())
/// ```
///
/// # Errors
///
/// When the text cannot be read, or is laid out so that the result would not read back as `wanted`.
pub fn edit(text: &str, wanted: &Value) -> Result<String, YamlError> {
    let body = text.trim_start_matches(BOM);
    let newline = Source(body).newline();
    let is_unended = !body.is_empty() && !body.ends_with(['\n', '\r']);
    let ended = [body, if is_unended { newline } else { "" }].concat();
    let before = values_of(&ended)?;

    // The parser takes no carriage returns. This drops them, and moves nothing.
    let outline = ended.replace("\r\n", " \n").replace('\r', "\n");
    let roots = syntax::roots(&outline)?;
    let mut splices = Splices::new(Source(&ended));
    match roots.iter().find(|root| matches!(root.content, syntax::Content::Mapping(_))).zip(before.first()) {
        Some((root, old)) => Editor::run(&mut splices, root, old, wanted),
        None => splices.insert(ended.len(), write(wanted)),
    }
    let edited = splices.apply();

    let expected = || std::iter::once(wanted).chain(before.iter().skip(1));
    // The line end that was added stays if it now ends a blank line that a block scalar keeps.
    let mut endings = edited.strip_suffix(newline).filter(|_| is_unended).into_iter().chain([edited.as_str()]);
    let Some(edited) = endings.find(|text| values_of(text).is_ok_and(|after| after.iter().eq(expected()))) else {
        return Err(YamlError::at(body, 0, "its layout does not allow this change; make it in an editor"));
    };
    Ok([text.strip_suffix(body).unwrap_or_default(), edited].concat())
}

fn values_of(text: &str) -> Result<Vec<Value>, YamlError> {
    Ok(documents(text)?.into_iter().map(|document| document.value).collect())
}
