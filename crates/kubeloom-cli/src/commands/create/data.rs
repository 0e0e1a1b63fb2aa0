//! `create configmap` and `create secret`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use kubeloom::Object;
use kubeloom::generate::{self, Data, RegistryLogin};

use super::Generated;
use crate::error::{Error, Result};
use crate::flags::lists::{List, pair};

/// Create a ConfigMap from values, files or folders
#[derive(Args)]
pub struct ConfigMap {
    #[command(flatten)]
    pub common: Generated,

    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    hash: Hash,
}

/// Create a Secret
#[derive(Subcommand)]
pub enum Secret {
    /// Create a Secret from values, files or folders
    Generic {
        #[command(flatten)]
        common: Generated,

        #[command(flatten)]
        sources: Sources,

        /// The Secret's type [default: Opaque]
        #[arg(long = "type", value_name = "TYPE")]
        secret_type: Option<String>,

        #[command(flatten)]
        hash: Hash,
    },
    /// Create a Secret from a certificate and its key
    Tls {
        #[command(flatten)]
        common: Generated,

        /// The certificate, in PEM
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,

        /// Its private key, in PEM
        #[arg(long, value_name = "FILE")]
        key: PathBuf,

        #[command(flatten)]
        hash: Hash,
    },
    /// Create a Secret with which pods pull images
    DockerRegistry {
        #[command(flatten)]
        common: Generated,

        #[command(flatten)]
        login: Login,

        #[command(flatten)]
        hash: Hash,
    },
}

#[derive(Args)]
pub struct Sources {
    /// A key and its value. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    from_literal: Vec<(String, String)>,

    /// A file, or a folder's files, each under its own name unless a key is given. May be repeated
    #[arg(long, value_name = "[KEY=]PATH")]
    from_file: Vec<List>,

    /// A file of KEY=VALUE lines. May be repeated
    #[arg(long, value_name = "FILE")]
    from_env_file: Vec<List>,
}

#[derive(Args)]
pub struct Login {
    /// The registry
    #[arg(long, value_name = "ADDRESS", default_value = "https://index.docker.io/v1/")]
    docker_server: String,

    /// The account's name
    #[arg(long, value_name = "NAME")]
    docker_username: Option<String>,

    /// Its password
    #[arg(long, value_name = "PASSWORD")]
    docker_password: Option<String>,

    /// Its address
    #[arg(long, value_name = "EMAIL")]
    docker_email: Option<String>,

    /// Docker's config.json, instead of an account
    #[arg(long, value_name = "[KEY=]PATH")]
    from_file: Vec<List>,
}

#[derive(Args)]
pub struct Hash {
    /// End the name with a hash of the content
    #[arg(long)]
    append_hash: bool,
}

impl ConfigMap {
    pub fn object(&self) -> Result<Object> {
        self.hash.applied_to(self.sources.read()?.config_map(&self.common.name))
    }
}

impl Secret {
    pub fn object(&self) -> Result<(&Generated, Object)> {
        let (common, hash, secret) = match self {
            Self::Generic { common, sources, secret_type, hash } => {
                (common, hash, sources.read()?.secret(&common.name, secret_type.as_deref().unwrap_or_default()))
            }
            Self::Tls { common, cert, key, hash } => (common, hash, generate::tls_secret(&common.name, cert, key)?),
            Self::DockerRegistry { common, login, hash } => {
                (common, hash, generate::registry_secret(&common.name, login.read()?))
            }
        };
        Ok((common, hash.applied_to(secret)?))
    }
}

impl Sources {
    fn read(&self) -> Result<Data> {
        let (files, env_files) = (List::join(&self.from_file), List::join(&self.from_env_file));
        if !(env_files.is_empty() || files.is_empty() && self.from_literal.is_empty()) {
            return Err(Error::usage("--from-env-file cannot be combined with --from-file or --from-literal"));
        }
        let mut data = Data::default();
        for (key, value) in &self.from_literal {
            data = data.literal(key, value.as_str())?;
        }
        for source in &files {
            data = match source.split_once('=') {
                Some((key, path)) => data.file(key, Path::new(path))?,
                None => data.path(Path::new(source))?,
            };
        }
        Ok(env_files.iter().try_fold(data, |data, path| data.env_file(Path::new(path)))?)
    }
}

impl Login {
    fn read(&self) -> Result<Data> {
        let files = List::join(&self.from_file);
        if !files.is_empty() {
            return Ok(files.iter().try_fold(Data::default(), |data, source| {
                let (key, path) = source.split_once('=').unwrap_or((RegistryLogin::KEY, source));
                data.file(key, Path::new(path))
            })?);
        }
        let [username, password, email] = [&self.docker_username, &self.docker_password, &self.docker_email]
            .map(|flag| flag.as_deref().unwrap_or_default());
        if [username, password, &self.docker_server].contains(&"") {
            return Err(Error::usage("give --docker-username and --docker-password, or --from-file"));
        }
        let mut login = RegistryLogin::new(&self.docker_server, username, password);
        login.email = email;
        Ok(login.data()?)
    }
}

impl Hash {
    fn applied_to(&self, mut object: Object) -> Result<Object> {
        if self.append_hash {
            generate::append_hash(&mut object)?;
        }
        Ok(object)
    }
}
