//! The paths that are not resources.
