//! The embedded cluster, tested through its public API. Expected answers are upstream's.

#![cfg(test)]

mod admission;
mod auth;
mod binding;
mod certificates;
mod claims;
mod clock;
mod commands;
mod concurrency;
mod custom;
mod data_dir;
mod endpoints;
mod events;
mod eviction;
mod fleet;
mod forks;
mod harness;
mod kinds;
mod kubelet;
mod lifetime;
mod limits;
mod lists;
mod logs;
mod namespaces;
mod no_controllers;
mod nodes;
mod options;
mod outcomes;
mod ownership;
mod paths;
mod pods;
mod protobuf;
mod refusals;
mod report;
mod requests;
mod scheduling;
mod tls;
mod token_secrets;
mod traffic;
mod verbs;
mod views;
mod webhooks;
mod websocket;
mod workloads;
