//! The `kubeloom` binary, run as a user runs it.
#![cfg(test)]

mod changes;
mod config;
mod create;
mod data_dir;
mod envtest;
mod get;
mod kuberc;
mod loading;
mod logs;
mod process;
mod run_commands;
mod sandbox;
mod serve;
mod tree;
mod webhook_server;
mod webhooks;
