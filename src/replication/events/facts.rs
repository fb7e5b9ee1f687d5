//! What decides who hears of an entity, as it is at one moment.

use std::cell::RefCell;
use std::iter::successors;

use crate::error::Result;
use crate::growth::{Collect, Grow, copy_of};
use crate::query::{Filter, Queries};
use crate::replication::config::{Audiences, Config};
use crate::replication::scene::{KeyFields, Sphere, parent_of};
use crate::schema::ComponentId;
use crate::store::entities::{Handle, index_of};
use crate::store::{Store, TableId};

#[derive(Clone, Copy)]
pub enum Place {
    Anywhere,
    /// The spatial index leaves it out.
    Nowhere,
    At(Sphere),
    /// Its spawn is still queued.
    Unknown,
}

#[derive(Clone)]
pub struct Facts {
    pub entity: Handle,
    /// NaN for none.
    pub mask: f64,
    /// Nearest first, each with its mask.
    pub ancestors: Vec<(Handle, f64)>,
    /// How many steps up the first with a position is, and where that is.
    pub anchor: usize,
    pub place: Place,
    /// The components of that one's table, if the index's `where` has yet to judge it.
    pub unjudged: Option<Vec<ComponentId>>,
    /// Those of its parts. None if it or an ancestor is disabled.
    pub audiences: Audiences,
    pub owner: Option<Handle>,
    pub teams: Vec<f64>,
}

impl Facts {
    pub(super) fn unborn(entity: Handle) -> Self {
        let (ancestors, teams) = Default::default();
        Self {
            entity,
            mask: f64::NAN,
            ancestors,
            anchor: 0,
            place: Place::Unknown,
            unjudged: None,
            audiences: 0,
            owner: None,
            teams,
        }
    }

    /// The entity, and then its ancestors.
    pub fn line(&self) -> impl Iterator<Item = (Handle, f64)> {
        [(self.entity, self.mask)].into_iter().chain(self.ancestors.iter().copied())
    }
}

pub fn children_of(
    store: &Store,
    child_of: ComponentId,
    parent: Handle,
) -> impl Iterator<Item = Handle> {
    let indexes = store.sets().get(child_of).into_iter().flat_map(move |set| set.sources(parent));
    indexes.filter_map(move |index| {
        store.row_of(child_of, index).map(|(table, row)| table.handles()[row].get())
    })
}

pub struct FactFinder {
    keys: KeyFields,
    team_names_entity: Vec<bool>,
    /// That of the interest.
    pub filter: RefCell<Option<Filter>>,
}

impl FactFinder {
    pub fn new(config: &Config, store: &Store, queries: &mut Queries) -> Result<Self> {
        let selection =
            config.interest.as_ref().map(|it| queries.get(it.query.get())).transpose()?;
        Ok(Self {
            keys: KeyFields::new(config, store)?,
            team_names_entity: config.team_names_entity(store)?,
            filter: selection.map(|it| it.filter().clone()).into(),
        })
    }

    /// JavaScript frees a handle before the store hears of that, so only the row tells.
    pub fn has_row(&self, store: &Store, entity: Handle) -> bool {
        self.table_of(store, entity).is_some()
    }

    fn table_of(&self, store: &Store, entity: Handle) -> Option<TableId> {
        let slot = store.entities().slots().get(index_of(entity))?;
        let table = store.tables().get(slot.table())?;
        (table.handles()[..table.count()].get(slot.row())?.get() == entity).then(|| slot.table())
    }

    /// NaN if the entity is in none, and None if it has no row.
    pub fn team_of(&self, store: &Store, team: usize, entity: Handle) -> Option<f64> {
        let key = &self.keys.teams[team];
        let is_there = |&it: &f64| !self.team_names_entity[team] || self.has_row(store, it);
        let value = || key.of(store, index_of(entity)).filter(is_there).unwrap_or(f64::NAN);
        self.has_row(store, entity).then(value)
    }

    pub fn find(&self, config: &Config, store: &Store, entity: Handle) -> Facts {
        let (keys, index) = (&self.keys, index_of(entity));
        let mask_of =
            |it| keys.mask.and_then(|key| key.of(store, index_of(it))).unwrap_or(f64::NAN);
        let parent = |it: &Handle| parent_of(store, config.child_of, index_of(*it));
        let ancestors = successors(parent(&entity), parent).map(|it| (it, mask_of(it))).listed();
        let mut facts = Facts {
            mask: mask_of(entity),
            ancestors,
            place: Place::Anywhere,
            ..Facts::unborn(entity)
        };
        facts.anchor = facts.ancestors.len();
        let placed = facts
            .line()
            .enumerate()
            .find_map(|(at, it)| Some((at, it.0, keys.sphere_of(store, index_of(it.0))?)));
        if let Some((anchor, placed, sphere)) = placed {
            let table = self.table_of(store, placed).and_then(|it| store.tables().get(it));
            let filter = self.filter.borrow();
            let verdict = table
                .zip(filter.as_ref())
                .map_or(Some(false), |it| it.1.verdict(store, it.0, placed));
            facts.anchor = anchor;
            facts.place = if verdict == Some(false) { Place::Nowhere } else { Place::At(sphere) };
            facts.unjudged = table.filter(|_| verdict.is_none()).map(|it| copy_of(it.components()));
        }
        let has = |entity: Handle, component| store.row_of(component, index_of(entity)).is_some();
        if !facts.line().any(|it| has(it.0, config.disabled)) {
            let parts = config.parts.iter().filter(|it| has(entity, it.component));
            facts.audiences = parts.fold(0, |all, it| all | it.audience);
        }
        facts.owner =
            keys.owner.and_then(|it| it.of(store, index)).filter(|&it| self.has_row(store, it));
        facts.teams.add_all(keys.teams.iter().map(|it| it.of(store, index).unwrap_or(f64::NAN)));
        facts
    }
}
