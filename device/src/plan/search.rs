//! Tries a few ways to plan a program, and keeps the quickest.

use gradless_core::Result;
use gradless_core::program::Program;
use gradless_hdl::Config;

use super::cost::Cost;
use super::layout::{ArrayId, BlockId, Layout, Memory, Purpose};
use super::lower::{Lowered, lower};
use super::order::Graph;
use super::place::{Move, Placer, neighbours};
use super::step::{Panel, Step};
use super::task::{Cycle, Task, Work};
use super::{Plan, Routine};

/// A routine with more tasks keeps the program's order: it streams, and the link bounds it.
const MAX_REORDERED: usize = 20_000;
/// The shares of free memory, in percent, that an order may fill. The rest allows for gaps.
const BUDGETS: [usize; 4] = [90, 75, 60, 0];
/// The host writes only while the vector unit does not, so a word takes about this many cycles.
const FEED_CYCLES: usize = 2;

/// Which variables, inputs and constants have a home on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Homes {
    All,
    /// The smallest, up to an eighth of each memory.
    Small,
    /// None, with which every program fits.
    None,
}

/// A whole program, placed.
struct Attempt<'a> {
    homes: Vec<Vec<Panel>>,
    routines: Vec<(Vec<Move<'a>>, Cost)>,
    spare_lines: Vec<usize>,
}

impl Attempt<'_> {
    fn costs(&self) -> impl Iterator<Item = Cost> {
        self.routines.iter().map(|(_, cost)| *cost)
    }

    fn is_resident(&self) -> bool {
        self.costs().all(|cost| cost.data_resident)
    }

    /// Lower is better. A byte costs a cycle more on any physical link than it does at the core.
    fn rank(&self) -> u64 {
        self.costs().map(|cost| cost.cycles + cost.bytes_sent + cost.bytes_received).sum()
    }
}

pub(super) fn plan(program: &Program, config: &Config) -> Result<Plan> {
    let mut best: Option<(u64, Plan)> = None;
    for choices in [&[Homes::All][..], &[Homes::Small, Homes::None]] {
        let search = Search::new(config, lower(program, config, choices == [Homes::All])?);
        let Some(attempt) = choices.iter().find_map(|&homes| search.best(homes)) else { continue };
        let is_resident = attempt.is_resident();
        if best.as_ref().is_none_or(|(rank, _)| attempt.rank() < *rank) {
            best = Some((attempt.rank(), search.finish(program, attempt)));
        }
        if is_resident {
            break;
        }
    }
    Ok(best.expect("a task's blocks fit an empty chip").1)
}

struct Search<'c> {
    config: &'c Config,
    layout: Layout,
    routines: Vec<Vec<Task>>,
    neighbours: Vec<Vec<(BlockId, usize)>>,
    /// The variables, inputs and constants that each routine touches.
    uses: Vec<Vec<ArrayId>>,
}

impl<'c> Search<'c> {
    fn new(config: &'c Config, lowered: Lowered) -> Self {
        let neighbours = neighbours(&lowered);
        let Lowered { layout, routines } = lowered;
        let uses = routines.iter().map(|tasks| lasting_arrays(&layout, tasks, false)).collect();
        Self { config, layout, routines, neighbours, uses }
    }

    /// The arrays that get a home, largest first, and the entries that they leave in each memory.
    fn residents(&self, homes: Homes) -> Option<(Vec<ArrayId>, [usize; 2])> {
        let (layout, sizes) = (&self.layout, [self.config.lines(), self.config.scalars]);
        let mut arrays = self.uses.concat();
        arrays.sort_by_key(|&id| (layout.size(id), id));
        arrays.dedup();
        let (mut chosen, mut left) = (Vec::new(), sizes);
        for id in arrays {
            let memory = layout.arrays[id].memory as usize;
            let rest = left[memory].checked_sub(layout.size(id));
            match homes {
                Homes::All => left[memory] = rest?,
                Homes::Small if rest >= Some(sizes[memory] / 8 * 7) => left[memory] = rest?,
                _ => continue,
            }
            chosen.push(id);
        }
        chosen.reverse();
        Some((chosen, left))
    }

    fn inputs(&self, routine: usize) -> impl Iterator<Item = ArrayId> {
        self.uses[routine].iter().copied().filter(|&id| self.layout.arrays[id].purpose == Purpose::Input)
    }

