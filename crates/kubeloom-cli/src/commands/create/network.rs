//! `create service` and `create ingress`

use clap::{Args, Subcommand};
use kubeloom::Object;
use kubeloom::generate::{self, ServiceType};

use super::Generated;
use crate::error::Result;
use crate::flags::lists::{List, pair};
use crate::print;

/// Create a Service for the pods with the label app=NAME
#[derive(Subcommand)]
pub enum Service {
    /// Create a Service with an address inside the cluster
    Clusterip {
        #[command(flatten)]
        ported: Ported,

        /// Its address, or None for a headless Service [default: the server's choice]
        #[arg(long, value_name = "ADDRESS")]
        clusterip: Option<String>,
    },
    /// Create a Service with a port on every node
    Nodeport {
        #[command(flatten)]
        ported: Ported,

        /// That port [default: the server's choice]
        #[arg(long, value_name = "PORT")]
        node_port: Option<i32>,
    },
    /// Create a Service behind a load balancer
    Loadbalancer(Ported),
    /// Create a Service that is another name for a host
    Externalname {
        #[command(flatten)]
        ported: Ported,

        /// That host
        #[arg(long, value_name = "HOST")]
        external_name: String,
    },
}

#[derive(Args)]
pub struct Ported {
    #[command(flatten)]
    common: Generated,

    /// A port, and the number or name of the pods' port that it leads to. May be repeated
    #[arg(long, value_name = "PORT[:TARGET],...")]
    tcp: Vec<List>,
}

/// Create an Ingress
#[derive(Args)]
pub struct Ingress {
    #[command(flatten)]
    pub common: Generated,

    /// Where requests go. A path that ends in * is a prefix. May be repeated
    #[arg(long, value_name = "[HOST]/PATH=SERVICE:PORT[,tls[=SECRET]]")]
    rule: Vec<String>,

    /// Where those go that match no rule
    #[arg(long, value_name = "SERVICE:PORT")]
    default_backend: Option<String>,

    /// Its IngressClass
    #[arg(long, value_name = "NAME")]
    class: Option<String>,

    /// An annotation of the Ingress. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    annotation: Vec<(String, String)>,
}

impl Service {
    pub fn object(&mut self) -> Result<(&Generated, Object)> {
        let (Ported { common, tcp }, service_type) = match self {
            Self::Clusterip { ported, clusterip } => match clusterip.as_deref() {
                Some("None") => (ported, ServiceType::Headless),
                address => (ported, ServiceType::ClusterIp(address)),
            },
            Self::Nodeport { ported, node_port } => (ported, ServiceType::NodePort(*node_port)),
            Self::Loadbalancer(ported) => (ported, ServiceType::LoadBalancer),
            Self::Externalname { ported, external_name } => (ported, ServiceType::ExternalName(external_name)),
        };
        if std::mem::take(&mut common.save_config) {
            print::warning("as in kubectl, --save-config saves nothing here; pipe --dry-run=client -o yaml to apply");
        }
        Ok((common, generate::service(&common.name, service_type, &List::join(tcp))?))
    }
}

impl Ingress {
    pub fn object(&self) -> Result<Object> {
        let mut settings = generate::Ingress::default();
        settings.rules = self.rule.clone();
        settings.default_backend = self.default_backend.clone().filter(|backend| !backend.is_empty());
        settings.class = self.class.clone().filter(|class| !class.is_empty());
        settings.annotations = self.annotation.iter().cloned().collect();
        Ok(settings.named(&self.common.name)?)
    }
}
