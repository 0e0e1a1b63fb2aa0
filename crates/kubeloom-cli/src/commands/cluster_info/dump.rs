//! `kubeloom cluster-info dump`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use futures_util::TryStreamExt;
use kubeloom::{Client, Object, Resources, Scope};
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::path_segment;
use serde_json::json;

use crate::error::{Error, Result};
use crate::output::{Format, Output, Printer, list_type};
use crate::session::Session;
use crate::{pods, print};

/// What is dumped of a namespace besides its pods: the file, `apiVersion` and kind.
const LISTS: [(&str, &str, &str); 6] = [
    ("events", "v1", "Event"),
    ("replication-controllers", "v1", "ReplicationController"),
    ("services", "v1", "Service"),
    ("daemonsets", "apps/v1", "DaemonSet"),
    ("deployments", "apps/v1", "Deployment"),
    ("replicasets", "apps/v1", "ReplicaSet"),
];

/// Print the nodes, and the events, workloads, Services and logs of namespaces; as JSON unless -o says otherwise
#[derive(Args)]
pub struct Dump {
    /// Write files below this folder, in place of stdout
    #[arg(long, value_name = "DIR", default_value = "", hide_default_value = true)]
    output_directory: String,

    /// The namespaces [default: kube-system and the current one]
    #[arg(long, value_delimiter = ',')]
    namespaces: Vec<String>,

    /// Every namespace, whatever --namespaces says
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Changes nothing, as in kubectl: a dump waits for no pod
    #[arg(long, value_name = "DURATION", value_parser = pods::patience)]
    pod_running_timeout: Option<Duration>,

    #[command(flatten)]
    output: Output,

    /// kubectl passes over these.
    #[arg(hide = true)]
    strays: Vec<String>,
}

struct Dumper<'a> {
    client: &'a Client,
    printer: Printer,
    folder: Option<&'a Path>,
    /// Of the files that hold lists.
    extension: &'static str,
}

enum Sink {
    Stdout,
    File(File, PathBuf),
}

impl Dump {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        if let Some(word) = self.strays.first() {
            print::warning(format_args!("{word} is ignored; see --namespaces and --output-directory"));
        }
        // As in kubectl, `--template` alone leaves the files named as JSON.
        let extension = match self.output.format.as_deref() {
            None | Some("json") => "json",
            Some("yaml") => "yaml",
            Some(_) => "txt",
        };
        if self.output.template.is_none() {
            self.output.format.get_or_insert_with(|| "json".into());
        }
        let printer = self.output.printer()?;
        if matches!(printer.format(), Format::Name | Format::Message) {
            return Err(Error::usage("a dump needs -o json, yaml or a template"));
        }
        let folder = Some(self.output_directory.as_str()).filter(|it| !matches!(*it, "" | "-")).map(Path::new);
        let dumper = Dumper { client: session.client().await?, printer, folder, extension };
        dumper.list(dumper.client.nodes().untyped(), "Node", &["nodes"]).await?;
        for namespace in self.namespaces(dumper.client).await? {
            dumper.namespace(&namespace).await?;
        }
        folder.map_or(Ok(()), |folder| print::line(format_args!("Cluster info dumped to {}", folder.display())))
    }

    async fn namespaces(&self, client: &Client) -> Result<Vec<String>> {
        if self.all_namespaces {
            return Ok(client.namespaces().list().metadata().await?.into_iter().filter_map(|it| it.name).collect());
        }
        Ok(match self.namespaces.is_empty() || self.namespaces == [""] {
            true => vec!["kube-system".into(), client.namespace().into()],
            false => self.namespaces.clone(),
        })
    }
}

impl Dumper<'_> {
    async fn namespace(&self, namespace: &str) -> Result<()> {
        for (file, api_version, kind) in LISTS {
            let resources = self.client.dynamic_at(api_version, &file.replace('-', ""), Scope::Namespaced);
            self.list(resources.within(namespace), kind, &[namespace, file]).await?;
        }
        for pod in self.list(self.client.pods().within(namespace).untyped(), "Pod", &[namespace, "pods"]).await? {
            let mut sink = self.open(&[namespace, pod.name(), "logs"], "txt")?;
            for container in ["initContainers", "containers"].iter().flat_map(|list| pod["spec"][list].items()) {
                self.log(&mut sink, namespace, pod.name(), container["name"].text()).await?;
            }
        }
        Ok(())
    }

    /// Writes a list as kubectl holds it: its items do not state their type, and are null if there are none.
    async fn list(&self, resources: Resources<Object>, kind: &str, path: &[&str]) -> Result<Vec<Object>> {
        let mut snapshot = resources.list().snapshot().await?;
        for item in &mut snapshot.items {
            item.unset("apiVersion");
            item.unset("kind");
        }
        let api_version = resources.resource().api_version();
        let list = json!({
            "apiVersion": api_version,
            "kind": format!("{kind}List"),
            "metadata": {"resourceVersion": snapshot.resource_version},
            "items": Some(&snapshot.items).filter(|items| !items.is_empty()),
        });
        let text = self.printer.render_as(list, &list_type(&api_version, kind))?;
        self.open(path, self.extension)?.write(text)?;
        Ok(snapshot.items)
    }

    /// A log that cannot be read is part of the picture, and no failure of the dump.
    async fn log(&self, sink: &mut Sink, namespace: &str, pod: &str, container: &str) -> Result<()> {
        let mark = |end| format!("==== {end} logs for container {container} of pod {namespace}/{pod} ====\n");
        sink.write(mark("START"))?;
        let copy = async {
            let mut pieces =
                self.client.pods().within(namespace).named(pod).logs().container(container).stream().await?;
            while let Some(piece) = pieces.try_next().await? {
                sink.write(piece)?;
            }
            Ok(())
        };
        match copy.await {
            Err(Error::Client(error)) => sink.write(format!("Request log error: {}\n", error.message()))?,
            outcome => outcome?,
        }
        sink.write(mark("END"))
    }

    fn open(&self, names: &[&str], extension: &str) -> Result<Sink> {
        let Some(folder) = self.folder else { return Ok(Sink::Stdout) };
        // The names are the server's, and must not lead out of the folder.
        if let Some(name) = names.iter().find(|name| !path_segment(name).is_empty()) {
            return Err(Error::usage(format!("cannot dump {name:?}: it is no name for a file")));
        }
        let path = folder.join(PathBuf::from_iter(names)).with_extension(extension);
        let file = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create(&path));
        Ok(Sink::File(file.map_err(Error::io(format!("write {}", path.display())))?, path))
    }
}

impl Sink {
    fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        match self {
            Self::Stdout => print::out(bytes),
            Self::File(file, path) => {
                file.write_all(bytes.as_ref()).map_err(Error::io(format!("write {}", path.display())))
            }
        }
    }
}