    /// A routine's dependences and its tasks' starts in a coarse schedule, if it may be reordered.
    fn sketch(&self, routine: usize, residents: &[ArrayId]) -> Option<(Graph<'_>, Vec<Cycle>)> {
        let tasks = &self.routines[routine];
        if tasks.len() > MAX_REORDERED || tasks.iter().any(|task| matches!(task.work, Work::Host(_))) {
            return None;
        }
        let fed = self.inputs(routine).filter(|id| residents.contains(id)).map(|id| &self.layout.arrays[id]);
        let words = fed
            .filter(|array| array.memory == Memory::Lines)
            .map(|array| array.rows * array.cols.div_ceil(2));
        let graph = Graph::new(&self.layout, tasks, (FEED_CYCLES * words.sum::<usize>()) as Cycle);
        let starts = graph.latest_starts();
        Some((graph, starts))
    }

    fn best(&self, homes: Homes) -> Option<Attempt<'_>> {
        let (residents, left) = self.residents(homes)?;
        let sketches: Vec<_> =
            (0..self.routines.len()).map(|routine| self.sketch(routine, &residents)).collect();
        let (mut best, mut last_orders) = (None::<Attempt>, Vec::new());
        for percent in BUDGETS {
            let order = |(sketch, tasks): (&Option<(Graph, Vec<Cycle>)>, &Vec<Task>)| match sketch {
                Some((graph, starts)) => graph.order(starts, left.map(|entries| entries * percent / 100)),
                None => (0..tasks.len()).collect(),
            };
            let orders: Vec<Vec<usize>> = sketches.iter().zip(&self.routines).map(order).collect();
            if orders != last_orders || percent == BUDGETS[0] {
                let attempt = self.attempt(&residents, &orders);
                best = best.into_iter().chain(attempt).min_by_key(Attempt::rank);
            }
            if best.as_ref().is_some_and(Attempt::is_resident) {
                break;
            }
            last_orders = orders;
        }
        best
    }

    fn attempt(&self, residents: &[ArrayId], orders: &[Vec<usize>]) -> Option<Attempt<'_>> {
        let mut placer = Placer::new(self.config, &self.layout, &self.neighbours);
        let mut homes = vec![Vec::new(); self.layout.arrays.len()];
        for &array in residents {
            for block in self.layout.arrays[array].blocks.clone() {
                homes[array].extend(placer.settle(block)?);
            }
        }
        let placed = self.routines.iter().zip(orders).map(|(tasks, order)| placer.routine(tasks, order));
        let placed: Vec<_> = placed.collect::<Option<_>>()?;
        let slots =
            placed.iter().flatten().map(|step| if let Move::Run(draft) = step { draft.slots } else { 0 });
        let program_resident = slots.sum::<usize>() <= self.config.slots;
        let routines = placed.into_iter().enumerate().map(|(routine, moves)| {
            let cost = Cost::of(&moves, self.inputs(routine).flat_map(|id| &homes[id]), program_resident);
            (moves, cost)
        });
        Some(Attempt { routines: routines.collect(), spare_lines: placer.spare_lines(), homes })
    }

    /// Encodes the segments, and gives each the next stretch of program memory.
    fn finish(&self, program: &Program, attempt: Attempt) -> Plan {
        // A streamed block may be loaded over lines that no task goes on to touch.
        let spare_lines = if attempt.is_resident() { attempt.spare_lines } else { Vec::new() };
        let mut address = 0;
        let mut encode = |step| match step {
            Move::Step(step) => step,
            Move::Run(draft) => {
                let mut segment = draft.assemble(self.config);
                segment.address =
                    if address + segment.slots().len() <= self.config.slots { address } else { 0 };
                address = segment.slots().end;
                Step::Run(segment)
            }
        };
        let routines = attempt.routines.into_iter().enumerate().map(|(routine, (moves, cost))| Routine {
            steps: moves.into_iter().map(&mut encode).collect(),
            uses: self.uses[routine].clone(),
            changes: lasting_arrays(&self.layout, &self.routines[routine], true),
            cost,
        });
        Plan {
            config: *self.config,
            matrices: program.matrices.len(),
            arrays: self.layout.arrays.clone(),
            routines: routines.collect(),
            spare_lines,
            homes: attempt.homes,
        }
    }
}

/// The arrays, other than temporaries, that tasks touch or `only_written`.
fn lasting_arrays(layout: &Layout, tasks: &[Task], only_written: bool) -> Vec<ArrayId> {
    let accesses =
        tasks.iter().flat_map(|task| &task.accesses).filter(|access| access.writes() || !only_written);
    let arrays = accesses.map(|access| layout.blocks[access.span.block].array);
    let mut arrays: Vec<_> = arrays.filter(|&array| layout.arrays[array].persists()).collect();
    arrays.sort_unstable();
    arrays.dedup();
    arrays
}
