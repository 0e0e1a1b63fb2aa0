//! `set image`

use std::collections::BTreeMap;

use clap::Args;
use kubeloom::Object;

use super::update::Update;
use crate::error::{Error, Result};
use crate::flags::Record;
use crate::flags::lists::pair;
use crate::session::Session;

/// Change the images of a pod's or a workload's containers
#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then CONTAINER=IMAGE, with * for all")))]
pub struct Image {
    #[command(flatten)]
    update: Update,

    #[command(flatten)]
    record: Record,
}

impl Image {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        let operands = self.update.targets.take_operands(|word| word.contains('='));
        let images = operands.iter().map(|operand| pair(operand).ok()).collect::<Option<BTreeMap<_, _>>>();
        let images = images.filter(|images| !images.is_empty());
        let images = images.ok_or_else(|| Error::usage("name the objects, then give each CONTAINER=IMAGE"))?;
        if images.len() > 1 && images.contains_key("*") {
            return Err(Error::usage("* already names every container; give it alone"));
        }
        // A container that is not there is a failure, but the others still get their images.
        let set_all = |object: &mut Object| -> kubeloom::Result<Vec<_>> {
            object.containers_matching("*")?;
            Ok(images.iter().filter_map(|(container, image)| object.set_image(container, image).err()).collect())
        };
        let items = self.update.all_or_none(session).await?;
        items.iter().flat_map(|item| set_all(&mut item.object.clone())).flatten().for_each(|it| session.fail(it));
        self.update.run(session, items, &self.record, "image updated", |object| set_all(object).map(drop)).await
    }
}
