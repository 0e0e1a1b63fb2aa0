//! The resources and objects that a command's arguments name. What is malformed is refused before anything is done.

use kubeloom::{Named, Object, Resources};

use crate::error::{Error, Result};
use crate::session::Session;

/// The resources in a list such as `pods,svc` or `all`, each once.
pub async fn resources(session: &Session, types: &str) -> Result<Vec<Resources<Object>>> {
    let mut all = Vec::<Resources<Object>>::new();
    for name in split(types)? {
        for resources in category_or_resource(session, name).await? {
            if all.iter().all(|earlier| earlier.resource() != resources.resource()) {
                all.push(resources);
            }
        }
    }
    Ok(all)
}

/// The objects of `TYPE/NAME...`.
pub async fn pairs(session: &Session, words: &[String]) -> Result<Vec<Named<Object>>> {
    let mut handles = Vec::new();
    for word in words {
        let is_whole = |(kind, name): &(&str, &str)| !kind.is_empty() && !name.is_empty() && !name.contains('/');
        let Some((kind, name)) = word.split_once('/').filter(is_whole) else {
            return Err(Error::usage(format!("{word:?} is not TYPE/NAME; once one argument is, all must be")));
        };
        handles.push(resource(session, kind).await?.named(name));
    }
    Ok(handles)
}

/// The objects of `NAME...` for a command that implies their type. A word may still be `TYPE/NAME`.
pub async fn names_of(session: &Session, implied: &Resources<Object>, words: &[String]) -> Result<Vec<Named<Object>>> {
    let mut handles = Vec::new();
    for word in words {
        match word.contains('/') {
            true => handles.extend(pairs(session, std::slice::from_ref(word)).await?),
            false => handles.push(implied.named(word)),
        }
    }
    Ok(handles)
}

/// The objects of `TYPE[,TYPE...] NAME...`.
pub async fn product(session: &Session, types: &str, names: &[String]) -> Result<Vec<Named<Object>>> {
    if let [kind] = split(types)?[..] {
        return match &category_or_resource(session, kind).await?[..] {
            [only] => Ok(names.iter().map(|name| only.named(name)).collect()),
            _ => Err(Error::usage(format!("{kind} stands for several types; name the type of {}", names.join(", ")))),
        };
    }
    let words = split(types)?.into_iter().flat_map(|kind| names.iter().map(move |name| format!("{kind}/{name}")));
    pairs(session, &words.collect::<Vec<_>>()).await
}

/// The names in a list of types, each once.
fn split(types: &str) -> Result<Vec<&str>> {
    let mut names = Vec::new();
    for name in types.split(',') {
        if name.is_empty() {
            return Err(Error::usage(format!("a type is missing in {types:?}")));
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Ok(names)
}

async fn category_or_resource(session: &Session, name: &str) -> Result<Vec<Resources<Object>>> {
    let is_category = !session.client().await?.discovery_of(name).await?.category(name).is_empty();
    if is_category { session.resources(name).await } else { Ok(vec![resource(session, name).await?]) }
}

/// A full name may be in any case, but a short one only in its own.
async fn resource(session: &Session, name: &str) -> Result<Resources<Object>> {
    let resources = session.resource(name).await?;
    let (word, info) = (name.split('.').next().unwrap_or(name), resources.resource());
    let is_full = [&info.plural, &info.singular, &info.kind].iter().any(|full| full.eq_ignore_ascii_case(word));
    if is_full || info.short_names.iter().any(|short| short == word) {
        return Ok(resources);
    }
    Err(Error::usage(format!("the server doesn't have a resource type {name:?}; did you mean {}?", info.plural)))
}
