//! Gives a value's locals back after its last use.

use hashbrown::HashMap;

use super::body::{Body, Locals};
use crate::kernel::ir::{Graph, Value};
use crate::kernel::plan::{Action, Plan};

pub struct Lifetimes {
    uses_left: HashMap<Value, u32>,
    /// The locals of each value that has some, and how many loops are around its definition.
    owned: HashMap<Value, (Locals, usize)>,
    /// For each loop that is open, those from outside it whose last use has been met. The next round needs them.
    until_its_end: Vec<Locals>,
}

impl Lifetimes {
    pub fn new(plan: &Plan) -> Self {
        let (mut used, program) = (Vec::new(), plan.program);
        list_uses(&program.graph, &plan.actions, &mut used);
        used.extend(program.stores.iter().map(|it| it.1).chain(program.fault));
        let mut uses_left = HashMap::new();
        used.into_iter().for_each(|value| *uses_left.entry(value).or_default() += 1);
        Self { uses_left, owned: HashMap::new(), until_its_end: Vec::new() }
    }

    pub fn define(&mut self, value: Value, locals: Locals) {
        self.owned.insert(value, (locals, self.until_its_end.len()));
    }

    /// To be called once for each use that `list_uses` finds, when its code has been written.
    pub fn used(&mut self, body: &mut Body, value: Value) {
        let left = self.uses_left.get_mut(&value).expect("every use is counted");
        *left -= 1;
        if *left == 0
            && let Some((locals, depth)) = self.owned.remove(&value)
        {
            match self.until_its_end.get_mut(depth) {
                Some(waiting) => waiting.extend(locals),
                None => locals.into_iter().for_each(|it| body.vacate(it)),
            }
        }
    }

    pub fn enter_loop(&mut self) {
        self.until_its_end.push(Locals::new());
    }

    pub fn leave_loop(&mut self, body: &mut Body) {
        self.until_its_end.pop().into_iter().flatten().for_each(|it| body.vacate(it));
    }
}

fn list_uses(graph: &Graph, actions: &[Action], used: &mut Vec<Value>) {
    for action in actions {
        match action {
            Action::Compute(value) => used.extend(graph[*value].args()),
            Action::Guard { condition, actions, .. } => {
                used.push(*condition);
                list_uses(graph, actions, used);
            }
            Action::Loop { slots, body, repeat, advance } => {
                used.extend(slots.iter().flat_map(|it| [it.first, it.next, it.current]));
                used.push(*repeat);
                list_uses(graph, body, used);
                list_uses(graph, advance, used);
            }
        }
    }
}
