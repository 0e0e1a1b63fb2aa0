//! `--raw`: a request to a path, with a file as its body if it is a write.

use std::io::{self, Read};

use futures_util::TryStreamExt;
use http::Method;
use kubeloom::Request;

use crate::error::{Error, Result};
use crate::flags::Files;
use crate::print;
use crate::session::Session;

pub async fn send(session: &Session, method: Method, path: &str, files: &Files) -> Result<()> {
    let request = session.client().await?.request(method, path);
    let request = match files.paths().as_slice() {
        _ if files.recursive => return Err(Error::usage("--raw takes no --recursive")),
        [] if files.is_empty() => request,
        [file] if !Files::is_url(file) && !files.is_kustomization() => {
            request.body("application/json", read(file).map_err(|cause| Error::Read { path: file.into(), cause })?)
        }
        _ => return Err(Error::usage("--raw takes one local file")),
    };
    print_answer(session, request).await
}

pub async fn get(session: &Session, path: &str) -> Result<()> {
    print_answer(session, session.client().await?.request(Method::GET, path)).await
}

/// Prints it as it comes.
async fn print_answer(session: &Session, request: Request) -> Result<()> {
    let mut answer = request.stream().await?;
    let copy = async {
        while let Some(bytes) = answer.try_next().await? {
            print::out(bytes)?;
        }
        Ok(())
    };
    session.within_request_timeout(copy).await
}

fn read(file: &str) -> io::Result<Vec<u8>> {
    if file != "-" {
        return std::fs::read(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}
