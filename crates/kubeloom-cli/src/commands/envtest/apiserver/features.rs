//! `--feature-gates` and `--runtime-config`. The cluster has upstream's defaults, so they pass where they ask for those.

use kubeloom_api::go::boolean;
use kubeloom_api::schema::builtin_resources;

use super::flags::{Flags, refusal};
use crate::error::{Error, Result};

/// Each of upstream's gates as `Name=default`. `cargo xtask generate` writes the file.
const GATES: &str = include_str!("feature-gates.txt");

/// The gates that change only how upstream goes about its work, or only what another program does.
const TUNING_GATES: [&str; 14] = [
    "APIResponseCompression",
    "APIServerIdentity",
    "APIServingWithRoutine",
    "ConcurrentWatchObjectDecode",
    "ContextualLogging",
    "DetectCacheInconsistency",
    "InOrderInformers",
    "ListFromCacheSnapshot",
    "LoggingAlphaOptions",
    "LoggingBetaOptions",
    "SizeBasedListCostEstimate",
    "UnauthenticatedHTTP2DOSMitigation",
    "WatchCacheInitializationPostStartHook",
    "WatchListClient",
];

pub fn check(flags: &Flags) -> Result<()> {
    for (entry, name, is_on) in entries(flags, "feature-gates")? {
        let name = name.trim_start_matches("kube:");
        let usual = GATES.lines().find_map(|line| boolean(line.strip_prefix(name)?.strip_prefix('=')?));
        let usual = usual.ok_or_else(|| Error::usage(format!("Kubernetes 1.34 has no feature gate {name:?}")))?;
        // Most beta gates are on, so even `AllBeta=false` changes something.
        if name == "AllBeta" || is_on != usual && !TUNING_GATES.contains(&name) {
            return Err(refusal("feature-gates", entry, "each gate has the default of Kubernetes 1.34"));
        }
    }
    for (entry, name, is_on) in entries(flags, "runtime-config")? {
        if is_served(name) != Some(is_on) {
            return Err(refusal("runtime-config", entry, "it serves the APIs that Kubernetes 1.34 does by default"));
        }
    }
    Ok(())
}

/// Each `name=true` or `name=false`, whole and in parts. A name alone is on.
fn entries<'a>(flags: &'a Flags, flag: &'a str) -> Result<Vec<(&'a str, &'a str, bool)>> {
    let read = |entry: &'a str| {
        let (name, value) = entry.split_once('=').unwrap_or((entry, "true"));
        let is_on = boolean(value.trim())
            .ok_or_else(|| Error::usage(format!("cannot use --{flag}={entry}: it is neither true nor false")))?;
        Ok((entry, name.trim(), is_on))
    };
    flags.list(flag).map(read).collect()
}

/// Whether all that `name` stands for is served, or none of it. None if only some is.
fn is_served(name: &str) -> Option<bool> {
    let (group, version, plural) = match Vec::from_iter(name.split('/'))[..] {
        ["api", "alpha" | "beta"] => return Some(false),
        ["api", "ga"] => return Some(true),
        ["api", "all"] => return None,
        [version] | ["api" | "", version] => ("", version, None),
        ["api" | "", version, plural] => ("", version, Some(plural)),
        [group, version] => (group, version, None),
        [group, version, plural] => (group, version, Some(plural)),
        _ => return None,
    };
    let mut in_version = builtin_resources().iter().filter(|it| it.group == group && it.version == version);
    Some(in_version.any(|resource| plural.is_none_or(|plural| resource.plural == plural)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(flag: &str) -> bool {
        check(&Flags::parse(&[flag.into()]).unwrap()).is_ok()
    }

    #[test]
    fn a_gate_passes_at_its_default_or_if_it_only_tunes() {
        for gates in
            ["SidecarContainers=true,kube:ImageVolume=false", "APIResponseCompression=false", "AllAlpha=false", ""]
        {
            assert!(passes(&format!("--feature-gates={gates}")), "{gates}");
        }
        for gates in
            ["ImageVolume=true", "WatchList=false", "AllAlpha=true", "AllBeta=false", "Image=false", "ImageVolume=no"]
        {
            assert!(!passes(&format!("--feature-gates={gates}")), "{gates}");
        }
        assert!(TUNING_GATES.iter().all(|gate| GATES.contains(&format!("\n{gate}="))));
    }

    #[test]
    fn an_api_passes_as_it_is_served() {
        for apis in [
            "batch/v1",
            "api/v1=true,v1=true",
            "api/beta=false",
            "resource.k8s.io/v1beta1=false",
            "apps/v1/deployments=true",
        ] {
            assert!(passes(&format!("--runtime-config={apis}")), "{apis}");
        }
        for apis in [
            "batch/v1=false",
            "api/all=true",
            "api/all=false",
            "api/alpha",
            "admissionregistration.k8s.io/v1beta1=true",
        ] {
            assert!(!passes(&format!("--runtime-config={apis}")), "{apis}");
        }
    }
}
