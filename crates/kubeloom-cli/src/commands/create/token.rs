//! `create token`

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::globals::given;
use crate::output::{Format, Output};
use crate::session::Session;
use crate::{duration, print};

/// Ask for a token of a service account
#[derive(Args)]
pub struct Token {
    /// The service account
    name: String,

    /// Who is to accept the token. May be repeated [default: the API server]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    audience: Vec<String>,

    /// How long it should last, such as 20m [default: the server's choice]
    #[arg(long, value_parser = duration::parse)]
    duration: Option<Duration>,

    /// The kind of an object whose deletion ends the token: Node, Pod or Secret
    #[arg(long, value_name = "KIND")]
    bound_object_kind: Option<String>,

    /// That object's name
    #[arg(long, value_name = "NAME")]
    bound_object_name: Option<String>,

    /// That object's uid
    #[arg(long, value_name = "UID")]
    bound_object_uid: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl Token {
    pub async fn run(&self, session: &Session) -> Result<()> {
        let printer = self.output.printer()?;
        let duration = self.duration.filter(|duration| !duration.is_zero());
        if duration.is_some_and(|duration| duration.subsec_nanos() != 0) {
            return Err(Error::usage("--duration must be whole seconds"));
        }
        let bound = match [&self.bound_object_kind, &self.bound_object_name, &self.bound_object_uid].map(given) {
            [None, None, None] => None,
            [Some(kind @ ("Node" | "Pod" | "Secret")), Some(name), uid] => {
                Some(json!({"apiVersion": "v1", "kind": kind, "name": name, "uid": uid}))
            }
            _ => {
                return Err(Error::usage("give --bound-object-name with a --bound-object-kind of Node, Pod or Secret"));
            }
        };
        let seconds = duration.map(|duration| duration.as_secs());
        let spec = json!({"audiences": self.audience, "expirationSeconds": seconds, "boundObjectRef": bound});
        let account = session.client().await?.service_accounts().named(&self.name);
        let granted = account.request_token(&spec).await?;
        match (printer.format(), granted.at("status.token").text()) {
            (Format::Message, token) if io::stdout().is_terminal() => print::line(token),
            (Format::Message, token) => print::out(token),
            _ => printer.report_typed(granted.into(), "created", DryRun::None),
        }
    }
}
