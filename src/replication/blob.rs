//! Values that travel whole, as bytes. Those that name entities are cut to what each peer may know.

use xxhash_rust::xxh3::xxh3_64;

use super::wire::put_varint;
use crate::growth::Grow;
use crate::store::entities::Handle;

/// The bytes that only a peer which sees `target` may have.
#[derive(Clone, Copy)]
struct Link {
    start: usize,
    end: usize,
    target: Handle,
    /// A pair is left out, and a reference becomes none.
    is_pair: bool,
}

/// Several, one after another.
#[derive(Default)]
pub struct Blobs {
    pub bytes: Vec<u8>,
    links: Vec<Link>,
    /// Where each one's bytes and links end.
    ends: Vec<(usize, usize)>,
}

/// What stands for a blob among words, since a peer need only know whether it has changed.
pub fn digest(bytes: &[u8]) -> [u32; 2] {
    bytemuck::cast(xxh3_64(bytes))
}

impl Blobs {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.links.clear();
        self.ends.clear();
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }

    pub fn put_reference(&mut self, target: Handle) {
        let start = self.bytes.len();
        put_varint(&mut self.bytes, target as u64);
        if target != 0.0 {
            self.links.add(Link { start, end: self.bytes.len(), target, is_pair: false });
        }
    }

    pub fn put_pair(&mut self, target: Handle, put_fields: impl FnOnce(&mut Self)) {
        let (start, link) = (self.bytes.len(), self.links.len());
        self.links.add(Link { start, end: start, target, is_pair: true });
        put_varint(&mut self.bytes, target as u64);
        put_fields(self);
        self.links[link].end = self.bytes.len();
    }

    /// Ends one, and gives its bytes.
    pub fn close(&mut self) -> &[u8] {
        let start = self.ends.last().map_or(0, |it| it.0);
        self.ends.add((self.bytes.len(), self.links.len()));
        &self.bytes[start..]
    }

    /// Appends one of them, for a peer that `sees` these entities.
    pub fn put_for(&self, blob: usize, sees: impl Fn(Handle) -> bool, out: &mut Vec<u8>) {
        let (mut at, first_link) = blob.checked_sub(1).map_or((0, 0), |it| self.ends[it]);
        let (end, end_link) = self.ends[blob];
        for link in &self.links[first_link..end_link] {
            if link.start < at || sees(link.target) {
                continue;
            }
            out.add_slice(&self.bytes[at..link.start]);
            if !link.is_pair {
                out.add(0);
            }
            at = link.end;
        }
        out.add_slice(&self.bytes[at..end]);
    }
}
