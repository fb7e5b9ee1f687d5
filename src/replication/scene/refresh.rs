//! Reads all that a scene keeps of one entity.

use super::{Head, Keys, SINGLETONS, Scene, Sphere};
use crate::error::Result;
use crate::growth::{Grow, Reserve};
use crate::query::{Selection, Test};
use crate::replication::blob::Blobs;
use crate::replication::config::{Config, EVERYONE, PUBLIC};
use crate::replication::format::number_at;
use crate::schema::{ComponentId, FieldId, Scalar, Storage};
use crate::store::entities::{Handle, index_of};
use crate::store::sets::Set;
use crate::store::{Store, Table, TableId};

/// One field that is a single number, wherever its component is stored.
#[derive(Clone, Copy)]
pub struct Key {
    component: ComponentId,
    field: FieldId,
    scalar: Scalar,
}

impl Key {
    pub fn new(field: FieldId, store: &Store) -> Result<Self> {
        let registry = store.registry();
        Ok(Self {
            component: registry.owner(field)?,
            field,
            scalar: registry.field(field)?.1.scalar,
        })
    }

    pub fn of(self, store: &Store, index: usize) -> Option<f64> {
        let (table, row) = store.row_of(self.component, index)?;
        Some(number_at(table.column(table.position_of(self.field)?).bytes, self.scalar, row))
    }
}

/// The fields that decide who sees what.
pub struct KeyFields {
    axes: Vec<Key>,
    radius: Option<Key>,
    pub owner: Option<Key>,
    pub mask: Option<Key>,
    pub teams: Vec<Key>,
}

impl KeyFields {
    pub fn new(config: &Config, store: &Store) -> Result<Self> {
        let key = |field: &FieldId| Key::new(*field, store);
        let interest = config.interest.as_ref();
        Ok(Self {
            axes: interest.iter().flat_map(|it| &it.axes).map(key).collect::<Result<_>>()?,
            radius: interest.and_then(|it| it.radius.as_ref()).map(key).transpose()?,
            owner: config.owner_field().as_ref().map(key).transpose()?,
            mask: config.mask.as_ref().map(key).transpose()?,
            teams: config.teams.iter().map(key).collect::<Result<_>>()?,
        })
    }

    /// None without the position's component.
    pub fn sphere_of(&self, store: &Store, index: usize) -> Option<Sphere> {
        let (table, row) = store.row_of(self.axes.first()?.component, index)?;
        let mut centre = [0.0; 3];
        for (value, axis) in centre.iter_mut().zip(&self.axes) {
            *value =
                number_at(table.column(table.position_of(axis.field)?).bytes, axis.scalar, row);
        }
        Some(Sphere {
            centre,
            radius: self.radius.and_then(|it| it.of(store, index)).unwrap_or(0.0).max(0.0),
        })
    }
}

pub fn parent_of(store: &Store, child_of: ComponentId, index: usize) -> Option<Handle> {
    store.sets().get(child_of)?.first_target(index)
}

/// What is kept from one capture to the next.
#[derive(Default)]
pub struct Room {
    keys: Option<KeyFields>,
    forms: Vec<u32>,
    words: Vec<u32>,
    blobs: Blobs,
}

/// Where a part's rows are.
enum Home<'a> {
    /// With the position of its first field.
    Table(usize),
    Set(&'a Set),
}

/// What the entities of one table have in common.
struct Kind<'a> {
    /// Each part that they may have, by its first form.
    parts: Vec<(u32, Home<'a>)>,
    is_disabled: bool,
    is_indexed: Test<'a>,
    last_layout: u32,
}

pub struct Refresher<'a> {
    config: &'a Config,
    store: &'a Store,
    selection: Option<&'a Selection>,
    room: &'a mut Room,
    /// By table.
    kinds: hashbrown::HashMap<TableId, Kind<'a>>,
    has_changed_family: bool,
}

impl Keys {
    /// Returns whether that is a change.
    fn set(&mut self, slot: usize, value: f64) -> bool {
        let differs = self.at(slot).to_bits() != value.to_bits();
        if differs {
            self.0.resize_to(self.0.len().max(slot + 1), f64::NAN);
            self.0[slot] = value;
        }
        differs
    }
}

