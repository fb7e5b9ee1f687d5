//! Brings a scene up to date, at a cost that follows what may have changed.
//!
//! Changes are not found through the store's comparisons, which readers and observers would notice.

use hashbrown::HashMap;

use super::imprint::{BLOCK, Imprint};
use super::refresh::{Refresher, Room};
use super::{Head, News, Scene};
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::growth::{Grow, Reserve};
use crate::query::{Queries, QueryId};
use crate::replication::config::Config;
use crate::replication::slot_set::{SlotSet, bits_of};
use crate::schema::{ComponentId, FieldId, Storage};
use crate::store::entities::{Handle, index_of};
use crate::store::{Store, Table, TableId};

/// A component that may have been written to in the tables of a query or, without one, anywhere.
pub type Scan = (ComponentId, Option<QueryId>);

/// What has happened since the last capture, beside structural changes.
#[derive(Default)]
pub struct Writes {
    pub scans: Vec<Scan>,
    /// The entities that were written to by handle.
    pub indexes: Vec<u32>,
    pub teleported: Vec<Handle>,
}

/// A component that is read, as a part or for who sees what.
struct Source {
    component: ComponentId,
    /// The number of its first form.
    form: Option<u32>,
    /// Each axis of the interest, and its field's place.
    axes: Vec<(usize, usize)>,
    /// For each field, whether a change to it takes more than new numbers.
    is_special: Vec<bool>,
    imprints: HashMap<TableId, Imprint>,
}

#[derive(Default)]
pub struct Camera {
    sources: Vec<Source>,
    /// The slots that are read anew, as a whole.
    stale: SlotSet,
    /// That of the tables at the last capture. None if all is to be read.
    numbering: Option<u64>,
    room: Room,
}

impl Source {
    fn new(
        component: ComponentId,
        config: &Config,
        scene: &Scene,
        keys: &[FieldId],
        store: &Store,
    ) -> Result<Self> {
        let definition = store.registry().component(component)?;
        let form = scene.forms.iter().position(|it| it.component == component);
        let axes = config.interest.iter().flat_map(|it| it.axes.iter().enumerate());
        let place_of = |id| (0..definition.fields.len()).find(|&at| component.field(at) == id);
        let is_special = |at: usize| {
            matches!(definition.storage, Storage::Relation { .. })
                || keys.contains(&component.field(at))
                || form.is_some_and(|it| scene.forms[it].formats[at].cells.is_none())
        };
        Ok(Self {
            component,
            form: form.map(|it| it as u32),
            axes: axes.filter_map(|(axis, &id)| Some((axis, place_of(id)?))).collect(),
            is_special: (0..definition.fields.len()).map(is_special).collect(),
            imprints: HashMap::new(),
        })
    }

    /// To be called when the scene reads all by itself.
    fn renew_imprints(&mut self, store: &Store) {
        let was_scanned = self.imprints.drain().count() > 0;
        for (id, table) in store.tables().holding(self.component).filter(|_| was_scanned) {
            let imprint = self.imprints.room_for(1).entry(id).or_default();
            imprint.update(
                table,
                table.positions_of(self.component),
                &self.is_special,
                |_, _, _| (),
            );
        }
    }

    /// Likewise for one entity. Its old rows need no care: to come back there, it is read again.
    fn forget(&mut self, store: &Store, index: usize) {
        let mut forget =
            |table, row| self.imprints.get_mut(&table).into_iter().for_each(|it| it.forget(row));
        match store.sets().get(self.component) {
            Some(set) => set.rows(index).for_each(|row| forget(set.table, row)),
            None => store
                .entities()
                .slots()
                .get(index)
                .into_iter()
                .for_each(|it| forget(it.table(), it.row())),
        }
    }

    /// Takes over the numbers that have changed in a table, and leaves all else to `stale`.
    fn scan(
        &mut self,
        (id, table): (TableId, &Table),
        store: &Store,
        scene: &mut Scene,
        stale: &mut SlotSet,
    ) -> Result<()> {
        let Self { component, form, axes, is_special, imprints } = self;
        let fields = &store.registry().component(*component)?.fields;
        let columns: Vec<_> =
            table.positions_of(*component).map(|at| table.column(at).bytes).collect();
        let Scene { first_entity, forms, layouts, heads, space, news, .. } = scene;
        let form = form.map(|number| (number, &forms[number as usize]));
        // The last layout, and where the form's words start in it.
        let mut last = (0, None);
        let imprint = imprints.room_for(1).entry(id).or_default();
        imprint.update(table, table.positions_of(*component), is_special, |start, all, special| {
            news.may_alter_sight |= !axes.is_empty();
            let handles = &table.handles()[start..];
            let slot_at = |bit: usize| *first_entity + index_of(handles[bit].get());
            bits_of(special)
                .map(slot_at)
                .filter(|&it| it < heads.len())
                .for_each(|it| stale.insert(it));
            // Rows, with their slots and then with the places of their words.
            let (mut slots, mut places, mut count) = ([(0, 0); BLOCK], [(0, 0); BLOCK], 0);
            for bit in bits_of(all & !special) {
                let (row, slot) = ((start + bit) as u32, slot_at(bit));
                let Some(&Head { layout, at, .. }) = heads.get(slot) else { continue };
                if let Some((number, _)) = form.filter(|_| layout != last.0) {
                    last = (
                        layout,
                        layouts
                            .get(layout)
                            .forms
                            .iter()
                            .find(|it| it.0 == number)
                            .map(|it| it.1 as u32),
                    );
                }
                if form.is_some() && last.1.is_none() {
                    stale.insert(slot);
                    continue;
                }
                (slots[count], places[count]) =
                    ((row, slot as u32), (row, at + last.1.unwrap_or(0)));
                count += 1;
            }
            let slots = &slots[..count];
            if let Some(space) = space.as_mut().filter(|_| !axes.is_empty()) {
                for &(axis, field) in axes.iter() {
                    space.move_along(axis, (columns[field], fields[field].scalar), slots);
                }
                space.moving.insert_all(slots.iter().map(|it| it.1 as usize));
            }
            if let Some((_, form)) = form {
                let misfits =
                    form.put_numbers(|field| columns[field], &places[..count], layouts.all_words());
                bits_of(misfits).for_each(|at| stale.insert(slots[at].1 as usize));
                news.changed.insert_all(slots.iter().map(|it| it.1 as usize));
            }
        });
        Ok(())
    }
}

