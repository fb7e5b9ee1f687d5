//! Whether an image could have come from a world. The decoder has checked only sizes and places.

use hashbrown::HashSet;

use super::{Definition, Image, Kind, Reader, Rows};
use crate::error::{Error, Result};
use crate::growth::{Collect, Reserve, zeroed};
use crate::store::changes::Interest;
use crate::store::entities::{Handle, MAX_GENERATION, MAX_LEVEL, MAX_SLOTS, handle, index_of};

/// Kernels take the tick as a double, and split it in two words.
const MAX_TICK: u64 = 1 << 48;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

fn require(holds: bool, otherwise: &str) -> Result<()> {
    let message =
        || format!("the snapshot is inconsistent, and cannot be used: it has {otherwise}");
    if holds { Ok(()) } else { Err(Error::Damaged(message())) }
}

fn is_handle(entity: Handle) -> bool {
    let generation = (entity / MAX_SLOTS as f64) as i32;
    (1..=MAX_GENERATION).contains(&generation) && handle(index_of(entity), generation) == entity
}

/// Tells repeats apart, in one list after another, without being cleared for each.
struct Seen {
    lists: Vec<u32>,
    list: u32,
}

impl Seen {
    fn new(size: usize) -> Self {
        Self { lists: zeroed(size), list: 1 }
    }

    fn next_list(&mut self) {
        self.list += 1;
    }

    /// Also false if one of them is out of range.
    fn are_new(&mut self, items: &[u32]) -> bool {
        items.iter().all(|&item| {
            let place = self.lists.get_mut(item as usize);
            place.is_some_and(|list| std::mem::replace(list, self.list) != self.list)
        })
    }

    fn has(&self, item: usize) -> bool {
        self.lists.get(item) == Some(&self.list)
    }
}

