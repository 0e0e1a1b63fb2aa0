//! Which types fit one another, and what that tells of those that are not yet known, such as the items of `[]`.

use std::cell::Cell;

use crate::tree::descend;
use crate::types::{Kind, Type};

/// A short expression can double a type again and again, so the work on types is bounded.
const MAX_STEPS: u32 = 2_000_000;
const MAX_DEPTH: usize = 300;

#[derive(Default)]
pub struct Unifier {
    /// What each [`Kind::Unknown`] has been found to be.
    findings: Vec<Option<Type>>,
    /// The findings that the present attempt has replaced, to put back if it fails.
    replaced: Vec<(usize, Option<Type>)>,
    steps: Cell<u32>,
}

impl Unifier {
    pub fn unknown(&mut self) -> Type {
        self.findings.push(None);
        Type::of(Kind::Unknown(self.findings.len() - 1))
    }

    /// A signature with new unknowns in place of its own.
    pub fn instantiate<'t>(&mut self, signature: impl Iterator<Item = &'t Type>) -> Vec<Type> {
        fn shift(ty: &Type, by: usize, end: &mut usize) -> Type {
            let Kind::Unknown(number) = ty.kind else { return ty.map_parameters(|own| shift(own, by, end)) };
            *end = (by + number + 1).max(*end);
            Type::of(Kind::Unknown(by + number))
        }
        let (start, mut end) = (self.findings.len(), self.findings.len());
        let signature = signature.map(|ty| shift(ty, start, &mut end)).collect();
        self.findings.resize(end, None);
        signature
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }

    fn take_step(&self) -> bool {
        self.steps.update(|steps| steps.saturating_add(1));
        !self.is_exhausted()
    }

    /// `ty` with all that has been found.
    pub fn resolve(&self, ty: &Type) -> Type {
        self.substitute(ty, None, 0)
    }

    /// The same, with `dyn` for what is still unknown.
    pub fn settle(&self, ty: &Type) -> Type {
        self.substitute(ty, Some(&Type::DYN), 0)
    }

    fn substitute(&self, ty: &Type, fallback: Option<&Type>, depth: usize) -> Type {
        if depth > MAX_DEPTH {
            self.steps.set(u32::MAX);
        }
        match ty.kind {
            _ if depth > 0 && !self.take_step() => Type::ERROR,
            Kind::Unknown(number) => match &self.findings[number] {
                Some(found) => self.substitute(found, fallback, depth + 1),
                None => fallback.unwrap_or(ty).clone(),
            },
            _ => ty.map_parameters(|own| self.substitute(own, fallback, depth + 1)),
        }
    }

    /// Whether each type fits its counterpart. Only if all do is anything learnt.
    pub fn fit(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        let fits = self.all_fit(given, wanted);
        for (number, earlier) in self.replaced.drain(..).rev().filter(|_| !fits) {
            self.findings[number] = earlier;
        }
        fits
    }

    pub fn fits(&mut self, given: &Type, wanted: &Type) -> bool {
        self.fit(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    /// The type of a list that holds both.
    pub fn join(&mut self, left: Type, right: Type) -> Type {
        if self.fits(&left, &right) { wider(&left, &right).clone() } else { Type::DYN }
    }

    fn all_fit(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        given.len() == wanted.len() && given.iter().zip(wanted).all(|(given, wanted)| self.unify(given, wanted))
    }

    fn unify(&mut self, given: &Type, wanted: &Type) -> bool {
        let is_nullable = |ty: &Type| {
            use Kind::{Duration, Null, Object, Opaque, Optional, Timestamp};
            matches!(ty.kind, Null | Duration | Timestamp | Optional | Object(_) | Opaque(_))
        };
        match (&given.kind, &wanted.kind) {
            (_, Kind::Unknown(number)) => self.learn(*number, given),
            (Kind::Unknown(number), _) => self.learn(*number, wanted),
            (Kind::Dyn | Kind::Any | Kind::Error, _) | (_, Kind::Dyn | Kind::Any | Kind::Error) => true,
            (Kind::Null, _) => is_nullable(wanted),
            (_, Kind::Null) => is_nullable(given),
            (Kind::Type, Kind::Type) => true,
            (left, right) => left == right && self.all_fit(given.parameters(), wanted.parameters()),
        }
    }

    /// Whether an unknown can be `ty`. If it has been found to be something else that fits, it becomes the wider.
    fn learn(&mut self, number: usize, ty: &Type) -> bool {
        let (unknown, earlier) = (Kind::Unknown(number), self.findings[number].clone());
        if ty.kind == unknown || earlier.as_ref() == Some(ty) {
            return true;
        }
        if !self.take_step() || earlier.as_ref().is_some_and(|earlier| !descend(|| self.unify(ty, earlier))) {
            return false;
        }
        let finding = earlier.as_ref().map_or(ty, |earlier| wider(ty, earlier));
        if self.mentions(finding, &unknown) {
            return earlier.is_some() || self.resolve(ty).kind == unknown;
        }
        self.replaced.push((number, self.findings[number].replace(finding.clone())));
        true
    }

    fn mentions(&self, ty: &Type, unknown: &Kind) -> bool {
        let inside = match ty.kind {
            Kind::Unknown(number) => self.findings[number].as_slice(),
            _ => ty.parameters(),
        };
        ty.kind == *unknown || inside.iter().any(|own| !self.take_step() || descend(|| self.mentions(own, unknown)))
    }
}

/// Of two types that fit, the one that says less.
fn wider<'t>(left: &'t Type, right: &'t Type) -> &'t Type {
    fn covers(left: &Type, right: &Type) -> bool {
        let pairs = || left.parameters().iter().zip(right.parameters());
        left.is_dyn()
            || matches!(left.kind, Kind::Unknown(_))
            || (left.kind == right.kind
                && (left.kind == Kind::Type || pairs().all(|(left, right)| covers(left, right))))
    }
    if covers(left, right) { left } else { right }
}
