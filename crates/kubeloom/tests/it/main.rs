//! The client against a cluster, and against scripted servers for what a healthy cluster will not do on request.
//!
//! The cluster is an embedded one, or the one that the kubeconfig at `KUBELOOM_TEST_KUBECONFIG` names.
#![cfg(test)]

mod apply;
mod bookkeeping;
mod builders;
mod cache;
mod causes;
mod clock;
mod closures;
mod connect;
mod custom;
mod deploy;
mod discovery;
mod dump;
mod edit;
mod errors;
mod examples;
#[cfg(unix)]
mod exec;
mod explore;
mod faults;
mod harness;
mod jobs;
mod kubelet;
mod leader;
mod least_privilege;
mod lists;
mod logs;
mod misfits;
mod nodes;
mod operator;
mod outages;
#[cfg(unix)]
mod processes;
mod readiness;
mod requests;
mod rollouts;
mod schedules;
mod scripted;
mod server_side;
#[cfg(unix)]
mod streams;
mod together;
mod verbs;
mod waits;
