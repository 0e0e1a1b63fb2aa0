//! `kubeloom wait`
