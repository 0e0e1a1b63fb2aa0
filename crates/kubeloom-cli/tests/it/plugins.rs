//! `kubectl-*` plugins.
