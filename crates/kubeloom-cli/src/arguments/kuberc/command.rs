//! Finds the command that a kuberc's words name.

/// kubectl's commands that we lack, and their short forms, by the command above them. No alias may take such a name, and
/// `apply view-last-applied` must not be taken for `apply` with a stray word.
const UNSUPPORTED: [(&[&str], &str); 3] = [
    (
        &[],
        "alpha attach autoscale certificate cluster-info cordon cp debug drain events explain expose help kustomize \
         options plugin port-forward proxy taint top uncordon",
    ),
    (&["apply"], "edit-last-applied set-last-applied view-last-applied"),
    (&["create"], "ingress ing poddisruptionbudget pdb priorityclass pc quota resourcequota service svc"),
];

#[derive(PartialEq)]
pub enum Named {
    /// The canonical words of one of ours.
    Supported(Vec<String>),
    Unsupported,
    Unknown,
}

impl Named {
    /// As in kubectl, the words after the last that names a command are dropped.
    pub fn by(text: &str, root: &clap::Command) -> Self {
        let (mut command, mut path) = (root, Vec::new());
        for word in text.split_whitespace() {
            let Some(inner) = command.find_subcommand(word) else {
                if UNSUPPORTED.iter().any(|(above, names)| path == *above && names.split(' ').any(|it| it == word)) {
                    return Self::Unsupported;
                }
                break;
            };
            path.push(inner.get_name().to_owned());
            command = inner;
        }
        if path.is_empty() { Self::Unknown } else { Self::Supported(path) }
    }
}