impl<'a> Refresher<'a> {
    pub fn new(
        config: &'a Config,
        store: &'a Store,
        selection: Option<&'a Selection>,
        room: &'a mut Room,
    ) -> Result<Self> {
        if room.keys.is_none() {
            room.keys = Some(KeyFields::new(config, store)?);
        }
        Ok(Self {
            config,
            store,
            selection,
            room,
            kinds: Default::default(),
            has_changed_family: false,
        })
    }

    pub fn read_singletons(&mut self, scene: &mut Scene) {
        let tables = self.store.tables();
        let forms =
            (0..).zip(&scene.forms).step_by(2).filter(|it| it.1.storage == Storage::Singleton);
        for (number, form) in forms {
            let Some(table) = tables.find(&[form.component]).and_then(|it| tables.get(it)) else {
                continue;
            };
            self.room.append(scene, number, (table, 0, 0));
        }
        let likely = scene.heads[SINGLETONS].layout;
        self.room.store(scene, SINGLETONS, 1, likely);
    }

    pub fn read(&mut self, scene: &mut Scene, slot: usize) {
        let Self { config, store, selection, room, kinds, .. } = self;
        let (index, slots) = (slot - scene.first_entity, store.entities().slots());
        let found = slots.handle_at(index).zip(slots.get(index)).and_then(|(entity, it)| {
            let table = store.tables().get(it.table()).filter(|table| it.row() < table.count())?;
            Some((entity, it, table))
        });
        let mut kind = found.map(|(_, it, table)| {
            kinds
                .room_for(1)
                .entry(it.table())
                .or_insert_with(|| Kind::new((it.table(), table), config, scene, store, *selection))
        });
        if let Some(((_, it, table), kind)) =
            found.zip(kind.as_ref()).filter(|it| !it.1.is_disabled)
        {
            for &(number, ref home) in &kind.parts {
                match home {
                    &Home::Table(first) => room.append(scene, number, (table, first, it.row())),
                    Home::Set(set) => room.append_from(scene, number, store, set, index),
                }
            }
        }
        let old_generation = scene.heads[slot].generation;
        let generation = found.map_or(0, |it| it.1.generation() as u32);
        let layout =
            room.store(scene, slot, generation, kind.as_ref().map_or(0, |it| it.last_layout));
        kind.iter_mut().for_each(|it| it.last_layout = layout);

        let is_disabled = kind.as_ref().is_some_and(|it| it.is_disabled);
        let parent = found.and(parent_of(store, config.child_of, index));
        let has_new_parent =
            scene.family.set_parent(slot, parent.map(|it| scene.first_entity + index_of(it)));
        if has_new_parent && generation == old_generation {
            scene.news.jumped.insert(slot);
        }
        self.has_changed_family |= has_new_parent || is_disabled != scene.disabled.has(slot);
        scene.disabled.set(slot, is_disabled);

        let Some(keys) = &room.keys else { return };
        let sphere = found.and_then(|_| keys.sphere_of(store, index));
        if let Some(space) = &mut scene.space {
            let is_indexed = found.zip(kind).is_some_and(|(it, kind)| kind.is_indexed.passes(it.0));
            let nowhere = Sphere { centre: [f64::NAN; 3], radius: 0.0 };
            space.place(slot, sphere.unwrap_or(nowhere), sphere.is_some() && is_indexed);
        }
        let is_attached = scene.space.is_some() && parent.is_some();
        scene.unplaced.set(slot, found.is_some() && sphere.is_none() && !is_attached);
        scene.attached.set(slot, sphere.is_none() && is_attached);

        let value = |key: Option<Key>| found.and(key).and_then(|it| it.of(store, index));
        scene.masks.set(slot, value(keys.mask).unwrap_or(f64::NAN));
        scene.masked.set(slot, !scene.masks.at(slot).is_nan());
        let mut differs = scene.owners.set(slot, value(keys.owner).unwrap_or(f64::NAN));
        for (values, key) in scene.teams.iter_mut().zip(&keys.teams) {
            differs |= values.set(slot, value(Some(*key)).unwrap_or(f64::NAN));
        }
        // An entity whose owner has died is its own, and a team can be an entity.
        let may_be_named =
            generation != old_generation && (keys.owner.is_some() || !keys.teams.is_empty());
        scene.news.may_alter_audiences |= differs || has_new_parent || may_be_named;
        scene.news.may_alter_sight = true;
    }

