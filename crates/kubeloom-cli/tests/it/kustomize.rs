//! `-k` and `kubeloom kustomize`.
