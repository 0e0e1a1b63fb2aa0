//! Credentials that stand in a kubeconfig, or in the files that it names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use http::HeaderValue;
use tokio::time::Instant;

use super::{Credential, bearer};
use crate::transport::network::{Identity, Pem, basic_authorization};
use crate::{Error, ErrorKind, Result};

/// How soon files are read again. A kubelet replaces a pod's token minutes before it runs out.
const REREAD: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Stored {
    pub token: Option<String>,
    /// It takes the place of `token`, if it can be read.
    pub token_file: Option<PathBuf>,
    pub login: Option<(String, String)>,
    /// A certificate and its key.
    pub key_pair: Option<(Pem, Pem)>,
}

impl Stored {
    pub fn has_authorization(&self) -> bool {
        self.token.is_some() || self.token_file.is_some() || self.login.is_some()
    }

    pub(super) fn read(&self) -> Result<Credential> {
        let identity =
            self.key_pair.as_ref().map(|(certificate, key)| Identity::new(&certificate.read()?, &key.read()?));
        let has_files = self.token_file.is_some() || matches!(self.key_pair, Some((Pem::File(_), _)));
        let until = has_files.then(|| Instant::now() + REREAD);
        Ok(Credential { authorization: self.authorization()?, identity: identity.transpose()?, until })
    }

    fn authorization(&self) -> Result<Option<HeaderValue>> {
        match (self.token_file.as_deref().map(read_token), &self.token) {
            (Some(Ok(token)), _) => bearer(&token).map(Some),
            (_, Some(token)) => bearer(token).map(Some),
            (Some(Err(error)), None) => Err(error),
            (None, None) => Ok(self.login.as_ref().and_then(basic_authorization)),
        }
    }
}

fn read_token(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path).map_err(|cause| Error::unreadable(path, cause))?.trim() {
        "" => Err(Error::new(ErrorKind::Config, format!("the token file {} is empty", path.display()))),
        token => Ok(token.into()),
    }
}
