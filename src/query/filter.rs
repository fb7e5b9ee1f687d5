use crate::error::{Error, Result};
use crate::schema::ComponentId;
use crate::store::Table;

/// The steps of a filter in postfix order. Each is followed by one operand: a component, or how
/// many of the results before it it combines.
#[derive(Clone, Copy)]
pub enum Step {
    Has,
    All,
    Any,
    None,
}

/// Which tables a query selects.
pub struct Filter(Box<[(Step, u32)]>);

impl Filter {
    pub fn parse(words: &[u32]) -> Result<Self> {
        let malformed = || Error::InvalidArgument("the query's filter is malformed".into());
        let (pairs, []) = words.as_chunks() else {
            return Err(malformed());
        };
        let mut depth = 0u32;
        let steps = pairs.iter().map(|&[step, operand]| {
            let step = *[Step::Has, Step::All, Step::Any, Step::None].get(step as usize)?;
            let taken = if matches!(step, Step::Has) { 0 } else { operand };
            depth = depth.checked_sub(taken)? + 1;
            Some((step, operand))
        });
        let steps: Option<_> = steps.collect();
        steps.filter(|_| depth == 1).map(Self).ok_or_else(malformed)
    }

    /// `stack` is scratch space.
    pub fn matches(&self, table: &Table, stack: &mut Vec<bool>) -> bool {
        for &(step, operand) in &self.0 {
            let mut combine =
                |wanted| stack.drain(stack.len() - operand as usize..).any(|it| it == wanted);
            let result = match step {
                Step::Has => table.has(ComponentId(operand)),
                Step::All => !combine(false),
                Step::Any => combine(true),
                Step::None => !combine(true),
            };
            stack.push(result);
        }
        stack.pop() == Some(true)
    }
}
