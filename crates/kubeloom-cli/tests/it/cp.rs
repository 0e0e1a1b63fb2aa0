//! `kubeloom cp`
