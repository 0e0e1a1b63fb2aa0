//! The names of plugins, and what a plugin's own completer offers.

use std::ffi::OsString;
use std::process::Stdio;

use tokio::process::Command;

use super::offers::Offers;
use crate::arguments::Partial;
use crate::plugins::Plugin;

/// The next word of each plugin whose name begins with the `typed` ones.
pub fn names(line: &Partial, typed: &[OsString], start: &str) -> Offers {
    if !line.path.is_empty() && line.path != [Plugin::EXTENSIBLE] && line.path != [Plugin::YIELDING] {
        return Offers::default();
    }
    let next = Plugin::all().into_iter().filter(Plugin::is_executable).filter_map(|plugin| {
        let mut words = plugin.words();
        let next = typed.iter().all(|word| words.next().is_some_and(|own| *word == *own)).then(|| words.next())??;
        Some((next, format!("The plugin {}", plugin.path.display())))
    });
    Offers::described(next, start)
}

/// None unless the `typed` words name a plugin, or begin to.
pub async fn arguments(line: &Partial, typed: &[OsString], start: &str) -> Option<Offers> {
    let Some((plugin, arguments)) = Plugin::in_place_of(&line.path, typed) else {
        return Some(names(line, typed, start))
            .filter(|it| !it.is_empty() && line.path.is_empty() && !typed.is_empty());
    };
    let mut offers = Offers::files();
    if let Some(completer) = plugin.completer() {
        let mut command = Command::new(completer);
        let ended = command.args(arguments).arg(start).stdin(Stdio::null()).kill_on_drop(true).output().await;
        if let Some(ended) = ended.ok().filter(|ended| ended.status.success()) {
            offers = Offers::from_text(&String::from_utf8_lossy(&ended.stdout));
        }
    }
    Some(names(line, typed, start).and(offers))
}
