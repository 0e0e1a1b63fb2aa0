//! Cordons, taints, evictions and drains.
