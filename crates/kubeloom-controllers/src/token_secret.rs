//! Fills each Secret of the type `kubernetes.io/service-account-token`, and deletes it if its account does not exist.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::token_secret::{ACCOUNT_NAME, ACCOUNT_UID, TYPE};
use kubeloom_api::value::Value;
use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{SECRETS, SERVICE_ACCOUNTS};
use kubeloom_store::{Change, Key, Object};
use serde::Deserialize;

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::metadata::{Annotated, Strings, retain};
use crate::postings::Postings;

#[derive(Clone)]
pub struct TokenController {
    keys: Arc<Keys>,
    /// The token Secrets that name each account.
    secrets: Postings<Key, Key>,
    /// The account that still lists a deleted Secret. Nothing stored tells such a reference from one to a Secret that is
    /// yet to come, so one that a restart interrupts stays, as upstream.
    referrers: HashMap<Key, Arc<Object>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenSecret {
    metadata: Annotated,
    data: Strings,
}

#[async_trait(?Send)]
impl Controller for TokenController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        match &*object.resource {
            SECRETS if object.field("type") == TYPE => {
                wake.object(object);
                self.follow(reader, change)?;
            }
            SERVICE_ACCOUNTS if change.current().is_none() => {
                self.secrets.get(&object.key).for_each(|key| wake.key(SECRETS, key.clone()));
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        match client.get(SECRETS, key) {
            Some(secret) if secret.field("type") == TYPE => self.tend(client, &secret).await?,
            Some(_) => {}
            None => self.unlist(client, key).await?,
        }
        self.referrers.remove(key);
        Ok(Next::OnChange)
    }
}

impl TokenController {
    pub fn new(keys: Arc<Keys>) -> Self {
        Self { keys, secrets: Postings::default(), referrers: HashMap::default() }
    }

    fn follow(&mut self, reader: &Reader, change: &Change) -> Result<(), Status> {
        let key = &change.latest().key;
        if let Some(old) = change.old() {
            let view: TokenSecret = old.parse()?;
            self.secrets.remove(&view.account_key(key), key);
            if change.current().is_none() {
                self.referrers.extend(view.account(reader, key).map(|account| (key.clone(), account)));
            }
        }
        if let Some(secret) = change.current() {
            self.secrets.insert(secret.parse::<TokenSecret>()?.account_key(key), key.clone());
        }
        Ok(())
    }

    async fn tend(&self, client: &Client, secret: &Object) -> Result<(), Status> {
        let view: TokenSecret = secret.parse()?;
        match view.account(client, &secret.key) {
            Some(account) => self.fill(client, secret, &view.data, &account).await,
            None if secret.deleting.is_some() => Ok(()),
            None => unless_gone(client.delete(secret, DeleteOptions::default()).await),
        }
    }

    /// A token or a namespace that is there already stays, whoever wrote it, but `ca.crt` has to be the cluster's.
    async fn fill(&self, client: &Client, secret: &Object, data: &Strings, account: &Object) -> Result<(), Status> {
        let lacks = |entry| data.get(entry).is_none_or(String::is_empty);
        let mut filled = data.clone();
        filled.insert("ca.crt".into(), BASE64_STANDARD.encode(self.keys.root_certificates()));
        if lacks("namespace") {
            filled.insert("namespace".into(), BASE64_STANDARD.encode(secret.namespace()));
        }
        if lacks("token") {
            let token = self.keys.legacy_token(account, secret).map_err(Status::internal)?;
            filled.insert("token".into(), BASE64_STANDARD.encode(token));
        }
        if filled == *data {
            return Ok(());
        }
        let write = |secret: &mut Value| {
            secret.field("metadata").field("annotations").set(ACCOUNT_UID, account.uid.as_str());
            secret.set("data", Value::from_iter(filled.clone()));
        };
        unless_gone(client.edit(secret, write).await)
    }

    /// Takes a deleted Secret out of its account's `secrets`.
    async fn unlist(&self, client: &Client, secret: &Key) -> Result<(), Status> {
        let current = |was: &Arc<Object>| client.get(SERVICE_ACCOUNTS, &was.key).filter(|it| it.uid == was.uid);
        let is_other = |reference: &Value| reference["name"] != secret.name();
        match self.referrers.get(secret).and_then(current) {
            Some(account) if !account.at("secrets").items().iter().all(is_other) => {
                unless_gone(client.edit(&account, |account| retain(account, "secrets", is_other)).await)
            }
            _ => Ok(()),
        }
    }
}

impl TokenSecret {
    fn annotation(&self, name: &str) -> &str {
        self.metadata.annotations.get(name).map_or("", String::as_str)
    }

    fn account_key(&self, own: &Key) -> Key {
        Key::new(own.namespace(), self.annotation(ACCOUNT_NAME))
    }

    /// The account that it names, unless it was made for an earlier one of that name.
    fn account(&self, reader: &Reader, own: &Key) -> Option<Arc<Object>> {
        let uid = self.annotation(ACCOUNT_UID);
        reader.get(SERVICE_ACCOUNTS, &self.account_key(own)).filter(|account| uid.is_empty() || account.uid == uid)
    }
}
