//! `kubeloom proxy`
