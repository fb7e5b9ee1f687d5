use crate::growth::Grow;

/// A set of small numbers that is as cheap to list and to clear as it has members.
#[derive(Default)]
pub struct IndexSet {
    bits: Vec<u64>,
    members: Vec<u32>,
}

impl IndexSet {
    /// Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, index: usize) -> bool {
        if index / 64 >= self.bits.len() {
            self.bits.resize_to(index / 64 + 1, 0);
        }
        let is_new = !self.contains(index);
        if is_new {
            self.members.add(index as u32);
            self.bits[index / 64] |= 1 << (index % 64);
        }
        is_new
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.bits.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// In the order of insertion.
    pub fn members(&self) -> &[u32] {
        &self.members
    }

    pub fn clear(&mut self) {
        for index in self.members.drain(..) {
            self.bits[index as usize / 64] = 0;
        }
    }
}
