//! Holds the tables that compare clients to a program, so that they name no call that is not run.

use std::fs::read_to_string;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::shell::root;
use crate::tally::Tally;

const PAGE: &str = "docs/other-clients.md";

/// Each code span in the column `client` must be in a file under `sources`, however it is wrapped there.
pub fn calls_are_in(client: &str, sources: &str) -> Result<Tally> {
    let mut code = String::new();
    for entry in WalkDir::new(root().join(sources)) {
        let entry = entry?;
        if entry.file_type().is_file() {
            code.extend(read_to_string(entry.path())?.lines().filter(|line| !is_comment(line)).map(unspaced));
        }
    }

    let (page, mut tally) = (read_to_string(root().join(PAGE))?, Tally::default());
    let calls = code_spans(&page, client);
    ensure!(!calls.is_empty(), "{PAGE} has no calls in a column {client}");
    for call in calls {
        tally.check(code.contains(&unspaced(call)), &format!("{PAGE} names `{call}`, which is not in {sources}"));
    }
    Ok(tally)
}

/// Those under `heading`, in every table that has it.
fn code_spans<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let tables = page.split("\n\n").filter_map(|block| {
        let mut rows = block.lines();
        let column = rows.next()?.split('|').position(|cell| cell.trim() == heading)?;
        Some(rows.filter_map(move |row| row.split('|').nth(column)))
    });
    tables.flatten().flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "*"].iter().any(|mark| line.trim_start().starts_with(mark))
}

fn unspaced(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::code_spans;

    #[test]
    fn a_column_is_read_from_each_table_that_has_it() {
        let page = "| A | B |\n|---|---|\n| `a` | `b`, or `c` |\n\n`d`\n\n| A |\n|---|\n| `e` |\n\n| B |\n|---|\n| None |\n| `f` |";
        assert_eq!(code_spans(page, "B"), ["b", "c", "f"]);
    }
}
