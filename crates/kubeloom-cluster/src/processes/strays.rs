//! Finding the descendants that have left their process group, by a variable that they inherit. It takes Linux's `/proc`.

use std::fs;
use std::path::Path;

use super::system;

pub const MARK: &str = "KUBELOOM_PROCESS_GROUP";
/// A process may fork between being found and being killed, and is still found for a moment afterwards.
const MAX_ROUNDS: usize = 100;

/// Kills each process whose mark has this value.
pub fn kill(mark: &Path) {
    let variable = [MARK.as_bytes(), b"=", mark.as_os_str().as_encoded_bytes()].concat();
    let stray = |entry: fs::DirEntry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        fs::read(entry.path().join("environ"))
            .ok()?
            .split(|byte| *byte == 0)
            .any(|it| it == variable)
            .then_some(process)
    };
    for _ in 0..MAX_ROUNDS {
        if fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(stray).map(system::kill).count() == 0 {
            return;
        }
    }
}
