//! Keeping a Secret's values out of errors, which end up in logs.
//!
//! A server that cannot decode a patch quotes it, or the whole patched object with keys that the caller never sent.

use super::Error;

const PATCH_FAULT: &str = "Invalid value: \"";
/// What comes before a value that is printed in Go's notation, to the end of the message.
const BEFORE_VALUES: [&str; 2] = [", got ", "map["];

impl Error {
    pub(super) fn conceal_values(&mut self) {
        let Some(status) = &mut self.0.status else { return };
        let quotes_patch = status.causes().iter().any(|cause| cause.field == "patch");
        let conceal = match status.code {
            _ if quotes_patch => conceal_patch,
            500 => conceal_rest,
            _ => return,
        };
        let causes = status.details.iter_mut().flat_map(|details| &mut details.causes).map(|cause| &mut cause.message);
        causes.chain([&mut status.message, &mut self.0.message]).for_each(conceal);
    }
}

fn conceal_patch(message: &mut String) {
    let Some((before, rest)) = message.split_once(PATCH_FAULT) else { return };
    let mut is_escaped = false;
    let ends_quote = |letter: char| {
        let was_escaped = is_escaped;
        is_escaped = letter == '\\' && !was_escaped;
        letter == '"' && !was_escaped
    };
    *message = format!("{before}{PATCH_FAULT}***\"{}", rest.split_once(ends_quote).unwrap_or_default().1);
}

fn conceal_rest(message: &mut String) {
    if let Some(end) = BEFORE_VALUES.iter().filter_map(|words| message.find(words)).min() {
        message.truncate(end);
    }
}
