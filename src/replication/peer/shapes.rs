//! The lists of forms that one peer is sent, and how their words are picked from the scene's.
//!
//! Each peer has its own, since a number that all shared would tell of layouts that it cannot see.

use hashbrown::HashMap;

use super::sight::Sight;
use crate::growth::{Grow, Reserve, copy_of};
use crate::replication::blob::digest;
use crate::replication::config::Audiences;
use crate::replication::form::BLOB_WORDS;
use crate::replication::scene::Scene;
use crate::replication::wire::put_varint;

/// That of a tilemap's block, whose one word is its version.
pub const BLOCK: u32 = 0;

#[derive(Default)]
pub struct Shape {
    /// Ascending, each with the place of its first word.
    pub forms: Vec<(u32, usize)>,
    /// For each word, its definition's place among all that is listed.
    pub listed: Vec<u32>,
    /// The places of the words that stand for blobs.
    pub digests: Vec<usize>,
    /// Its number in the packet being made.
    numbered: Option<u32>,
}

/// What a peer may have of one of the scene's layouts.
#[derive(Clone)]
struct Plan {
    audiences: Audiences,
    shape: u32,
    length: usize,
    /// Whether that is all of it.
    is_whole: bool,
}

pub struct Shapes {
    pub all: Vec<Shape>,
    numbers: HashMap<Vec<u32>, u32>,
    /// By layout, for the audiences that it was last asked about.
    plans: Vec<Option<Plan>>,
    /// Those that the packet being made describes, and their descriptions.
    described: Vec<u32>,
    pub descriptions: Vec<u8>,
}

/// What a peer may have of a slot now.
#[derive(Clone, Copy)]
pub struct State<'a> {
    pub generation: u32,
    pub shape: u32,
    pub words: &'a [u32],
}

/// Room for a state that is not the scene's as it is.
#[derive(Default)]
pub struct Picked {
    forms: Vec<u32>,
    words: Vec<u32>,
    bytes: Vec<u8>,
}

impl Default for Shapes {
    fn default() -> Self {
        let (numbers, plans, described, descriptions) = Default::default();
        Self {
            all: vec![Shape { listed: vec![0], ..Shape::default() }],
            numbers,
            plans,
            described,
            descriptions,
        }
    }
}

impl Shapes {
    /// Its words, if the shape is known to be all of a layout.
    #[inline(always)]
    pub fn whole_length(&self, layout: u32, shape: u32) -> Option<usize> {
        let plan = self.plans.get(layout as usize)?.as_ref()?;
        (plan.is_whole & (plan.shape == shape)).then_some(plan.length)
    }

