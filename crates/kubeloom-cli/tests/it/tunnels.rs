//! `kubeloom port-forward`
