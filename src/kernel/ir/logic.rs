//! Enough reasoning about conditions to see that a null check guards a use.

use hashbrown::HashMap;

use super::{Graph, Op, Value};

/// What is known of each condition looked at so far.
type Verdicts = HashMap<Value, Option<bool>>;

impl Graph {
    /// Whether the two provably never hold together. Adds the nodes looked at to `work`.
    pub fn excludes(&self, a: Value, b: Value, work: &mut usize) -> bool {
        [(a, b), (b, a)].into_iter().any(|(assumed, tested)| {
            let consequences = self.consequences(assumed);
            let mut verdicts =
                consequences.into_iter().map(|(value, holds)| (value, Some(holds))).collect();
            let verdict = self.evaluate(tested, &mut verdicts);
            *work += verdicts.len();
            verdict == Some(false)
        })
    }

    /// The conditions that are decided when `assumed` holds.
    pub fn consequences(&self, assumed: Value) -> HashMap<Value, bool> {
        let mut decided = HashMap::new();
        let mut pending = vec![(Value::FALSE, false), (Value::TRUE, true), (assumed, true)];
        while let Some((value, holds)) = pending.pop() {
            if decided.insert(value, holds).is_some() {
                continue;
            }
            let node = &self[value];
            match (node.op, holds) {
                (Op::Not, _) => pending.push((node.args[0], !holds)),
                (Op::And, true) | (Op::Or, false) => {
                    pending.extend(node.args().iter().map(|&arg| (arg, holds)))
                }
                _ => {}
            }
        }
        decided
    }

    fn evaluate(&self, value: Value, verdicts: &mut Verdicts) -> Option<bool> {
        if let Some(&verdict) = verdicts.get(&value) {
            return verdict;
        }
        let node = &self[value];
        let verdict = match node.op {
            Op::Not => self.evaluate(node.args[0], verdicts).map(|holds| !holds),
            Op::And | Op::Or => {
                let decisive = Some(node.op == Op::Or);
                let [a, b] = [0, 1].map(|side| self.evaluate(node.args[side], verdicts));
                if a == decisive || b == decisive { decisive } else { a.and(b) }
            }
            _ => None,
        };
        verdicts.insert(value, verdict);
        verdict
    }
}
