//! The `removed` terms of one reader: who has lost what, and where the last values are.

use hashbrown::HashMap;

use super::rows::{Picker, Row};
use crate::error::Result;
use crate::growth::{Grow, Reserve};
use crate::store::Store;
use crate::store::changes::Subscription;

struct Term {
    subscription: Subscription,
    is_optional: bool,
    /// Each loser's newest row in the backlog. The leading term needs none: a `Row` holds that.
    rows: Option<HashMap<u64, u32>>,
}

pub struct Removals(Vec<Term>);

impl Removals {
    /// Each comes with whether it is optional. The first that is not leads.
    pub fn new(terms: &[(Subscription, bool)]) -> Self {
        let lead = terms.iter().position(|it| !it.1);
        let terms = terms.iter().enumerate().map(|(at, &(subscription, is_optional))| Term {
            subscription,
            is_optional,
            rows: (Some(at) != lead).then(HashMap::new),
        });
        Self(terms.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A backlog that has overflowed fails first, so that its error costs the others nothing.
    pub fn take(&self, store: &mut Store) -> Result<()> {
        let has_overflowed =
            |it: &Subscription| store.changes().backlog(*it).is_ok_and(|it| it.dropped() > 0);
        let mut all = self.0.iter().map(|it| it.subscription);
        if let Some(overflowed) = all.clone().find(has_overflowed) {
            return store.take_backlog(overflowed);
        }
        all.try_for_each(|it| store.take_backlog(it))
    }

    /// Those that have lost all that is required or, if nothing is, anything.
    pub fn pick(&mut self, picker: &Picker, taken: bool, out: &mut Vec<Row>) -> Result<()> {
        let has_lead = self.0.iter().any(|it| it.rows.is_none());
        let mut candidates = Vec::new();
        for Term { subscription, rows, .. } in &mut self.0 {
            let losers = picker.store.losers(*subscription, taken)?;
            if let Some(rows) = rows {
                *rows = HashMap::new();
                rows.room_for(losers.len()).extend(losers.iter().map(|it| it.to_bits()).zip(0..));
            }
            if rows.is_none() || !has_lead {
                candidates.add_all(losers);
            }
        }
        picker.removed(&candidates, out);
        for rows in self.0.iter().filter(|it| !it.is_optional).flat_map(|it| &it.rows) {
            out.retain(|row| rows.contains_key(&row.entity.to_bits()));
        }
        Ok(())
    }

    /// Where a picked row's last value is in that backlog, if it has one there.
    pub fn row_in(&self, subscription: Subscription, row: &Row) -> Option<u32> {
        match &self.0.iter().find(|it| it.subscription == subscription)?.rows {
            Some(rows) => rows.get(&row.entity.to_bits()).copied(),
            None => Some(row.backlog_row),
        }
    }
}
