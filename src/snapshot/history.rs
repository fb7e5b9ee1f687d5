//! The images of consecutive ticks, in as much memory as the newest and what has changed.
//!
//! An image's bytes are cut into _parts_, one for each long list or column, which keep their keys
//! from tick to tick. Each part has its newest bytes whole, and earlier ones as patches backwards.

use std::collections::VecDeque;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::patch::{self, Search};
use super::write::{put_image, seal};
use crate::encoding::Sink;
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve, copy_of};
use crate::store::image::Image;
use crate::store::memory::{Bytes, with_plain};

/// Anything shorter goes into `SMALL_ITEMS`.
const SHORTEST_PART: usize = 256;
/// The keys of the two parts that every image has. The outline holds, for each other part, how many
/// bytes of small items come before it, and its key.
const SMALL_ITEMS: u64 = 0;
const OUTLINE: u64 = 1;
/// How many patches that move a part's bytes may have to be applied in a row.
const MOST_MOVES: usize = 32;

/// What a part held until a tick changed it.
struct Version {
    until: u64,
    /// Or a patch of the next version.
    is_whole: bool,
    bytes: Vec<u8>,
    /// What applying this patch, and those just before it, costs. A whole version ends the count.
    cost: usize,
}

#[derive(Default)]
struct Part {
    newest: Vec<u8>,
    /// Oldest first.
    earlier: VecDeque<Version>,
    /// The memory of a forgotten version, for a part that changes wholly in every tick.
    spare: Vec<u8>,
    /// The number of the last image that had it.
    seen_in: u64,
}

impl Part {
    fn update(&mut self, until: u64, bytes: &[u8], search: Search) {
        let mut spare = std::mem::take(&mut self.spare);
        if self.newest == bytes {
            return;
        }
        let length = self.newest.len();
        let patch = patch::between(bytes, &self.newest, search, length / 4).and_then(|patch| {
            let moving = if patch::is_in_place(&patch) { 0 } else { length / MOST_MOVES };
            let cost = self.earlier.back().map_or(0, |it| it.cost) + patch.len() + moving;
            // So that reading any tick costs about as much as reading the newest.
            (cost < length).then(|| Version {
                until,
                is_whole: false,
                bytes: copy_of(&patch),
                cost,
            })
        });
        let version = patch.unwrap_or_else(|| {
            std::mem::swap(&mut spare, &mut self.newest);
            Version { until, is_whole: true, bytes: spare, cost: 0 }
        });
        self.earlier.room_for(1).push_back(version);
        if !(bytes.len()..=2 * bytes.len()).contains(&self.newest.capacity()) {
            self.newest = Vec::new();
            self.newest.room_for(bytes.len() + bytes.len() / 16);
        }
        self.newest.clear();
        self.newest.add_slice(bytes);
    }

    /// `scratch` holds them if they have to be put together.
    fn at<'a>(&'a self, tick: u64, scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let later = self.earlier.range(self.earlier.partition_point(|it| it.until <= tick)..);
        let patches = later.clone().take_while(|it| !it.is_whole).count();
        let whole = later.clone().nth(patches).map_or(&self.newest, |it| &it.bytes);
        if patches == 0 {
            return Some(whole);
        }
        scratch.clear();
        scratch.add_slice(whole);
        later.take(patches).rev().try_for_each(|it| patch::apply(&it.bytes, scratch))?;
        Some(scratch)
    }
}

#[derive(Default)]
pub struct History {
    parts: HashMap<u64, Part>,
    /// Counts the images that it has been given.
    images: u64,
}

/// Cuts one image into parts.
struct Cutter<'a> {
    history: &'a mut History,
    /// The image's tick.
    until: u64,
    key: u64,
    small_items: Vec<u8>,
    outline: Vec<[u64; 2]>,
    outlined: usize,
}

