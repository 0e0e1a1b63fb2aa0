//! Copying out of a pod whose `tar` gives whatever the test has prepared.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::{Named, Result};
use serde_json::json;
use tar::EntryType::{self, Char, Directory, Fifo, GNULongName, Link, Regular, Symlink};
use tar::{Builder, Header};
use tempfile::TempDir;

use super::Node;
use super::copy::{listing, mode};

/// What `home` holds before any copy. Each goes to `target`, and must leave `outside` alone.
const UNTOUCHED: [&str; 4] = ["outside/", "outside/secret: mine", "target/", "target/kept: mine"];

struct Trap {
    pod: Named<Pod>,
    programs: TempDir,
    home: TempDir,
    _node: Node,
}

impl Trap {
    async fn new() -> Self {
        let (node, [programs, home]) = (Node::new().await, [(); 2].map(|()| tempfile::tempdir().unwrap()));
        for file in ["outside/secret", "target/kept"].map(|name| home.path().join(name)) {
            fs::create_dir(file.parent().unwrap()).unwrap();
            fs::write(file, "mine").unwrap();
        }
        let path = format!("{}:{}", programs.path().display(), std::env::var("PATH").unwrap());
        let pod = node.pod("web", json!({"env": [{"name": "PATH", "value": path}]})).await;
        // A file that this process had open for writing could not be run while another test forks.
        let install = r#"echo '#!/bin/sh
cd "${0%/*}" && cat archive && exit "$(cat code)"' >"$0/tar""#;
        assert!(pod.exec(["sh", "-c", install, programs.path().to_str().unwrap()]).await.unwrap().success());
        fs::set_permissions(programs.path().join("tar"), Permissions::from_mode(0o755)).unwrap();
        Self { pod, programs, home, _node: node }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    async fn copy(&self, archive: &[u8], exit_code: u8) -> Result<()> {
        fs::write(self.programs.path().join("archive"), archive).unwrap();
        fs::write(self.programs.path().join("code"), exit_code.to_string()).unwrap();
        self.pod.copy_out("data", self.path("target")).await
    }

    async fn assert_refused(&self, archive: &[u8], exit_code: u8, cause: &str) {
        let error = self.copy(archive, exit_code).await.expect_err(cause);
        assert!(error.message().contains(cause), "{error}, and not {cause}");
        assert_eq!(listing(self.home.path()), UNTOUCHED);
    }
}

/// Each entry is a type, a name, and the contents or the link's target. The `tar` crate's own setters would refuse them.
fn archive(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let (contents, link) = if matches!(kind, Link | Symlink) { ("", text) } else { (text, "") };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o7700);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        builder.append(&header, contents.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

#[tokio::test]
async fn no_name_and_no_link_leads_out_of_the_target() {
    let trap = Trap::new().await;
    let secret = trap.path("outside/secret").to_str().unwrap().to_owned();
    let cases: [(&[_], _); 14] = [
        (&[(Regular, "data/../../../outside/secret", "theirs")], "lies outside"),
        (&[(Regular, &secret, "theirs")], "lies outside"),
        (&[(Regular, "database", "theirs")], "lies outside"),
        (&[(Symlink, "data/link", &secret), (Regular, "data/link", "theirs")], "may lead out"),
        (&[(Symlink, "data/link", "../outside")], "may lead out"),
        (&[(Symlink, "data/here", "."), (Symlink, "data/up", "here/..")], "may lead out"),
        (&[(Symlink, "data/here", "."), (Symlink, "data/here/up", "..")], "as a folder"),
        (&[(Symlink, "data/link", "kept"), (Regular, "data/link", "theirs")], "exists"),
        (&[(Link, "data/twin", &secret), (Regular, "data/twin", "theirs")], "lies outside"),
        (&[(Link, "data/twin", "data/../../../outside/secret")], "lies outside"),
        (&[(Symlink, "data/sub/up", ".."), (Link, "data/up", "data/sub/up")], "other than a file"),
        (&[(Symlink, "data", ".")], "may lead out"),
        (&[(Char, "data/device", "")], "no file, folder or link"),
        (&[(Fifo, "data/pipe", "")], "no file, folder or link"),
    ];
    for (entries, cause) in cases {
        trap.assert_refused(&archive(&[&[(Regular, "data/first", "theirs")], entries].concat()), 0, cause).await;
    }
}

#[tokio::test]
async fn a_link_that_is_in_the_target_already_is_not_followed() {
    let trap = Trap::new().await;
    symlink("../outside", trap.path("target/folder")).unwrap();
    symlink("../outside/secret", trap.path("target/file")).unwrap();
    fs::hard_link(trap.path("outside/secret"), trap.path("target/twin")).unwrap();
    let before = listing(trap.home.path());
    let through = archive(&[(Regular, "data/kept", "theirs"), (Regular, "data/folder/secret", "theirs")]);
    assert!(trap.copy(&through, 0).await.unwrap_err().message().contains("a file or a link is there"));
    assert_eq!(listing(trap.home.path()), before);

    trap.copy(&archive(&[(Regular, "data/file", "theirs"), (Regular, "data/twin", "theirs")]), 0).await.unwrap();
    assert_eq!(listing(&trap.path("outside")), ["secret: mine"]);
    assert_eq!(listing(&trap.path("target")), ["file: theirs", "folder -> ../outside", "kept: mine", "twin: theirs"]);
}

#[tokio::test]
async fn setuid_setgid_and_sticky_are_dropped() {
    let trap = Trap::new().await;
    trap.copy(&archive(&[(Directory, "data/sub", ""), (Regular, "data/sub/program", "")]), 0).await.unwrap();
    assert_eq!(["target/sub", "target/sub/program"].map(|name| mode(trap.path(name))), [0o700; 2]);
}

#[tokio::test]
async fn an_archive_that_is_not_whole_changes_nothing() {
    let trap = Trap::new().await;
    let whole = archive(&[(Regular, "data/kept", "theirs"), (Regular, "data/new", "theirs")]);
    for length in (0..whole.len()).step_by(256).chain([515]) {
        trap.assert_refused(&whole[..length], 0, "archive is refused").await;
    }
    trap.assert_refused(&whole, 2, "with code 2").await;
    trap.assert_refused(&archive(&[]), 0, "is empty").await;
    trap.assert_refused(&archive(&[(GNULongName, "././@LongLink", &"a".repeat(2 << 20))]), 0, "1 MiB").await;
}
