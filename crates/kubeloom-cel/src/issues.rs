//! The mistakes in an expression, shown as upstream shows them.

const MAX_SHOWN: usize = 100;
/// A longer line is not quoted.
const MAX_QUOTED: usize = 16 << 10;

#[derive(Default)]
pub struct Issues {
    /// Each with the byte of the source that it points at, unless it is about the whole.
    shown: Vec<(Option<usize>, String)>,
    count: usize,
}

impl Issues {
    pub fn report(&mut self, at: impl Into<Option<usize>>, message: impl ToString) {
        self.count = self.count.saturating_add(1);
        if self.count <= MAX_SHOWN {
            self.shown.push((at.into(), message.to_string()));
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Reports once more all but the first `earlier`.
    pub fn repeat_after(&mut self, earlier: usize) {
        for (at, message) in self.shown.get(earlier..).unwrap_or_default().to_vec() {
            self.report(at, message);
        }
    }

    /// All of them in the order of the source, each above its line and a caret.
    pub fn render(mut self, source: &str) -> String {
        self.shown.sort_by_key(|(at, _)| *at);
        let shown = self.shown.iter().map(|(at, message)| match at.and_then(|at| source.split_at_checked(at)) {
            Some((before, after)) => located(before, after, message),
            None => format!("ERROR: <input>:-1:0: {message}"),
        });
        let rest = (self.count > MAX_SHOWN).then(|| format!("{} more errors were truncated", self.count - MAX_SHOWN));
        shown.chain(rest).collect::<Vec<_>>().join("\n")
    }
}

fn located(before: &str, after: &str, message: &str) -> String {
    let (left, right) = (before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after));
    let (line, column) = (before.matches('\n').count() + 1, left.chars().count() + 1);
    let heading = format!("ERROR: <input>:{line}:{column}: {message}");
    if left.len() + right.len() > MAX_QUOTED || (before.is_empty() && after.is_empty()) {
        return heading;
    }
    let dots: String = left.chars().map(|letter| if letter.is_ascii() { '.' } else { '．' }).collect();
    let caret = if right.starts_with(|letter: char| !letter.is_ascii()) { '＾' } else { '^' };
    format!("{heading}\n | {}\n | {dots}{caret}", [left, right].concat().replace('\t', " "))
}