    /// For a wanted slot.
    #[inline(always)]
    pub fn state_of<'a>(
        &mut self,
        scene: &'a Scene,
        sight: &Sight,
        slot: usize,
        room: &'a mut Picked,
    ) -> State<'a> {
        let (head, audiences) = (scene.heads[slot], sight.audiences(scene, slot));
        match self.plans.get(head.layout as usize) {
            Some(Some(plan))
                if plan.is_whole
                    && plan.audiences == audiences
                    && !scene.linked.has(slot)
                    && !sight.exact.has(slot) =>
            {
                State {
                    generation: head.generation,
                    shape: plan.shape,
                    words: scene.words(head, plan.length),
                }
            }
            _ => self.pick(scene, sight, slot, room),
        }
    }

    #[inline(never)]
    pub fn pick<'a>(
        &mut self,
        scene: &'a Scene,
        sight: &Sight,
        slot: usize,
        room: &'a mut Picked,
    ) -> State<'a> {
        let head = scene.heads[slot];
        if let Some(tiles) = scene.tiles_at(slot) {
            return State {
                generation: head.generation,
                shape: BLOCK,
                words: std::slice::from_ref(tiles.version(slot)),
            };
        }
        let (layout, audiences) = (scene.layouts.get(head.layout), sight.audiences(scene, slot));
        let Picked { forms, words, bytes } = room;
        let (all, is_exact) = (scene.words(head, layout.words), sight.exact.has(slot));
        // Such a shape says nothing of the layout's other entities.
        let mut is_special = is_exact;
        let exact_of = |number: u32| {
            is_exact.then(|| scene.claims.exact(slot, number, &scene.forms[number as usize | 1]))?
        };
        forms.clear();
        words.clear();
        for &(number, start, first_blob) in &layout.forms {
            let form = &scene.forms[number as usize];
            if form.audience & audiences == 0 {
                continue;
            }
            let (first, digests) = (words.len(), start + form.numbers());
            let (number, form) = if let Some(exact) = exact_of(number) {
                words.add_slice(exact);
                (number | 1, &scene.forms[number as usize | 1])
            } else {
                words.add_slice(&all[start..][..form.numbers()]);
                (number, form)
            };
            forms.add(number);
            words.add_slice(&all[digests..][..BLOB_WORDS * form.blobs]);
            for blob in (0..form.blobs).filter(|_| scene.linked.has(slot)) {
                bytes.clear();
                scene.blobs(slot).put_for(first_blob + blob, |it| sight.sees(scene, it), bytes);
                words[first + form.numbers() + BLOB_WORDS * blob..][..BLOB_WORDS]
                    .copy_from_slice(&digest(bytes));
                // That it has pairs at all would tell of their targets.
                if form.is_relation() && bytes.len() == 1 {
                    forms.pop();
                    words.truncate(first);
                    is_special = true;
                }
            }
        }
        let known = self.plans.get(head.layout as usize).and_then(Option::as_ref);
        let shape = match known.filter(|it| it.audiences == audiences && !is_special) {
            Some(plan) => plan.shape,
            None => self.number_of(forms, scene),
        };
        if !is_special {
            self.plans.resize_to(self.plans.len().max(head.layout as usize + 1), None);
            let is_whole = forms.len() == layout.forms.len();
            self.plans[head.layout as usize] =
                Some(Plan { audiences, shape, length: words.len(), is_whole });
        }
        State { generation: head.generation, shape, words }
    }

    fn number_of(&mut self, forms: &[u32], scene: &Scene) -> u32 {
        if let Some(&number) = self.numbers.get(forms) {
            return number;
        }
        let mut shape = Shape::default();
        for &number in forms {
            let (form, start) = (&scene.forms[number as usize], shape.listed.len());
            shape.forms.add((number, start));
            shape.listed.resize_to(start + form.words(), form.listed as u32);
            shape.digests.add_all(start + form.numbers()..start + form.words());
        }
        self.all.add(shape);
        self.numbers.room_for(1).insert(copy_of(forms), self.all.len() as u32 - 1);
        self.all.len() as u32 - 1
    }

    /// For a scene that is made anew, and numbers its layouts in its own way.
    pub fn forget_layouts(&mut self) {
        self.plans = Vec::new();
    }

    pub fn begin_packet(&mut self) {
        self.undescribe((0, 0));
    }

    /// Gives a shape's number in the packet being made.
    pub fn describe(&mut self, number: u32) -> u32 {
        let shape = &mut self.all[number as usize];
        *shape.numbered.get_or_insert_with(|| {
            put_varint(&mut self.descriptions, shape.forms.len() as u64);
            shape.forms.iter().for_each(|it| put_varint(&mut self.descriptions, it.0.into()));
            self.described.add(number);
            self.described.len() as u32 - 1
        })
    }

    /// How many shapes have been described, and in how many bytes.
    pub fn extent(&self) -> (usize, usize) {
        (self.described.len(), self.descriptions.len())
    }

    /// Goes back to an earlier `extent`.
    pub fn undescribe(&mut self, (count, bytes): (usize, usize)) {
        self.described.drain(count..).for_each(|it| self.all[it as usize].numbered = None);
        self.descriptions.truncate(bytes);
    }
}
