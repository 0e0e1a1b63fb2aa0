//! Decides which nodes stay, which change and which go. It takes them in order, so an anchor comes before its aliases.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::anchors::Anchors;
use super::spell;
use super::splice::{Entry, Splices};
use crate::json::ValueExt;
use crate::yaml::syntax::{Content, Node};

/// Where a node stands.
#[derive(Clone, Copy)]
enum Place {
    /// Between brackets.
    Flow,
    /// After the colon or dash that ends at `after`, in the entry that starts at `entry`.
    Block { entry: usize, after: usize },
}

pub(super) struct Editor<'a, 'b> {
    splices: &'b mut Splices<'a>,
    anchors: Anchors<'b>,
}

impl<'a, 'b> Editor<'a, 'b> {
    pub(super) fn run(splices: &'b mut Splices<'a>, root: &'b Node<'b>, old: &Value, new: &Value) {
        let place = if has_brackets(root) { Place::Flow } else { Place::Block { entry: root.at, after: root.at } };
        Self { splices, anchors: Anchors::of(root) }.node(root, place, old, new);
    }

    fn node(&mut self, node: &'b Node<'b>, place: Place, old: &Value, new: &Value) {
        if old != new {
            self.anchors.change(node);
        } else if self.anchors.hold_in(node) {
            return;
        }
        let end = self.splices.source.end_of(node);
        let has_layout = match place {
            _ if has_brackets(node) => !old.is_blank() || self.splices.source.within(node.at..end).contains('#'),
            Place::Block { .. } => !new.is_blank(),
            // It is the pair in `[key: value]`.
            Place::Flow => false,
        };
        let (entries, added) = match (&node.content, new) {
            (Content::Mapping(pairs), Value::Object(new)) if has_layout => self.mapping(node, pairs, old, new),
            (Content::Sequence(items), Value::Array(new)) if has_layout => self.sequence(node, items, old.items(), new),
            _ => return self.replace(node, place, new),
        };
        if has_brackets(node) {
            self.splices.flow(&entries, &added, end.saturating_sub(1));
        } else {
            self.splices.block(&entries, &added);
        }
    }

    /// Gives what has become of each entry, and those that must be added.
    fn mapping(
        &mut self,
        node: &Node<'_>,
        pairs: &'b [(Node<'b>, Node<'b>)],
        old: &Value,
        new: &Map<String, Value>,
    ) -> (Vec<Entry>, Value) {
        // Of the entries that give a key, the last counts, even if it is a `<<`.
        let mut givers = HashMap::new();
        for (index, (key, value)) in pairs.iter().enumerate() {
            givers.extend(self.keys_of(key, value).into_iter().map(|name| (name, index)));
        }
        let is_gone = |name: &str| old.get(name).is_some() && !new.contains_key(name);
        let is_changed = |name: &str| old.get(name) != new.get(name);
        let (mut entries, mut own, mut right) = (Vec::new(), HashSet::<&str>::new(), HashSet::new());
        for (index, (key, value)) in pairs.iter().enumerate() {
            let names = self.keys_of(key, value);
            let counts = |name: &str| givers.get(name) == Some(&index);
            let start = self.splices.source.entry_start(key.at);
            // A `? key` alone has no place for a value.
            let lacks_colon = !has_brackets(node) && value.at <= key.end;
            let is_kept = if key.is_merge_key() {
                // What it gives can be overridden below it, but not taken away.
                let is_in_the_way = |name: &&str| is_gone(name) || is_changed(name) && own.contains(name);
                self.anchors.hold_in(value) && !names.iter().any(is_in_the_way)
            } else {
                own.extend(&names);
                !names.iter().any(|name| is_gone(name) || (lacks_colon || !counts(name)) && is_changed(name))
            };
            if !is_kept {
                self.anchors.remove(key);
                self.anchors.remove(value);
            } else if key.is_merge_key() {
                right.extend(names.into_iter().filter(|name| counts(name) && !is_changed(name)));
            } else if let Some((name, new)) = key.text().filter(|it| counts(it)).and_then(|it| new.get_key_value(it)) {
                self.node(value, self.place_in(node, start, key.end), &old[name], new);
                right.insert(name);
            }
            entries.push(Entry { span: start..self.splices.source.end_of(value), is_kept });
        }
        // A key such as `yes` is not spelt as it is read, and so has no giver.
        let is_missing = |name: &str| !right.contains(name) && (is_changed(name) || givers.contains_key(name));
        (entries, new.iter().filter(|(name, _)| is_missing(name)).map(|(name, it)| (name, it.clone())).collect())
    }

    fn keys_of(&self, key: &'b Node<'b>, value: &'b Node<'b>) -> HashSet<&'b str> {
        if key.is_merge_key() { self.anchors.keys_from(value) } else { key.text().into_iter().collect() }
    }

    /// An item turns into the next new one, unless that is a later item and this one is no longer wanted.
    fn sequence(
        &mut self,
        node: &Node<'_>,
        items: &'b [Node<'b>],
        old: &[Value],
        new: &[Value],
    ) -> (Vec<Entry>, Value) {
        let source = self.splices.source;
        let [had, wanted] = [old, new].map(|list| list.iter().map(identity).collect::<HashSet<_>>());
        let (mut entries, mut new, mut end) = (Vec::new(), new.iter().peekable(), node.at);
        for (item, old) in items.iter().zip(old) {
            let start = if has_brackets(node) { item.at } else { source.next_sign(end) };
            let next = new.next_if(|next| wanted.contains(identity(old)) || !had.contains(identity(next)));
            match next {
                Some(next) => self.node(item, self.place_in(node, start, start), old, next),
                None => self.anchors.remove(item),
            }
            end = source.end_of(item);
            entries.push(Entry { span: start..end, is_kept: next.is_some() });
        }
        (entries, new.cloned().collect())
    }

    /// The place of the value in the entry that starts at `entry`, whose colon or dash follows `key_end`.
    fn place_in(&self, collection: &Node<'_>, entry: usize, key_end: usize) -> Place {
        if has_brackets(collection) {
            return Place::Flow;
        }
        Place::Block { entry, after: self.splices.source.past_indicator(key_end) }
    }

    fn replace(&mut self, node: &Node<'_>, place: Place, new: &Value) {
        self.anchors.remove(node);
        let source = self.splices.source;
        let span = node.at..source.end_of(node);
        let Place::Block { entry, after } = place else {
            return self.splices.replace(span, self.splices.spelling.flow(new, source.margin(node.at)));
        };
        if node.at > source.past_blanks(after) {
            self.splices.cut(span.clone());
        } else {
            self.splices.replace(after..span.end.max(after), "");
        }
        if new.is_blank() || !(new.is_array() || new.is_object()) {
            let is_root = after == entry;
            return self.splices.insert(after, format!("{}{}", if is_root { "" } else { " " }, spell::inline(new)));
        }
        // As kubectl writes a list, its dashes are level with its key.
        let is_level = new.is_array() && !source.after(entry).starts_with('-');
        let column = source.column(entry) + if is_level { 0 } else { 2 };
        self.splices.insert(source.next_line(span.end), spell::block(new, column));
    }
}

fn has_brackets(node: &Node<'_>) -> bool {
    matches!(node.content, Content::Mapping(_) | Content::Sequence(_)) && node.end > node.at
}

/// What tells an item from the others.
fn identity(item: &Value) -> &Value {
    item.get("name").unwrap_or(item)
}