    pub fn finish(self, scene: &mut Scene) {
        if self.has_changed_family {
            let Scene { family, disabled, suppressed, .. } = scene;
            suppressed.clear();
            disabled
                .common(&family.parents)
                .for_each(|slot| family.add_descendants(slot, suppressed));
        }
    }
}

impl<'a> Kind<'a> {
    fn new(
        (id, table): (TableId, &Table),
        config: &Config,
        scene: &Scene,
        store: &'a Store,
        selection: Option<&Selection>,
    ) -> Self {
        let parts = (0..).zip(&scene.forms).step_by(2).filter_map(|(number, form)| {
            let home = match store.sets().get(form.component) {
                Some(set) => Home::Set(set),
                None if table.has(form.component) => {
                    Home::Table(table.positions_of(form.component).start)
                }
                None => return None,
            };
            Some((number, home))
        });
        Self {
            parts: parts.collect(),
            is_disabled: table.has(config.disabled),
            is_indexed: selection.map_or(Test::Known(false), |it| it.test_in(id.index(), store)),
            last_layout: 0,
        }
    }
}

impl Room {
    fn append(&mut self, scene: &Scene, first_form: u32, place: (&Table, usize, usize)) {
        let fits = |&number: &u32| {
            scene.forms[number as usize].append(place, &mut self.words, &mut self.blobs)
        };
        self.forms.add_all([first_form, first_form + 1].into_iter().find(fits));
    }

    fn append_from(&mut self, scene: &Scene, number: u32, store: &Store, set: &Set, index: usize) {
        let Some(row) = set.rows(index).next() else { return };
        if set.is_relation() {
            scene.forms[number as usize].append_pairs(
                store,
                set,
                index,
                &mut self.words,
                &mut self.blobs,
            );
            self.forms.add(number);
        } else {
            self.append(scene, number, (&store.tables().all()[set.table.index()], 0, row));
        }
    }

    /// Makes what has been appended the slot's, and gives its layout.
    fn store(&mut self, scene: &mut Scene, slot: usize, generation: u32, likely: u32) -> u32 {
        let (old, length) = (scene.heads[slot], self.words.len());
        let layout = scene.layouts.number_of(&self.forms, likely, &scene.forms);
        let is_alike = (layout, generation) == (old.layout, old.generation);
        if !is_alike || scene.words(old, length) != self.words {
            let at = scene.layouts.exchange(old.at, scene.layouts.get(old.layout).words, length);
            scene.layouts.words_mut(at, length).copy_from_slice(&self.words);
            scene.heads[slot] = Head { generation, layout, at };
            scene.news.changed.insert(slot);
            scene.linked.set(slot, self.blobs.has_links());
            if self.blobs.len() > 0 {
                std::mem::swap(
                    scene.blobs.room_for(1).entry(slot as u32).or_default(),
                    &mut self.blobs,
                );
            } else if !scene.blobs.is_empty() {
                scene.blobs.remove(&(slot as u32));
            }
        }
        if !is_alike {
            let audiences = scene.layouts.get(layout).audiences;
            scene.carrying.set(slot, audiences != 0);
            scene.broadcast.set(slot, audiences & EVERYONE != 0);
            scene.guarded.set(slot, audiences & !PUBLIC != 0);
            scene.private.set(slot, audiences != 0 && audiences & PUBLIC == 0);
            scene.news.vacated.set(slot, old.generation != 0 && old.generation != generation);
            scene.news.may_alter_sight = true;
        }
        self.forms.clear();
        self.words.clear();
        self.blobs.clear();
        layout
    }
}
