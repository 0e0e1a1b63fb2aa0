//! What Linux counts for a process.

use std::fs;

use anyhow::{Context, Result};

/// The unit of the times in `/proc`, whatever the kernel's own tick is.
const TICKS_A_SECOND: f64 = 100.0;

pub fn resident_kib(pid: u32) -> Result<f64> {
    status_kib(pid, "VmRSS:")
}

/// The most that was ever resident.
pub fn peak_kib(pid: u32) -> Result<f64> {
    status_kib(pid, "VmHWM:")
}

fn status_kib(pid: u32, label: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let figure = status.lines().find_map(|line| line.strip_prefix(label)?.trim().strip_suffix(" kB")?.parse().ok());
    figure.with_context(|| format!("process {pid} has no resident size"))
}

/// In user and kernel mode, of all its threads and of the children that it has waited for.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    Ok(ticks(&stat).with_context(|| format!("process {pid} has no CPU time"))? / TICKS_A_SECOND)
}

fn ticks(stat: &str) -> Option<f64> {
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name.split_whitespace().skip(11).take(4).map(|field| field.parse::<f64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_found_after_a_name_with_spaces_and_brackets() {
        assert_eq!(super::ticks("7 (a) b) S 1 7 7 0 -1 4194560 90 0 0 0 1000 200 30 4 20 0 3"), Some(1234.0));
    }
}
