//! Where the scheduler puts pods.
