//! The arguments of `apply` and `diff`.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;

use super::case::{Case, one_in, one_of, one_of_either, sometimes};
use super::lines::{ODD_SELECTORS, SELECTORS, common, label_selector};
use super::{manifests, workloads};

const CASCADES: &str =
    "--cascade=orphan|--cascade=foreground|--cascade=false|--cascade=background|--cascade|--cascade=x";
const GRACE_PERIODS: &str = "--grace-period=0|--grace-period=0|--grace-period=5|--grace-period=-1|--grace-period=-5";

pub fn prune(case: &mut Case, rng: &mut Rng) {
    // kubectl prunes its namespaces in no fixed order.
    case.is_unordered = true;
    manifests::add(case, rng);
    if one_in(rng, 4) {
        case.add(["--all"]);
    }
    scope(case, rng);
    sometimes(case, rng, 20, "--force|--server-side|--validate=false");
    sometimes(case, rng, 4, CASCADES);
    sometimes(case, rng, 10, GRACE_PERIODS);
    sometimes(case, rng, 6, "--overwrite=false");
    common(case, rng);
}

pub fn force(case: &mut Case, rng: &mut Rng) {
    manifests::add(case, rng);
    if one_in(rng, 8) {
        label_selector(case, rng);
    }
    sometimes(case, rng, 8, "--validate=false|--validate=warn|--force=false|--server-side|--field-manager=me");
    sometimes(case, rng, 6, CASCADES);
    sometimes(case, rng, 10, GRACE_PERIODS);
    sometimes(case, rng, 6, "--overwrite=false");
    limit_waits(case);
    common(case, rng);
}

/// `--force` or `--prune` on pods, which alone heed a grace period.
pub fn pods(case: &mut Case, rng: &mut Rng) {
    case.is_unordered = true;
    case.add(one_of(rng, "--force|--force|--prune --all|--prune -l ring=7").split(' '));
    manifests::add_of(case, rng, workloads::manifest);
    case.add((!one_in(rng, 4)).then(|| one_of(rng, GRACE_PERIODS)));
    sometimes(case, rng, 6, CASCADES);
    sometimes(case, rng, 6, "--overwrite=false");
    limit_waits(case);
    common(case, rng);
}

pub fn diff(case: &mut Case, rng: &mut Rng) {
    manifests::add(case, rng);
    scope(case, rng);
    sometimes(case, rng, 10, "--server-side|--server-side --force-conflicts|--concurrency=4|--prune=false|--all");
    sometimes(case, rng, 6, "-n HOME-NS|-n AWAY-NS|-n absent");
}

pub fn set_last_applied(case: &mut Case, rng: &mut Rng) {
    // kubectl has neither -k nor -R here.
    manifests::add_of(case, rng, manifests::manifest);
    case.words.retain(|word| word != "-R");
    sometimes(case, rng, 3, "--create-annotation|--create-annotation|--create-annotation=false");
    sometimes(case, rng, 20, "cm/one|--all|-l ring=7");
    common(case, rng);
}

/// The labels and the kinds to prune.
fn scope(case: &mut Case, rng: &mut Rng) {
    if one_in(rng, if case.has("--all") { 5 } else { 1 }) {
        // Most manifests have this label, and an apply that selects none prunes nothing.
        case.add(["-l", one_of_either(rng, 4, "ring=7|ring", SELECTORS)]);
        if one_in(rng, 8) {
            case.add(["-l", one_of(rng, ODD_SELECTORS)]);
        }
    }
    const KINDS: &str = "core/v1/ConfigMap|core/v1/ConfigMap|/v1/Secret|apps/v1/Deployment|example.com/v1/Widget";
    const ODD_KINDS: &str =
        "|ConfigMap|v1/ConfigMap|core/v1/configmap|CORE/v1/ConfigMap|core//ConfigMap|apps/v2/Deployment";
    let count = rng.u32(..3);
    for _ in 0..count {
        case.add(["--prune-allowlist", one_of_either(rng, 12, KINDS, ODD_KINDS)]);
    }
    case.is_wide = count == 0 && one_in(rng, 4);
}

/// No controller removes a finalizer and no kubelet stops a pod, so `--force` would wait for those in vain.
fn limit_waits(case: &mut Case) {
    let is_held = ["--cascade=orphan", "--cascade=foreground", "--cascade=false"].iter().any(|word| case.has(word));
    let is_slow = !case.has("--grace-period=0") && case.manifests().any(|it| it.at("metadata.name") == workloads::SLOW);
    if is_held || is_slow {
        case.add(["--timeout=2s"]);
    }
}
