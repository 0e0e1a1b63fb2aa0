//! kubectl's lock on a kubeconfig: a file beside it, `FILE.lock`, that exists during a change.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind::AlreadyExists;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Lock(PathBuf);

/// Locks in kubectl's order, so that two who wait cannot each hold what the other needs.
pub(super) fn all(kubeconfigs: &[PathBuf]) -> Result<Vec<Lock>> {
    let (deadline, mut locks, mut held) = (Instant::now() + PATIENCE, Vec::new(), BTreeSet::new());
    let names: BTreeSet<_> = kubeconfigs.iter().map(|path| path.as_os_str()).collect();
    for path in names.into_iter().map(|name| path_for(name.as_ref())) {
        loop {
            match File::create_new(&path) {
                Ok(_) => {
                    held.extend(fs::canonicalize(&path));
                    locks.push(Lock(path));
                    break;
                }
                // Where no lock can be made, kubectl changes nothing either.
                Err(cause) if cause.kind() != AlreadyExists => break,
                // The list names one file in two ways.
                Err(_) if fs::canonicalize(&path).is_ok_and(|path| held.contains(&path)) => break,
                Err(_) if Instant::now() < deadline => std::thread::sleep(PAUSE),
                Err(_) => {
                    let error =
                        Error::new(ErrorKind::Config, format!("the kubeconfig is locked by {}", path.display()));
                    return Err(error.with_hint("remove that file if no other program is changing the kubeconfig"));
                }
            }
        }
    }
    Ok(locks)
}

/// Waits, within reason, for another program's change to end.
pub(super) fn await_release(kubeconfig: &Path) {
    let (path, deadline) = (path_for(kubeconfig), Instant::now() + PATIENCE / 5);
    while path.exists() && Instant::now() < deadline {
        std::thread::sleep(PAUSE);
    }
}

fn path_for(kubeconfig: &Path) -> PathBuf {
    kubeconfig.with_added_extension("lock")
}

impl Drop for Lock {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}
