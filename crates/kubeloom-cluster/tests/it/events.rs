//! How long Events last.
