//! Expressions drawn from `grammar.txt`.

use std::collections::BTreeMap;

use fastrand::Rng;

/// A variable in scope, and its sort.
type Local = (&'static str, &'static str);

pub struct Grammar(BTreeMap<&'static str, Vec<&'static str>>);

/// How one rule is drawn.
pub struct Draw<'d> {
    pub grammar: &'d Grammar,
    pub rng: &'d mut Rng,
    /// One hole in so many gets something of another type, unless this is 0.
    pub mistakes: u32,
}

impl Grammar {
    pub fn load() -> Self {
        let mut sorts = BTreeMap::<_, Vec<_>>::new();
        let lines = include_str!("grammar.txt").lines().filter(|line| !line.starts_with('#'));
        for (sort, forms) in lines.filter_map(|line| line.split_once(' ')) {
            sorts.entry(sort).or_default().extend(forms.split('¦').map(str::trim));
        }
        Self(sorts)
    }
}

fn is_typed(sort: &str) -> bool {
    sort.starts_with(char::is_lowercase)
}

impl Draw<'_> {
    /// An expression whose holes nest at most `depth` deep.
    pub fn expression(&mut self, sort: &str, depth: usize, locals: &[Local]) -> String {
        let fitting = Vec::from_iter(locals.iter().filter(|(_, own)| *own == sort));
        if let Some((name, _)) = self.rng.choice(fitting).filter(|_| depth == 0 || self.rng.bool()) {
            return (*name).to_owned();
        }
        let is_leaf = |form: &&str| !form.split('$').skip(1).any(|hole| is_typed(hole.trim_start_matches('!')));
        let forms = self.grammar.0.get(sort).into_iter().flatten().copied();
        let form = self.rng.choice(Vec::from_iter(forms.filter(|form| depth > 0 || is_leaf(form))));
        self.fill(form.unwrap_or_default(), depth.saturating_sub(1), locals)
    }

    fn fill(&mut self, form: &'static str, depth: usize, locals: &[Local]) -> String {
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let hole = piece.trim_start_matches('!');
            let (sort, mut rest) =
                hole.split_at(hole.find(|letter: char| !letter.is_alphabetic()).unwrap_or(hole.len()));
            let mut locals = locals.to_vec();
            if let Some((bound, after)) =
                rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).filter(|_| is_typed(sort))
            {
                locals.extend(bound.split(',').filter_map(|local| local.split_once('=')));
                rest = after;
            }
            let depth = self.rng.usize(depth / 2..=depth);
            text += &match sort {
                // The end of a pattern.
                "" => "$".to_owned(),
                _ if hole == piece && is_typed(sort) && self.mistakes > 0 && self.rng.u32(..self.mistakes) == 0 => {
                    self.mistake(&locals)
                }
                _ => self.expression(sort, depth, &locals),
            };
            text += rest;
        }
        text
    }

    /// Something that the checker should refuse, or that should fail when it runs.
    fn mistake(&mut self, locals: &[Local]) -> String {
        let sort =
            self.rng.choice(Vec::from_iter(self.grammar.0.keys().filter(|sort| is_typed(sort)))).unwrap_or(&"int");
        match self.rng.u8(..5) {
            0 => self.expression("WRONG", 0, locals),
            1 | 2 => self.expression(sort, 0, locals),
            _ => format!("dyn({})", self.expression(sort, 0, locals)),
        }
    }
}