impl Camera {
    pub fn new(config: &Config, scene: &Scene, store: &Store) -> Result<Self> {
        let interest = config.interest.as_ref();
        let keys = [config.owner_field(), config.mask, interest.and_then(|it| it.radius)];
        let keys: Vec<_> = keys.into_iter().flatten().chain(config.teams.iter().copied()).collect();
        let fields = keys.iter().chain(interest.iter().flat_map(|it| &it.axes));
        let mut components =
            fields.map(|&it| store.registry().owner(it)).collect::<Result<Vec<_>>>()?;
        components.extend(config.parts.iter().map(|it| it.component));
        components.sort_compact();
        components.dedup();
        let sources = components.into_iter().map(|it| Source::new(it, config, scene, &keys, store));
        Ok(Self { sources: sources.collect::<Result<_>>()?, ..Self::default() })
    }

    /// For when any of the world may be new.
    pub fn forget(&mut self) {
        self.numbering = None;
    }

    /// `touched` has the indexes that structural changes have, and `indexes` is how many are in use.
    pub fn capture(
        &mut self,
        scene: &mut Scene,
        (config, store, queries): (&Config, &Store, &mut Queries),
        (touched, indexes): (&[u32], usize),
        writes: &Writes,
    ) -> Result<()> {
        let News { changed, vacated, jumped, .. } = &mut scene.news;
        [changed, vacated, jumped].into_iter().for_each(SlotSet::clear);
        (scene.news.may_alter_sight, scene.news.may_alter_audiences) = (false, false);
        let bound =
            scene.heads.len().max(scene.first_entity + indexes.min(store.entities().capacity()));
        scene.heads.resize_to(bound, Head::default());
        scene.space.iter_mut().for_each(|it| it.make_room(bound));

        let Self { sources, stale, numbering, room } = self;
        let reads_all =
            numbering.replace(store.tables().numbering()) != Some(store.tables().numbering());
        if reads_all {
            (scene.first_entity..bound).for_each(|slot| stale.insert(slot));
            sources.iter_mut().for_each(|source| source.renew_imprints(store));
        }
        let changed = touched.iter().chain(&writes.indexes).map(|&it| it as usize);
        for index in changed.filter(|it| !reads_all && scene.first_entity + it < bound) {
            stale.insert(scene.first_entity + index);
        }
        for source in sources.iter_mut().filter(|it| !it.imprints.is_empty() && !reads_all) {
            stale.iter().for_each(|slot| source.forget(store, slot - scene.first_entity));
        }
        for &(component, query) in writes.scans.iter().filter(|_| !reads_all) {
            let Ok(at) = sources.binary_search_by_key(&component, |it| it.component) else {
                continue;
            };
            let mut scan = |table| sources[at].scan(table, store, scene, stale);
            let query = query.filter(|_| store.sets().get(component).is_none());
            match query.and_then(|it| queries.get(it).ok()) {
                Some(selection) => {
                    let tables = selection.tables(store, &[]).iter();
                    let tables = tables.map(|&id| (id, &store.tables().all()[id.index()]));
                    tables.filter(|it| it.1.has(component)).try_for_each(scan)?;
                }
                None => store.tables().holding(component).try_for_each(&mut scan)?,
            }
        }

        let selection =
            config.interest.as_ref().map(|it| queries.get(it.query.get())).transpose()?;
        let mut refresher = Refresher::new(config, store, selection.as_deref(), room)?;
        refresher.read_singletons(scene);
        stale.iter().for_each(|slot| refresher.read(scene, slot));
        refresher.finish(scene);
        stale.clear();

        let Scene { tiles, news, carrying, broadcast, heads, .. } = scene;
        for tiles in tiles {
            tiles.capture(store, |slot| {
                news.may_alter_sight |= !broadcast.has(slot);
                heads[slot].generation = 1;
                [&mut news.changed, &mut *carrying, &mut *broadcast]
                    .into_iter()
                    .for_each(|it| it.insert(slot));
            });
        }
        for &entity in &writes.teleported {
            scene.find(entity).into_iter().for_each(|slot| scene.news.jumped.insert(slot));
        }
        Ok(())
    }
}
