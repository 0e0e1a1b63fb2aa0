//! The commands for nodes.
