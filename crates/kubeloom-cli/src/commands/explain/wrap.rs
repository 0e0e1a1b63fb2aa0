//! The two ways in which descriptions are broken into lines.

use itertools::Itertools;

/// Breaks one line at spaces, and keeps those at which it does not break. A word is never split.
pub fn fold(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line, mut used, mut gap) = (Vec::new(), String::new(), 0, String::new());
    for (is_gap, run) in &text.chars().chunk_by(|letter| letter.is_whitespace() && *letter != '\u{a0}') {
        let run: String = run.collect();
        let length = run.chars().count();
        if is_gap {
            (gap, used) = (run, used + length);
            continue;
        }
        // A word that fits on no line stays where it is, if it starts at the margin.
        if used + length.min(width - 1) > width {
            lines.push(std::mem::take(&mut line));
            (gap, used) = (String::new(), 0);
        }
        line.extend([std::mem::take(&mut gap), run]);
        used += length;
    }
    lines.push(if used <= width { line + &gap } else { line });
    lines
}

/// Joins the lines of each paragraph and fills them anew. Indented code stays as it is, and an item of a list or what
/// follows a colon starts a line.
pub fn reflow(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut open) = (Vec::new(), None::<String>);
    for source in text.split('\n') {
        let (is_code, is_blank) = (source.starts_with("    "), source.trim().is_empty());
        // kubectl loses a blank line that follows the very first.
        let is_kept = is_code || is_blank && !lines.is_empty();
        lines.extend(open.take_if(|line| is_code || is_blank || line.ends_with(':') || is_item(source.trim())));
        if is_kept {
            lines.push(if is_code { source.to_owned() } else { String::new() });
            continue;
        }
        for word in source.split_whitespace() {
            lines.extend(open.take_if(|line| line.len() + 1 + word.len() > width));
            open = Some(open.map_or_else(|| word.to_owned(), |line| format!("{line} {word}")));
        }
    }
    lines.extend(open);
    lines
}

/// Whether a line starts with `-`, `*`, `1` or `1.`, and a space.
fn is_item(line: &str) -> bool {
    line.split_once(|letter: char| letter.is_ascii_whitespace()).is_some_and(|(mark, _)| {
        let digits = mark.strip_suffix('.').unwrap_or(mark);
        matches!(mark, "-" | "*") || !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    })
}
