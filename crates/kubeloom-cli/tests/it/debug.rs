//! `kubeloom debug`
