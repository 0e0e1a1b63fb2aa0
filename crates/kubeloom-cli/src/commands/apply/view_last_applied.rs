//! `kubeloom apply view-last-applied`

use clap::Args;
use kubeloom_api::{go, yaml};

use crate::error::Result;
use crate::flags::{Reach, Targets};
use crate::output::name_of;
use crate::print;
use crate::session::Session;

/// Print the manifests that objects were last applied with
#[derive(Args)]
#[command(mut_args(|flag| Reach::Namespace.conceal(flag)))]
pub struct View {
    #[command(flatten)]
    targets: Targets,

    /// The form to print them in
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml", value_parser = ["yaml", "json"])]
    output: String,
}

impl View {
    pub async fn run(self, session: &Session) -> Result<()> {
        self.targets.keep_within(Reach::Namespace)?;
        // As in kubectl, a type alone means all its objects if -n is given.
        let targets = if session.explicit_namespace().is_some() { self.targets.or_all() } else { self.targets };
        let mut manifests = Vec::new();
        for found in targets.objects(session).await? {
            match found.object.last_applied()? {
                Some(manifest) => manifests.push(manifest),
                None => print::warning(format_args!("{} has no last-applied annotation", name_of(&found.object))),
            }
        }
        manifests.iter().filter(|_| !session.has_failed()).try_for_each(|manifest| match self.output.as_str() {
            "json" => print::out(go::escaped(&serde_json::to_string_pretty(manifest)?) + "\n"),
            _ => print::out(yaml::write(manifest)),
        })
    }
}
