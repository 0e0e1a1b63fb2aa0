//! What one run has spent. The interpreter has no hook for this, so a program pays by reading variables whose names
//! hold the amount, and which say whether it could be paid.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use kube_cel::cel::context::VariableResolver;
use kube_cel::cel::{IdedExpr, Value as Cel};

use crate::tree::variable;

const COST: &str = "@cost";
const BYTES: &str = "@bytes";
/// How many bytes one run may build in all.
const MAX_BYTES: u64 = 64 << 20;

/// The expression that pays `cost`.
pub fn pay_cost(cost: u64) -> IdedExpr {
    variable(format!("{COST}{cost}"))
}

/// The expression that pays for building that many `bytes`.
pub fn pay_bytes(bytes: usize) -> IdedExpr {
    variable(format!("{BYTES}{bytes}"))
}

pub struct Meter {
    spent: AtomicU64,
    limit: u64,
    /// In bytes.
    built: AtomicU64,
}

impl Meter {
    pub fn new(limit: u64) -> Self {
        Self { spent: AtomicU64::new(1), built: AtomicU64::new(0), limit }
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }

    pub fn has_run_out(&self) -> bool {
        self.spent() >= self.limit
    }
}

impl VariableResolver for Meter {
    fn resolve(&self, variable: &str) -> Option<Cel> {
        if let Some(bytes) = variable.strip_prefix(BYTES) {
            let bytes = bytes.parse::<u64>().ok()?.min(MAX_BYTES + 1);
            let fits = self.built.fetch_add(bytes, Relaxed) + bytes <= MAX_BYTES;
            if !fits {
                self.spent.fetch_max(self.limit, Relaxed);
            }
            return Some(Cel::Bool(fits));
        }
        let cost = variable.strip_prefix(COST)?.parse().ok()?;
        Some(Cel::Bool(self.spent.fetch_add(cost, Relaxed) < self.limit))
    }
}
