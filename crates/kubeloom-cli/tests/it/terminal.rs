//! Sessions on a pseudo-terminal.
