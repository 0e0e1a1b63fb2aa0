//! The `kubeloom` binary, run as a user runs it.
#![cfg(test)]

mod canned;
mod changes;
mod completion;
mod config;
mod cp;
mod create;
mod data_dir;
mod debug;
mod degraded;
mod envtest;
mod explore;
mod get;
mod inspect;
mod kuberc;
mod kustomize;
mod loading;
mod logs;
mod nodes;
mod page;
mod plugins;
mod process;
mod proxy;
mod run_commands;
mod sandbox;
mod serve;
mod served;
mod terminal;
mod tree;
mod tunnels;
mod wait;
mod webhook_server;
mod webhooks;
