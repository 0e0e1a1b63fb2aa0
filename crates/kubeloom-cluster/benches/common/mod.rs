//! What the benchmarks share.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn resident_kib() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("the kernel gives no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