impl Image<'_> {
    pub fn check(&self) -> Result<()> {
        let clock = self.clock;
        let is_safe = clock.seed.unsigned_abs().max(clock.draws) <= MAX_SAFE_INTEGER;
        require(clock.tick < MAX_TICK && is_safe, "a tick or a seed out of range")?;
        let names = self.definitions.iter().map(|it| &it.head.name);
        require(names.is_sorted_by(|a, b| a < b), "a definition twice, or out of order")?;
        require(self.startup.is_sorted_by(|a, b| a.0 < b.0), "a startup system twice")?;
        require(self.readers.is_sorted_by(|a, b| a.key() < b.key()), "a reader twice")?;

        let mut seen = Seen::new(self.generations.len());
        self.check_entities(&mut seen)?;
        for (definition, carried) in self.definitions.iter().zip(self.carried()) {
            seen.next_list();
            self.check_definition(definition, &carried, &mut seen)?;
        }
        self.readers.iter().try_for_each(|reader| self.check_reader(reader))
    }

    fn check_entities(&self, seen: &mut Seen) -> Result<()> {
        let generations = &self.generations;
        let (mut alive, mut free, mut in_range) = (0, 0, generations.len() <= MAX_SLOTS);
        for &generation in generations {
            alive += u32::from(generation > 0);
            free += u32::from(generation < 0);
            in_range &= generation.unsigned_abs() <= MAX_GENERATION as u32;
        }
        in_range &= (1..=MAX_LEVEL).contains(&self.first_generation);
        require(in_range, "an entity slot out of range")?;
        let is_free = |&index: &u32| generations[index as usize] < 0;
        let is_list = seen.are_new(&self.free) && self.free.iter().all(is_free);
        require(is_list && self.free.len() == free as usize, "a wrong list of free slots")?;

        for table in &self.tables {
            require(seen.are_new(&table.entities), "an entity twice, or one that is not alive")?;
            require(self.are_alive(&table.entities), "a row of an entity that is not alive")?;
            let is_table = |part: &(usize, Rows)| self.definitions[part.0].head.kind == Kind::Table;
            let is_sorted = table.parts.is_sorted_by(|a, b| a.0 < b.0);
            let is_sound = is_sorted && table.parts.iter().all(is_table);
            require(is_sound && !table.entities.is_empty(), "a table that cannot be")?;
        }
        let rows: usize = self.tables.iter().map(|table| table.entities.len()).sum();
        require(rows == alive as usize, "an entity without a row")?;
        let is_sorted = self.tables.is_sorted_by(|a, b| a.definitions().lt(b.definitions()));
        require(is_sorted, "a table twice, or out of order")
    }

    fn are_alive(&self, indexes: &[u32]) -> bool {
        indexes.iter().all(|&index| self.generations.get(index as usize).is_some_and(|&it| it > 0))
    }

    fn check_definition(
        &self,
        definition: &Definition,
        carried: &[(&[u32], &Rows)],
        holders: &mut Seen,
    ) -> Result<()> {
        let Definition { head, own, membership, objects, compared, marked, .. } = definition;
        let is_plain = matches!(head.kind, Kind::Table | Kind::Sparse);
        let fits_objects = match head.holds_objects {
            true => is_plain && head.fields.is_empty(),
            false => objects.is_empty(),
        };
        let has_target = head.fields.last().is_some_and(|it| it.width == size_of::<Handle>());
        let own_rows = match head.kind {
            Kind::Sparse | Kind::Relation => membership.entities.len(),
            kind if membership.entities.is_empty() => usize::from(kind == Kind::Singleton),
            _ => usize::MAX,
        };
        let is_relation = head.kind == Kind::Relation;
        let has_orders = !membership.by_source.is_empty() || !membership.by_target.is_empty();
        let fits_pairs = if is_relation { has_target } else { !has_orders };
        let fits_singleton = !definition.is_untouched || head.kind == Kind::Singleton;
        let fits = fits_objects && fits_pairs && fits_singleton && own.count == own_rows;
        require(fits, "a definition that cannot be")?;
        require(self.are_alive(&membership.entities), "a row of an entity that is not alive")?;
        if head.holds_objects {
            let count: usize = carried.iter().map(|it| it.0.len()).sum();
            require(objects.lines().count() == count, "more or fewer objects than holders")?;
        }
        if is_relation {
            self.check_pairs(definition)?;
        }

        let has_pending = compared.rows.count > 0 || !marked.is_empty();
        if head.kind == Kind::Sparse || has_pending {
            for index in carried.iter().flat_map(|it| it.0) {
                let is_new = holders.are_new(&[*index]);
                require(is_new || is_relation, "an entity with one component twice")?;
            }
        }
        let is_held = |&entity: &Handle| match head.kind {
            Kind::Singleton => entity == 0.0,
            _ => self.is_alive(entity) && holders.has(index_of(entity)),
        };
        let are_held = marked.iter().all(|&index| holders.has(index as usize));
        require(are_held && compared.entities.iter().all(is_held), "a write to nothing")
    }

    fn check_pairs(&self, Definition { own, membership, compared, .. }: &Definition) -> Result<()> {
        let targets = own.targets().listed();
        require(targets.iter().all(|&target| is_handle(target)), "a pair without a target")?;
        let mut rows = Seen::new(own.count);
        let is_order = rows.are_new(&membership.by_source);
        require(is_order && membership.by_source.len() == own.count, "a wrong order of pairs")?;
        rows.next_list();
        require(rows.are_new(&membership.by_target), "a wrong order of pairs")?;
        let mut pairs = HashSet::new();
        pairs.room_for(own.count);
        for (row, (&source, &target)) in membership.entities.iter().zip(&targets).enumerate() {
            // A target that is still to be born would come alive outside its own index.
            let present = self.generations.get(index_of(target));
            let present = present.map_or(self.first_generation, |it| it.abs());
            let has_died = present == 0 || target < handle(index_of(target), present);
            let is_sound = if rows.has(row) { self.is_alive(target) } else { has_died };
            require(is_sound, "a dangling pair")?;
            require(pairs.insert((source, target.to_bits())), "a pair twice")?;
        }
        let mut written = compared.entities.iter().zip(compared.rows.targets());
        let is_there = |(&source, target): (&Handle, Handle)| {
            pairs.contains(&(index_of(source) as u32, target.to_bits()))
        };
        require(written.all(is_there), "a write to nothing")
    }

    fn check_reader(&self, reader: &Reader) -> Result<()> {
        let head = &self.definitions[reader.definition].head;
        let Reader { inbox, backlog, .. } = reader;
        let is_empty = backlog.rows.count == 0 && reader.dropped == 0;
        let is_sound = match (reader.interest, head.kind, inbox) {
            (Interest::Backlog, Kind::Event, None) => {
                let (heard, waiting) = backlog.entities.split_at(reader.heard());
                let is_moment = |it: f64| (it as u64).min(MAX_SAFE_INTEGER) as f64 == it;
                heard.iter().all(|&it| is_moment(-it)) && waiting.iter().all(|&it| is_moment(it))
            }
            (Interest::Backlog, Kind::Singleton, _) | (_, Kind::Event, _) => false,
            (Interest::Backlog, _, None) => backlog.entities.iter().all(|&it| is_handle(it)),
            (Interest::Changed, Kind::Singleton, Some(inbox)) => matches!(inbox[..], [] | [0]),
            (Interest::Added | Interest::Changed, _, Some(inbox)) => {
                inbox.is_sorted_by(|a, b| a < b) && self.are_alive(inbox)
            }
            (Interest::Added | Interest::Changed, _, None) => reader.is_guest && is_empty,
            _ => false,
        };
        let fits_backlog = inbox.is_none() || is_empty;
        let fits_objects = head.holds_objects || reader.objects.is_empty();
        let fits_count = reader.dropped <= MAX_SAFE_INTEGER;
        require(is_sound && fits_backlog && fits_objects && fits_count, "a reader that cannot be")
    }
}

impl super::Table<'_> {
    pub fn definitions(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().map(|part| part.0)
    }
}
