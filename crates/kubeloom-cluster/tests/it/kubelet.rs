//! What the kubelet checks before it starts a container.
