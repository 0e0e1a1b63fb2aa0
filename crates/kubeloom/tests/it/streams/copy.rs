use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::mpsc;

use serde_json::json;
use walkdir::WalkDir;

use super::{Node, bulk};

/// A line for everything below `folder`.
pub fn listing(folder: &Path) -> Vec<String> {
    let describe = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().display();
        match entry.file_type() {
            kind if kind.is_dir() => format!("{name}/"),
            kind if kind.is_symlink() => format!("{name} -> {}", fs::read_link(entry.path()).unwrap().display()),
            _ => format!("{name}: {}", fs::read_to_string(entry.path()).unwrap()),
        }
    };
    WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().map(Result::unwrap).map(describe).collect()
}

pub fn mode(path: impl AsRef<Path>) -> u32 {
    path.as_ref().metadata().unwrap().permissions().mode() & 0o7777
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[tokio::test]
async fn a_folder_goes_in_and_comes_out_the_same() {
    let (node, scratch) = (Node::new().await, tempfile::tempdir().unwrap());
    let (pod, [source, back]) =
        (node.pod("web", json!({})).await, ["source", "back"].map(|it| scratch.path().join(it)));
    fs::create_dir_all(source.join("sub/empty")).unwrap();
    for name in ["-rf", "two words", "sub/é\n$(x)", &"long".repeat(50)] {
        fs::write(source.join(name), name).unwrap();
    }
    fs::set_permissions(source.join("-rf"), Permissions::from_mode(0o4700)).unwrap();
    symlink("../two words", source.join("sub/link")).unwrap();

    pod.copy_in(&source, "site").await.unwrap();
    assert!(pod.exec(["ln", "site/two words", "site/twin"]).await.unwrap().success());
    pod.copy_out("site/", &back).await.unwrap();
    fs::write(source.join("twin"), "two words").unwrap();
    assert_eq!(listing(&back), listing(&source));
    assert_eq!(mode(back.join("-rf")), 0o700);
}

#[tokio::test]
async fn a_path_in_the_pod_stays_text() {
    let (node, scratch) = (Node::new().await, tempfile::tempdir().unwrap());
    let (pod, [source, back]) =
        (node.pod("web", json!({})).await, ["source", "back"].map(|it| scratch.path().join(it)));
    assert!(pod.exec(["mkdir", "./-"]).await.unwrap().success());
    for name in ["--version", "-/-C", "a b;*", r"a\tb", "$HOME", "host:file", "@list"] {
        fs::write(&source, name).unwrap();
        pod.copy_in(&source, name).await.unwrap();
        assert_eq!(pod.exec(["cat", &format!("./{name}")]).await.unwrap().text(), name);
        pod.copy_out(name, &back).await.unwrap();
        assert_eq!(fs::read_to_string(&back).unwrap(), name);
    }
}

#[tokio::test]
async fn a_large_file_is_streamed() {
    let (node, scratch) = (Node::new().await, tempfile::tempdir().unwrap());
    let (pod, [source, back]) =
        (node.pod("web", json!({})).await, ["source", "back"].map(|it| scratch.path().join(it)));
    fs::write(&source, bulk()).unwrap();
    pod.copy_in(&source, "bulk").await.unwrap();
    pod.copy_out("bulk", &back).await.unwrap();
    assert!(fs::read(back).unwrap() == bulk());
}

#[tokio::test]
async fn a_folder_that_is_there_gains_the_contents_and_keeps_its_permissions() {
    let (node, [source, remote, local]) = (Node::new().await, [(); 3].map(|()| tempfile::tempdir().unwrap()));
    let pod = node.pod("web", json!({})).await;
    for (folder, name, permissions) in [(&source, "new", 0o700), (&remote, "theirs", 0o750), (&local, "ours", 0o755)] {
        fs::create_dir(folder.path().join("sub")).unwrap();
        fs::write(folder.path().join("sub").join(name), "").unwrap();
        fs::write(folder.path().join("shared"), name).unwrap();
        fs::set_permissions(folder, Permissions::from_mode(permissions)).unwrap();
    }
    pod.copy_in(source.path(), text(remote.path())).await.unwrap();
    pod.copy_out(text(remote.path()), local.path()).await.unwrap();
    assert_eq!(listing(local.path()), ["shared: new", "sub/", "sub/new: ", "sub/ours: ", "sub/theirs: "]);
    assert_eq!([mode(&remote), mode(&local)], [0o750, 0o755]);
}

#[tokio::test]
async fn an_empty_folder_is_made_and_changes_none_that_is_there() {
    let (node, [source, remote]) = (Node::new().await, [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let (pod, shared) = (node.pod("web", json!({})).await, remote.path().join("shared"));
    fs::create_dir(source.path().join("shared")).unwrap();
    fs::create_dir(&shared).unwrap();
    fs::set_permissions(&shared, Permissions::from_mode(0o1777)).unwrap();

    pod.copy_in(source.path().join("shared"), text(&shared)).await.unwrap();
    assert_eq!(mode(&shared), 0o1777);
    pod.copy_in(source.path(), text(remote.path())).await.unwrap();
    assert_eq!(mode(&shared), 0o1777);
    pod.copy_in(source.path().join("shared"), text(&remote.path().join("new"))).await.unwrap();
    assert_eq!(listing(remote.path()), ["new/", "shared/"]);
}

#[tokio::test]
async fn a_link_out_of_the_copy_is_refused_or_followed_or_skipped() {
    let (node, scratch, (tell, skipped)) = (Node::new().await, tempfile::tempdir().unwrap(), mpsc::channel());
    let (pod, to) = (node.pod("web", json!({})).await, |name: &str| scratch.path().join(name));
    let script = "mkdir config && printf text >data && ln -s ../data config/key";
    assert!(pod.exec(["sh", "-c", script]).await.unwrap().success());
    for from in ["config", "config/key"] {
        assert!(pod.copy_out(from, to("refused")).await.unwrap_err().hint().unwrap().contains("follow_links"));
    }
    pod.copy_out("config", to("followed")).follow_links().await.unwrap();
    pod.copy_out("config", to("skipped")).on_skip(move |path| tell.send(path.to_owned()).unwrap()).await.unwrap();
    assert_eq!(listing(scratch.path()), ["followed/", "followed/key: text", "skipped/"]);
    assert_eq!(Vec::from_iter(skipped.try_iter()), [to("skipped/key")]);
}

#[tokio::test]
async fn a_failure_on_either_side_names_its_cause() {
    let (node, scratch) = (Node::new().await, tempfile::tempdir().unwrap());
    let (pod, [file, folder]) =
        (node.pod("web", json!({})).await, ["file", "folder"].map(|it| scratch.path().join(it)));
    fs::write(&file, bulk()).unwrap();
    fs::create_dir(&folder).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(folder.join("socket")).unwrap();
    for (outcome, cause) in [
        (pod.copy_out("absent", &file).await, "No such file"),
        (pod.copy_out("", &file).await, "may not be empty"),
        (pod.copy_out(text(&file), &folder).await, "a folder is there"),
        (pod.copy_out(text(&file), folder.join("no/such")).await, "No such file"),
        (pod.copy_in(folder.join("absent"), "copy").await, "No such file"),
        (pod.copy_in(&file, "nowhere/copy").await, "nowhere"),
        (pod.copy_in(&file, ".").await, "the target is a folder"),
        (pod.copy_in(&folder, "copy").await, "no file, folder or link"),
        (pod.copy_in(&file, "copy").container("other").await, "container other is not valid"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.message().contains(cause), "{error}, and not {cause}");
    }
    assert!(fs::read(file).unwrap() == bulk());
}
