//! Which entities a query selects.

use std::sync::Arc;

use super::targets::Targets;
use crate::error::{Error, Result};
use crate::growth::Collect;
use crate::schema::{ComponentId, Storage};
use crate::store::changes::{Indexes, Subscriber, Subscription};
use crate::store::entities::{Handle, index_of};
use crate::store::sets::Set;
use crate::store::{Store, Table};

const MAX_DEPTH: usize = 128;

/// The operations of a filter as JavaScript writes it: in postfix order, each with two operands.
#[derive(Clone, Copy)]
pub enum FilterOp {
    /// A component that is kept in tables.
    Has,
    /// Each of these three combines so many of the results before it.
    All,
    Any,
    None,
    /// The number of a function that JavaScript asks about each table.
    Where,
    /// A sparse component or a relation, and a target or 0.
    Member,
    /// A target.
    Related,
    /// A component and a subscription to it.
    Unseen,
    /// A relation. The result before it is what a target must match.
    Target,
}

#[derive(Clone)]
pub enum Filter {
    Has(ComponentId),
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Where(usize),
    Member(ComponentId, Option<Handle>),
    Related(Handle),
    Unseen(Subscription),
    Target(ComponentId, Arc<Filter>),
}

/// What is left of a filter once the entity's table is known.
pub enum Test<'a> {
    Known(bool),
    All(Vec<Test<'a>>),
    Any(Vec<Test<'a>>),
    Not(Box<Test<'a>>),
    Member(&'a Set, Option<Handle>),
    /// A reader's inbox, and what it has parked.
    Unseen(&'a Indexes, Option<&'a Indexes>),
    Target(Targets<'a>),
    /// Stands for any test of single rows, where only the table is asked about.
    Undecided,
}

/// One table, or none for a dead entity, and what the `where` functions said about it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub table: Option<&'a Table>,
    pub verdicts: &'a [bool],
}

impl Filter {
    pub fn parse(words: &[f64]) -> Result<Self> {
        use FilterOp::*;
        let malformed = || Error::InvalidArgument("the query's filter is malformed".into());
        let mut stack: Vec<(Self, usize)> = Vec::new();
        for &[op, first, second] in words.as_chunks().0 {
            let ops = [Has, All, Any, None, Where, Member, Related, Unseen, Target];
            let op = ops.get(op as usize).copied();
            let (op, component) = (op.ok_or_else(malformed)?, ComponentId(first as u32));
            let taken = match op {
                All | Any | None => first as usize,
                Target => 1,
                _ => 0,
            };
            let parts = stack.split_off(stack.len().checked_sub(taken).ok_or_else(malformed)?);
            let depth = 1 + parts.iter().map(|part| part.1).max().unwrap_or(0);
            if depth > MAX_DEPTH {
                return Err(malformed());
            }
            let parts = parts.into_iter().map(|part| part.0).collect();
            let filter = match op {
                Has => Self::Has(component),
                All => Self::All(parts),
                Any => Self::Any(parts),
                None => Self::Not(Box::new(Self::Any(parts))),
                Where => Self::Where(first as usize),
                Member => Self::Member(component, (second != 0.0).then_some(second)),
                Related => Self::Related(first),
                Unseen => Self::Unseen(Subscription { component, id: second as u32 }),
                Target => Self::Target(component, Arc::new(Self::All(parts))),
            };
            stack.push((filter, depth));
        }
        stack.pop().filter(|_| stack.is_empty()).map(|root| root.0).ok_or_else(malformed)
    }

    pub fn visit_leaves(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|it| it.visit_leaves(visit))
            }
            Self::Not(part) => part.visit_leaves(visit),
            Self::Target(_, terms) => {
                visit(self);
                terms.visit_leaves(visit)
            }
            leaf => visit(leaf),
        }
    }

    pub fn may_match(&self, subject: Subject) -> bool {
        !matches!(self.test(subject, None), Test::Known(false))
    }

    /// Whether it selects an entity. None if that depends on a `where` function.
    pub fn verdict(&self, store: &Store, table: &Table, entity: Handle) -> Option<bool> {
        let combine = |parts: &[Self], decisive: bool| {
            let mut all = Some(!decisive);
            for verdict in parts.iter().map(|it| it.verdict(store, table, entity)) {
                if verdict == Some(decisive) {
                    return verdict;
                }
                all = all.and(verdict);
            }
            all
        };
        match self {
            Self::Where(_) => None,
            Self::All(parts) => combine(parts, false),
            Self::Any(parts) => combine(parts, true),
            Self::Not(part) => part.verdict(store, table, entity).map(|it| !it),
            leaf => Some(
                leaf.test(Subject { table: Some(table), verdicts: &[] }, Some(store))
                    .passes(entity),
            ),
        }
    }

    /// Without the store, tests of single rows stay undecided.
    pub fn test<'a>(&self, subject: Subject, store: Option<&'a Store>) -> Test<'a> {
        let tests = |parts: &[Self]| parts.iter().map(|part| part.test(subject, store)).collect();
        match (self, store) {
            (Self::Has(id), _) => Test::Known(subject.table.is_some_and(|table| table.has(*id))),
            (Self::Where(at), _) => Test::Known(subject.verdicts.get(*at) == Some(&true)),
            (Self::All(parts), _) => Test::combine(tests(parts), false),
            (Self::Any(parts), _) => Test::combine(tests(parts), true),
            (Self::Not(part), _) => match part.test(subject, store) {
                Test::Known(result) => Test::Known(!result),
                test => Test::Not(Box::new(test)),
            },
            _ if subject.table.is_none() => Test::Known(false),
            (_, None) => Test::Undecided,
            (Self::Member(_, Some(target)) | Self::Related(target), Some(store))
                if store.entities().slots().alive(*target).is_none() =>
            {
                Test::Known(false)
            }
            (Self::Member(id, target), Some(store)) => {
                store.sets().get(*id).map_or(Test::Known(false), |set| Test::Member(set, *target))
            }
            (Self::Target(relation, terms), Some(store)) => {
                Test::Target(Targets::new(store, *relation, terms.clone()))
            }
            (Self::Related(target), Some(store)) => {
                let relations = store.sets().all().iter().filter(|set| set.is_relation());
                Test::combine(relations.map(|set| Test::Member(set, Some(*target))).collect(), true)
            }
            (Self::Unseen(subscription), Some(store)) => {
                match store.changes().subscriber(*subscription) {
                    Ok(Subscriber { inbox, parking, .. }) if inbox.was_read => {
                        let lot = parking.and_then(|it| store.changes().subscriber(it.lot).ok());
                        match is_singleton(store, subscription) {
                            true => Test::Known(!inbox.indexes.is_empty()),
                            false => Test::Unseen(&inbox.indexes, lot.map(|it| &it.inbox.indexes)),
                        }
                    }
                    reader => Test::Known(reader.is_ok()),
                }
            }
        }
    }

    /// Indexes among which all matches are, if some term can list fewer than `most`.
    pub fn candidates(&self, store: &Store, most: usize) -> Option<Vec<usize>> {
        let few = |indexes: &mut dyn Iterator<Item = usize>| {
            Some(indexes.take(most).listed()).filter(|it| it.len() < most)
        };
        let sources = |sets: &mut dyn Iterator<Item = &Set>, target: Handle| {
            let is_alive = store.entities().slots().alive(target).is_some();
            few(&mut sets.filter(|_| is_alive).flat_map(|set| set.sources(target)))
        };
        match self {
            Self::Has(_) | Self::Not(_) | Self::Where(_) => None,
            Self::All(parts) => {
                // A target's sources or an inbox cost little to list, and bound the other parts.
                let is_whole_set =
                    |part: &&Self| matches!(part, Self::Member(_, None) | Self::Target(..));
                let parts = parts
                    .iter()
                    .filter(|it| !is_whole_set(it))
                    .chain(parts.iter().filter(is_whole_set));
                parts.fold(None, |best: Option<Vec<_>>, part| {
                    part.candidates(store, best.as_ref().map_or(most, Vec::len)).or(best)
                })
            }
            Self::Any(parts) => {
                let lists: Option<Vec<_>> =
                    parts.iter().map(|it| it.candidates(store, most)).collect();
                few(&mut lists?.into_iter().flatten())
            }
            Self::Member(id, None) | Self::Target(id, _) => {
                few(&mut store.sets().get(*id)?.members(store.tables()))
            }
            Self::Member(id, Some(target)) => {
                sources(&mut store.sets().get(*id).into_iter(), *target)
            }
            Self::Related(target) => sources(&mut store.sets().all().iter(), *target),
            Self::Unseen(subscription) if is_singleton(store, subscription) => None,
            Self::Unseen(subscription) => {
                let changes = store.changes();
                let reader =
                    changes.subscriber(*subscription).ok().filter(|it| it.inbox.was_read)?;
                let stirred = reader.parking.and_then(|it| changes.stirred(it).ok());
                few(&mut reader.inbox.indexes.iter().chain(stirred.into_iter().flatten()))
            }
        }
    }
}

