//! Which requests may reach the API.

use clap::Args;
use regex::RegexSet;

use crate::error::{Error, Result};

#[derive(Args)]
pub struct Filters {
    /// Regular expressions, between commas, of which a request's host must match one
    #[arg(long, value_name = "PATTERNS", default_value = r"^localhost$,^127\.0\.0\.1$,^\[::1\]$")]
    accept_hosts: String,

    /// Those of which its path must match one
    #[arg(long, value_name = "PATTERNS", default_value = "^.*")]
    accept_paths: String,

    /// Those of which its path may match none
    #[arg(long, value_name = "PATTERNS", default_value = "^/api/.*/pods/.*/exec,^/api/.*/pods/.*/attach")]
    reject_paths: String,

    /// Those of which its method may match none, such as POST,PUT,PATCH,DELETE
    #[arg(long, value_name = "PATTERNS", default_value = "^$")]
    reject_methods: String,

    /// Let every request through, even one that a web page has your browser make
    #[arg(long)]
    disable_filter: bool,
}

pub struct Filter {
    accepted_hosts: RegexSet,
    accepted_paths: RegexSet,
    rejected_paths: RegexSet,
    rejected_methods: RegexSet,
}

impl Filters {
    pub fn compile(&self) -> Result<Option<Filter>> {
        if self.disable_filter {
            return Ok(None);
        }
        Ok(Some(Filter {
            accepted_hosts: patterns("accept-hosts", &self.accept_hosts)?,
            accepted_paths: patterns("accept-paths", &self.accept_paths)?,
            rejected_paths: patterns("reject-paths", &self.reject_paths)?,
            rejected_methods: patterns("reject-methods", &self.reject_methods)?,
        }))
    }
}

fn patterns(flag: &str, list: &str) -> Result<RegexSet> {
    RegexSet::new(list.split(',').filter(|_| !list.is_empty()))
        .map_err(|fault| Error::usage(format!("--{flag} takes regular expressions, such as '.*' for all: {fault}")))
}

impl Filter {
    pub fn admits(&self, method: &str, authority: &str, path: &str) -> bool {
        self.accepted_hosts.is_match(host_of(authority))
            && self.accepted_paths.is_match(path)
            && !self.rejected_paths.is_match(path)
            && !self.rejected_methods.is_match(method)
    }
}

/// As in kubectl, an IPv6 address loses its brackets only together with a port.
fn host_of(authority: &str) -> &str {
    let Some((host, _)) = authority.rsplit_once(':') else { return authority };
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address,
        None if host.contains([':', '[']) => authority,
        None => host,
    }
}
