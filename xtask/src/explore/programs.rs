//! The programs, and what an exploration has to say of each.

/// A program for `kubeloom explore`. Paths are from the top of the repository.
pub struct Program {
    pub name: &'static str,
    pub setup: &'static str,
    /// The line for `--then`.
    pub step: Option<&'static str>,
    pub source: Source,
    pub expected: Expected,
    /// Whether CI has time for it.
    pub is_quick: bool,
}

pub enum Source {
    /// `conformance/go/explore`, with these flags.
    Operator(&'static str),
    /// A script on kubectl, with its arguments.
    Script(&'static str),
}

#[derive(Clone, Copy)]
pub enum Expected {
    /// One of the findings has this token and this difference.
    Finding { token: &'static str, difference: &'static str },
    /// No finding.
    Clean,
    /// No finding, though each run is given the same port to listen on.
    CleanOnOnePort,
}

const SITES: &str = "conformance/explore/sites.yaml";
const NIGHTLY: &str = "conformance/explore/billing.yaml";
const RECORDS: &str = "conformance/explore/records.yaml";
const WORKERS: &str = "conformance/explore/workers.yaml";
const DELETE_SITE: &str = "kubectl delete site shop";
/// No script is running to end a wait.
const DELETE_SERVICE: &str = "kubectl delete service shop --wait=false";

/// The slowest come first, so that the others fill their waits.
pub const PROGRAMS: &[Program] = &[
    operator("go/finalizer", "-bug finalizer")
        .then(DELETE_SITE)
        .finds("kill:update:sites.example.com:default/shop:2", "extra configmaps dns/shop"),
    operator("go/finalizer-mended", "-bug finalizer -mended").then(DELETE_SITE),
    operator("go/stale-count", "-bug stale-count")
        .finds("held:create:pods:default/:1", "extra pods default/shop-worker-*****"),
    operator("go/stale-count-mended", "-bug stale-count -mended"),
    operator("go/marker", "-bug marker")
        .finds("kill:update:sites.example.com/status:default/shop:1", "missing configmaps default/shop-pages"),
    operator("go/marker-mended", "-bug marker -mended -leader-elect"),
    operator("go/generate-name", "-bug generate-name")
        .finds("lost:create:jobs.batch:default/:1", "extra jobs.batch default/shop-install-*****"),
    operator("go/generate-name-mended", "-bug generate-name -mended").on_one_port(),
    script("shell/stale-count", WORKERS, "conformance/explore/stale-count.sh")
        .finds("held:create:pods:default/export:1", "extra pods default/import")
        .left_out_of_ci(),
    script("shell/stale-count-mended", WORKERS, "conformance/explore/stale-count-mended.sh").left_out_of_ci(),
    script("shell/finalizer", RECORDS, "conformance/explore/finalizer.sh")
        .then(DELETE_SERVICE)
        .finds("kill:patch:services:default/shop:1", "extra configmaps dns/shop"),
    script("shell/finalizer-mended", RECORDS, "conformance/explore/finalizer-mended.sh").then(DELETE_SERVICE),
    script("shell/marker", SITES, "conformance/explore/marker.sh")
        .finds("kill:patch:sites.example.com/status:default/shop:1", "missing configmaps default/shop-pages")
        .left_out_of_ci(),
    script("shell/marker-mended", SITES, "conformance/explore/marker-mended.sh").left_out_of_ci(),
    // The day is given, or midnight could fall between two runs.
    script("shell/generate-name", NIGHTLY, "conformance/explore/generate-name.sh 2026-01-31")
        .finds("lost:create:jobs.batch:default/:1", "extra jobs.batch default/invoices-*****"),
    script("shell/generate-name-mended", NIGHTLY, "conformance/explore/generate-name-mended.sh 2026-01-31"),
];

const fn operator(name: &'static str, flags: &'static str) -> Program {
    Program {
        name,
        setup: SITES,
        step: None,
        source: Source::Operator(flags),
        expected: Expected::Clean,
        is_quick: true,
    }
}

const fn script(name: &'static str, setup: &'static str, line: &'static str) -> Program {
    Program { name, setup, step: None, source: Source::Script(line), expected: Expected::Clean, is_quick: true }
}

impl Source {
    /// `--quiet-for` in CI.
    pub fn quick_quiet(&self) -> &'static str {
        match self {
            // A candidate that has failed to get the Lease waits for up to 4.4s.
            Self::Operator(flags) if flags.contains("-leader-elect") => "5s",
            Self::Operator(_) => "2s",
            // A script exits, so more patience costs nothing, and kubectl is slow to start on a busy machine.
            Self::Script(_) => "30s",
        }
    }
}

impl Program {
    pub fn has_bug(&self) -> bool {
        matches!(self.expected, Expected::Finding { .. })
    }

    const fn then(self, step: &'static str) -> Self {
        Self { step: Some(step), ..self }
    }

    const fn finds(self, token: &'static str, difference: &'static str) -> Self {
        Self { expected: Expected::Finding { token, difference }, ..self }
    }

    const fn left_out_of_ci(self) -> Self {
        Self { is_quick: false, ..self }
    }

    const fn on_one_port(self) -> Self {
        Self { expected: Expected::CleanOnOnePort, ..self }
    }
}
