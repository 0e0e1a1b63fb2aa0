//! Upstream's feature gates with their defaults. Its help leaves out those that are locked, and its metrics do not.

use anyhow::Result;

use super::get_text;
use crate::reference::Reference;

/// `Name=true` or `Name=false` on each line.
pub fn table(reference: &Reference) -> Result<String> {
    let metrics = get_text(reference, "/metrics")?;
    let row = |line: &str| {
        let (name, rest) = line.strip_prefix(r#"kubernetes_feature_enabled{name=""#)?.split_once('"')?;
        Some(format!("{name}={}\n", rest.ends_with(" 1")))
    };
    Ok(metrics.lines().filter_map(row).collect())
}
