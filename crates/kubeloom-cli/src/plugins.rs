//! Programs on `PATH` that extend kubectl: `kubectl-view_secret-all` is the command `view-secret all`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;

use crate::error::Error;
use crate::path;

const PREFIX: &str = "kubectl-";
/// No file's name is longer.
const MAX_NAME_BYTES: usize = 255;

pub struct Plugin {
    pub path: PathBuf,
    /// What follows `kubectl-` in the file's name.
    pub name: String,
}

impl Plugin {
    /// The one command of kubectl's to which a plugin may add a subcommand.
    pub const EXTENSIBLE: &str = "create";
    /// kubectl's commands that only print help. Like its others, they cannot be a plugin's name.
    pub const TOPICS: [&str; 3] = ["help", "options", "alpha"];
    /// Our command that gives way to a plugin or an alias of its name, which is what kubectl would have run.
    pub const YIELDING: &str = "tree";

    /// The one that `words` run, and its arguments. `builtin` is the path of the command that they name, if any.
    pub fn in_place_of<'a>(builtin: &[String], words: &'a [OsString]) -> Option<(Self, &'a [OsString])> {
        let first = words.first()?.to_str()?;
        match builtin {
            [] if !Self::TOPICS.contains(&first) => Self::named_by(words, 1),
            [only] if only == Self::YIELDING => Self::named_by(words, 1),
            [only] if only == Self::EXTENSIBLE => Self::named_by(words, 2),
            _ => None,
        }
    }

    /// The one that the most of the first `words` name, and no fewer than `least`, with the words that are left.
    fn named_by(words: &[OsString], least: usize) -> Option<(Self, &[OsString])> {
        let steps = words.iter().map_while(|word| word.to_str().filter(|it| !it.starts_with('-') && !it.contains('/')));
        let steps: Vec<_> = steps.take(MAX_NAME_BYTES).map(|step| step.replace('-', "_")).collect();
        (least..=steps.len()).rev().find_map(|count| {
            let name = steps.get(..count)?.join("-");
            Some((Self { path: path::programs(&format!("{PREFIX}{name}")).next()?, name }, words.get(count..)?))
        })
    }

    /// Every file that is named like one, whether or not it can be run, by folder and then by name.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for folder in path::folders()
            .into_iter()
            .unique_by(|it| it.as_os_str().to_owned())
            .filter(|it| !it.as_os_str().is_empty())
        {
            let files = fs::read_dir(&folder).into_iter().flatten().flatten();
            let files = files.filter(|file| file.file_type().is_ok_and(|kind| !kind.is_dir()));
            let found = files.filter_map(|file| {
                let name = file.file_name().to_str()?.strip_prefix(PREFIX)?.to_owned();
                Some(Self { path: file.path().components().collect(), name })
            });
            all.extend(found.sorted_by(|one, other| one.name.cmp(&other.name)));
        }
        all
    }

    /// The words that run it.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.name.split('-').map(|step| step.replace('_', "-"))
    }

    pub fn is_executable(&self) -> bool {
        path::is_executable(&self.path)
    }

    /// The program that completes its arguments.
    pub fn completer(&self) -> Option<PathBuf> {
        path::programs(&format!("kubectl_complete-{}", self.name)).next()
    }

    /// Becomes the plugin, which so has this program's environment, streams, signals and exit code.
    pub fn run(&self, arguments: &[OsString]) -> Error {
        let cause = Command::new(&self.path).args(arguments).exec();
        Error::io(format!("run the plugin {}", self.path.display()))(cause)
    }
}
