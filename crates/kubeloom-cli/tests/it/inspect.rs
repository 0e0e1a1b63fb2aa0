//! The commands that report on a cluster.
