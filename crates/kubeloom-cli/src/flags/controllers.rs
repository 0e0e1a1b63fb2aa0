//! The value of `--controllers`.

use std::collections::BTreeSet;
use std::str::FromStr;

use kubeloom::cluster::Controller;
use serde::{Deserialize, Serialize};

/// A choice such as `all`, `none`, `namespace,garbage-collector` or `all,-deployment`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Controllers(pub BTreeSet<Controller>);

impl Controllers {
    pub const HELP: &str =
        "The controllers to run: all, none, or a list such as namespace,garbage-collector or all,-job";

    pub fn long_help() -> String {
        format!(
            "{}\n\nThere are {}. The scheduler and the kubelet come with --nodes.",
            Self::HELP,
            names(Controller::ALL, ", ")
        )
    }
}

fn names<'a>(controllers: impl IntoIterator<Item = &'a Controller>, separator: &str) -> String {
    Vec::from_iter(controllers.into_iter().map(|controller| controller.name())).join(separator)
}

impl FromStr for Controllers {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let (mut chosen, mut left_out) = (BTreeSet::new(), BTreeSet::new());
        let parse = |name: &str| name.parse::<Controller>().map_err(|unknown| unknown.to_string());
        for name in list.split(',').map(str::trim) {
            match (name, name.strip_prefix('-')) {
                ("" | "none", _) => {}
                ("all" | "*", _) => chosen.extend(Controller::ALL),
                (_, Some(name)) => left_out.extend([parse(name)?]),
                (name, None) => chosen.extend([parse(name)?]),
            }
        }
        match left_out.difference(&chosen).next() {
            Some(stray) => Err(format!("{stray} is left out of a list that lacks it; write all,-{stray}")),
            None => Ok(Self(&chosen - &left_out)),
        }
    }
}

impl TryFrom<String> for Controllers {
    type Error = String;

    fn try_from(list: String) -> Result<Self, String> {
        list.parse()
    }
}

impl From<Controllers> for String {
    fn from(Controllers(chosen): Controllers) -> Self {
        match chosen.len() {
            0 => "none".into(),
            count if count == Controller::ALL.len() => "all".into(),
            _ => names(&chosen, ","),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_adds_and_leaves_out() {
        let parse = |list: &str| list.parse::<Controllers>();
        let shown = |list| String::from(parse(list).unwrap());
        assert_eq!(shown("namespace-controller, garbagecollector,"), "garbage-collector,namespace");
        assert_eq!([shown("none"), shown(""), shown("*"), shown("job,all")], ["none", "none", "all", "all"]);
        assert_eq!(shown("replicationcontroller,replication-controller"), "replicationcontroller");
        assert_eq!(parse("-job,all").unwrap().0.len(), Controller::ALL.len() - 1);
        assert!(parse("-job").err().unwrap().contains("write all,-job"));
        assert!(parse("jobs").err().unwrap().starts_with(r#"there is no controller "jobs"; there are "#));
    }
}
