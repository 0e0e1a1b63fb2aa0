//! What operators do to their objects.
