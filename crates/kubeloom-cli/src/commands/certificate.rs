//! `kubeloom certificate approve` and `kubeloom certificate deny`

use clap::{Args, Subcommand};
use kubeloom::access::Decision;
use kubeloom::k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use kubeloom::{Named, Object};

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::{Files, Untyped, names_of};
use crate::output::Output;
use crate::print;
use crate::session::Session;

/// Approve or deny certificate signing requests
#[derive(Args)]
pub struct Certificate {
    #[command(subcommand)]
    verdict: Verdict,
}

#[derive(Subcommand)]
enum Verdict {
    /// Let the certificates be issued. Whoever made a request can then act as the user and groups that it names
    Approve(Requests),
    /// Keep the certificates from ever being issued
    Deny(Requests),
}

#[derive(Args)]
struct Requests {
    /// NAME or csr/NAME
    #[arg(value_name = "REQUEST")]
    names: Vec<String>,

    #[command(flatten)]
    files: Files,

    /// Send the update even to a request that has this verdict already
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    output: Output,
}

impl Certificate {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (requests, verb) = match &self.verdict {
            Verdict::Approve(requests) => (requests, "approved"),
            Verdict::Deny(requests) => (requests, "denied"),
        };
        let (printer, handles) = (requests.output.printer()?, requests.handles(session).await?);
        if handles.is_empty() && !session.has_failed() {
            return print::line("No resources found");
        }
        for handle in handles {
            if let Some(before) = session.attempt(self.decide(session, &handle, requests.force).await) {
                session.go_on_after(printer.report(&before, verb, DryRun::None))?;
            }
        }
        Ok(())
    }

    /// Gives the request as it was before, which is what kubectl's `-o` shows.
    async fn decide(&self, session: &Session, handle: &Named<Object>, is_forced: bool) -> Result<Object> {
        let (requests, given) = (session.client().await?.resources::<CertificateSigningRequest>(), handle.resource());
        if (&given.group, &given.kind) != (&requests.resource().group, &requests.resource().kind) {
            return Err(Error::usage(format!("{}/{} is no certificate signing request", given.plural, handle.name())));
        }
        let before = handle.require().await?;
        let decision = self.verdict.on(&requests.named(handle.name())).field_manager("kubectl");
        if is_forced { decision.force() } else { decision }.await?;
        Ok(before)
    }
}

impl Verdict {
    fn on(&self, request: &Named<CertificateSigningRequest>) -> Decision {
        let message = |verb, command| format!("This CSR was {verb} by kubectl certificate {command}.");
        match self {
            Self::Approve(_) => request.approve().because("KubectlApprove", message("approved", "approve")),
            Self::Deny(_) => request.deny().because("KubectlDeny", message("denied", "deny")),
        }
    }
}

impl Requests {
    async fn handles(&self, session: &Session) -> Result<Vec<Named<Object>>> {
        if self.names.is_empty() == self.files.is_empty() {
            return Err(Error::usage("name the requests either as arguments or with -f"));
        }
        let requests = session.client().await?.resources::<CertificateSigningRequest>().untyped();
        let mut handles = names_of(session, &requests, &self.names).await?;
        for manifest in self.files.read_sound(session, Untyped::IsSkipped) {
            handles.extend(session.attempt(session.resources_of(&manifest).await).map(|it| it.named(manifest.name())));
        }
        Ok(handles)
    }
}
