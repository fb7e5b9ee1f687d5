//! Whether an entity has a pair whose target matches a filter.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;

use super::filter::{Filter, Subject};
use crate::growth::Reserve;
use crate::schema::ComponentId;
use crate::store::entities::Handle;
use crate::store::{Store, Table};

pub struct Targets<'a> {
    store: &'a Store,
    relation: ComponentId,
    terms: Arc<Filter>,
    /// By a nested term's address and an entity. Without it, each level would multiply the work.
    nested: RefCell<HashMap<(usize, u64), bool>>,
}

impl<'a> Targets<'a> {
    pub fn new(store: &'a Store, relation: ComponentId, terms: Arc<Filter>) -> Self {
        Self { store, relation, terms, nested: RefCell::default() }
    }

    pub fn passes(&self, source: Handle) -> bool {
        self.any_matches(self.relation, &self.terms, source)
    }

    fn any_matches(&self, relation: ComponentId, terms: &Filter, source: Handle) -> bool {
        let Some(set) = self.store.sets().get(relation) else { return false };
        set.targets(source).any(|target| {
            let slot = self.store.entities().slots().alive(target);
            let table = slot.and_then(|slot| self.store.tables().get(slot.table()));
            table.is_some_and(|table| self.holds(terms, table, target))
        })
    }

    fn holds(&self, filter: &Filter, table: &Table, entity: Handle) -> bool {
        match filter {
            Filter::All(parts) => parts.iter().all(|it| self.holds(it, table, entity)),
            Filter::Any(parts) => parts.iter().any(|it| self.holds(it, table, entity)),
            Filter::Not(part) => !self.holds(part, table, entity),
            Filter::Target(relation, terms) => {
                let key = (Arc::as_ptr(terms).addr(), entity.to_bits());
                let known = self.nested.borrow().get(&key).copied();
                known.unwrap_or_else(|| {
                    let found = self.any_matches(*relation, terms, entity);
                    self.nested.borrow_mut().room_for(1).insert(key, found);
                    found
                })
            }
            leaf => {
                let subject = Subject { table: Some(table), verdicts: &[] };
                leaf.test(subject, Some(self.store)).passes(entity)
            }
        }
    }
}
