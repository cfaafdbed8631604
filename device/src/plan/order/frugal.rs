//! An order that keeps few lines alive.
//!
//! A task runs only once another needs it, so a chain of maps goes through one panel at a time. A map
//! that frees as much as it takes runs at once.

use super::Graph;
use crate::plan::layout::Memory;
use crate::plan::task::Work;

/// Which tasks keep the program's order, and call for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::plan) enum Lead {
    /// Products, whose own order then reads each large operand once.
    Products,
    /// Those that no other waits for. Products then go a panel at a time too.
    Results,
}

struct Walk<'g> {
    graph: &'g Graph<'g>,
    order: Vec<usize>,
    done: Vec<bool>,
    /// How many tasks each task still waits for.
    waiting: Vec<usize>,
    /// How many tasks have yet to touch each block.
    uses: Vec<usize>,
}

impl Graph<'_> {
    /// Every task, each after those that it waits for.
    pub fn frugal_order(&self, lead: Lead) -> Vec<usize> {
        let count = self.tasks.len();
        let mut walk = Walk {
            graph: self,
            order: Vec::with_capacity(count),
            done: vec![false; count],
            waiting: self.before.iter().map(Vec::len).collect(),
            uses: self.users.iter().map(Vec::len).collect(),
        };
        let leads =
            |&task: &usize| self.after[task].is_empty() || (lead == Lead::Products && self.is_product(task));
        (0..count).filter(leads).for_each(|task| walk.demand(task));
        walk.order
    }

    fn is_product(&self, task: usize) -> bool {
        matches!(self.tasks[task].work, Work::Product(_))
    }
}

impl Walk<'_> {
    /// Runs a task after all that it waits for, depth first.
    fn demand(&mut self, task: usize) {
        let before = &self.graph.before;
        let mut path = vec![(task, before[task].iter())];
        while let Some((task, earlier)) = path.last_mut() {
            match earlier.find(|&&(earlier, _)| !self.done[earlier]) {
                Some(&(earlier, _)) => path.push((earlier, before[earlier].iter())),
                None => {
                    self.run(*task);
                    path.pop();
                }
            }
        }
    }

    /// Runs a task that is ready, and all that then cost nothing.
    fn run(&mut self, first: usize) {
        let (graph, mut candidates) = (self.graph, vec![first]);
        while let Some(task) = candidates.pop() {
            if self.done[task] || (task != first && !self.is_free(task)) {
                continue;
            }
            self.done[task] = true;
            self.order.push(task);
            for &block in &graph.visitors[task] {
                self.uses[block] -= 1;
                if self.uses[block] == 1 {
                    candidates.extend(&graph.users[block]);
                }
            }
            for &(later, _) in graph.after[task].iter().rev() {
                self.waiting[later] -= 1;
                candidates.push(later);
            }
        }
    }

    fn is_free(&self, task: usize) -> bool {
        let graph = self.graph;
        let growth = |&id: &usize| {
            let (block, uses) = (&graph.layout.blocks[id], self.uses[id]);
            let change = isize::from(uses == graph.users[id].len()) - isize::from(uses == 1);
            if block.memory == Memory::Lines { change * block.len as isize } else { 0 }
        };
        self.waiting[task] == 0
            && !graph.is_product(task)
            && graph.visitors[task].iter().map(growth).sum::<isize>() <= 0
    }
}