impl Cutter<'_> {
    fn take(&mut self, bytes: &[u8], search: Search) {
        self.key = self.key.wrapping_add(1);
        if bytes.len() < SHORTEST_PART {
            return self.small_items.add_slice(bytes);
        }
        let History { parts, images } = &*self.history;
        let is_free = |key: &u64| parts.get(key).is_none_or(|part| part.seen_in != *images);
        let keys = (0..).map(|more| self.key.wrapping_add(more));
        let key = keys.filter(|&key| key > OUTLINE).find(is_free).unwrap_or_default();
        self.history.update(key, self.until, bytes, search);
        self.outline.add([(self.small_items.len() - self.outlined) as u64, key]);
        self.outlined = self.small_items.len();
    }
}

impl Sink for Cutter<'_> {
    fn plain(&mut self, bytes: &[u8]) {
        self.take(bytes, Search::Anywhere);
    }

    fn cells(&mut self, bytes: &Bytes) {
        with_plain(bytes, |bytes| self.take(bytes, Search::InPlace));
    }

    fn begin<'name>(&mut self, names: impl IntoIterator<Item = &'name str>) {
        self.key = names.into_iter().fold(0, |key, name| xxh3_64_with_seed(name.as_bytes(), key));
    }
}

fn lost() -> Error {
    Error::Corrupt("a history that lacks a tick")
}

impl History {
    /// Adds the image of the tick after the newest, and forgets those before `oldest`.
    pub fn push(&mut self, image: &Image, oldest: u64) {
        self.images += 1;
        let until = image.clock.tick;
        let (small_items, outline) = Default::default();
        let mut cutter = Cutter { history: self, until, key: 0, small_items, outline, outlined: 0 };
        put_image(&mut cutter, image);
        let Cutter { small_items, outline, .. } = cutter;
        self.update(SMALL_ITEMS, until, &small_items, Search::Anywhere);
        self.update(OUTLINE, until, bytemuck::cast_slice(&outline), Search::Anywhere);

        self.parts.retain(|_, part| {
            if part.seen_in != self.images {
                part.update(until, &[], Search::InPlace);
            }
            while let Some(version) = part.earlier.pop_front_if(|it| it.until <= oldest) {
                part.spare = version.bytes;
            }
            part.seen_in == self.images || !part.earlier.is_empty()
        });
    }

    /// Makes this tick the newest.
    pub fn forget_after(&mut self, tick: u64) -> Result<()> {
        for part in self.parts.values_mut() {
            let kept = part.earlier.partition_point(|it| it.until <= tick);
            match part.earlier.get_mut(kept) {
                None => continue,
                Some(version) if version.is_whole => {
                    part.newest = std::mem::take(&mut version.bytes)
                }
                Some(_) => {
                    let mut bytes = Vec::new();
                    part.at(tick, &mut bytes).ok_or_else(lost)?;
                    part.newest = bytes;
                }
            }
            part.earlier.truncate(kept);
        }
        Ok(())
    }

    /// Returns the length of a tick's snapshot, which `out` must reach.
    pub fn write(&self, tick: u64, commands: &str, out: &Bytes) -> Result<usize> {
        let [mut for_items, mut for_outline, mut scratch] = Default::default();
        let part = |key| self.parts.get(&key);
        let small_items = part(SMALL_ITEMS).and_then(|it| it.at(tick, &mut for_items));
        let outline = part(OUTLINE).and_then(|it| it.at(tick, &mut for_outline));
        let (mut small_items, outline) = small_items.zip(outline).ok_or_else(lost)?;
        let mut is_whole = true;
        let length = seal(out, commands, &[], |sink| {
            for entry in outline.chunks_exact(size_of::<[u64; 2]>()) {
                let [before, key]: [u64; 2] = bytemuck::pod_read_unaligned(entry);
                let before = small_items.split_off(..before as usize);
                let bytes = part(key).and_then(|it| it.at(tick, &mut scratch));
                is_whole &= before.is_some() && bytes.is_some();
                before.into_iter().chain(bytes).for_each(|bytes| sink.plain(bytes));
            }
            sink.plain(small_items);
        });
        is_whole.then_some(length).ok_or_else(lost)
    }

    fn update(&mut self, key: u64, until: u64, bytes: &[u8], search: Search) {
        let part = self.parts.room_for(1).entry(key).or_default();
        part.seen_in = self.images;
        part.update(until, bytes, search);
    }
}
