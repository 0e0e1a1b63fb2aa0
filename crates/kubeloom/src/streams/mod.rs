//! Attaching, forwarding ports and copying files.
