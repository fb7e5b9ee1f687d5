//! Which of the kernels that take one table depend on each other.

use hashbrown::HashMap;

use super::launch::Launch;

/// Launches are in one chain if one writes a field that the other touches. Each chain keeps their order.
pub fn dependent_groups(launches: Vec<Launch>) -> impl Iterator<Item = Vec<Launch>> {
    let accesses = || {
        let launches = launches.iter().enumerate();
        launches.flat_map(|(at, launch)| launch.access.iter().map(move |&access| (at, access)))
    };
    let writers: HashMap<_, _> =
        accesses().filter_map(|(at, (field, written))| written.then_some((field, at))).collect();
    let mut sets = DisjointSets((0..launches.len()).collect());
    for (at, (field, _)) in accesses() {
        if let Some(&writer) = writers.get(&field) {
            sets.join(at, writer);
        }
    }
    let mut chains: Vec<_> = launches.iter().map(|_| Vec::new()).collect();
    for (at, launch) in launches.into_iter().enumerate() {
        chains[sets.root(at)].push(launch);
    }
    chains.into_iter().filter(|chain| !chain.is_empty())
}

/// Each member's parent.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