/// A singleton's change concerns every entity.
fn is_singleton(store: &Store, subscription: &Subscription) -> bool {
    store
        .registry()
        .component(subscription.component)
        .is_ok_and(|it| it.storage == Storage::Singleton)
}

impl Test<'_> {
    /// `decisive` is the result of a part that settles the whole: true for any, false for all.
    fn combine(mut parts: Vec<Self>, decisive: bool) -> Self {
        if parts.iter().any(|part| matches!(part, Self::Known(result) if *result == decisive)) {
            return Self::Known(decisive);
        }
        parts.retain(|part| !matches!(part, Self::Known(_)));
        match parts.len() {
            0 => Self::Known(!decisive),
            1 => parts.remove(0),
            _ if decisive => Self::Any(parts),
            _ => Self::All(parts),
        }
    }

    /// What it says of an entity that is in no set.
    pub fn passes_outsiders(&self) -> bool {
        match self {
            Self::Known(result) => *result,
            Self::All(parts) => parts.iter().all(Self::passes_outsiders),
            Self::Any(parts) => parts.iter().any(Self::passes_outsiders),
            Self::Not(part) => !part.passes_outsiders(),
            Self::Member(..) | Self::Unseen(..) | Self::Target(_) | Self::Undecided => false,
        }
    }

    pub fn passes(&self, entity: Handle) -> bool {
        match self {
            Self::Known(result) => *result,
            Self::All(parts) => parts.iter().all(|part| part.passes(entity)),
            Self::Any(parts) => parts.iter().any(|part| part.passes(entity)),
            Self::Not(part) => !part.passes(entity),
            Self::Member(set, target) => set.find(entity, *target).is_some(),
            Self::Unseen(inbox, parked) => {
                let index = index_of(entity);
                inbox.contains(index) || parked.is_some_and(|it| it.contains(index))
            }
            Self::Target(targets) => targets.passes(entity),
            Self::Undecided => false,
        }
    }
}
