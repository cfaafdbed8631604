//! Tries a few ways to plan a program, and keeps the quickest.

use gradless_core::Result;
use gradless_core::program::Program;
use gradless_hdl::Config;

use super::cost::Cost;
use super::layout::{ArrayId, BlockId, Layout, Memory, Purpose};
use super::lower::{Lowered, lower, recomputing};
use super::order::{Graph, Lead};
use super::place::{Move, Placer, neighbours};
use super::slots::{address_segments, staying};
use super::step::{Panel, Step};
use super::task::{Cycle, Task};
use super::{Plan, Routine};

/// A routine with more tasks keeps the program's order: it streams, and the link bounds it.
const MAX_REORDERED: usize = 20_000;
/// The orders to try, until one stays on the chip: what leads, and the percentage of free lines that
/// hastening may fill. The rest allows for gaps.
const ORDERS: [(Lead, usize); 4] =
    [(Lead::Results, 75), (Lead::Products, 75), (Lead::Results, 60), (Lead::Results, 0)];
/// The percentage of free scalars that it may fill.
const SCALAR_BUDGET: usize = 90;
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

/// Which plans will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    /// Those that move nothing but inputs.
    Resident,
    Any,
}

/// A whole program, placed.
struct Attempt<'a> {
    homes: Vec<Vec<Panel>>,
    /// Each with its cost, fed and unfed.
    routines: Vec<(Vec<Move<'a>>, [Cost; 2])>,
    spare_lines: Vec<usize>,
}

impl Attempt<'_> {
    fn costs(&self) -> impl Iterator<Item = Cost> {
        self.routines.iter().map(|(_, [cost, _])| *cost)
    }

    fn is_resident(&self) -> bool {
        self.costs().all(|cost| cost.data_resident)
    }
}

/// The quickest plan found.
pub(super) fn plan(program: &Program, config: &Config) -> Result<Plan> {
    let (plain, lean) = variants(program);
    let mut at_home = with_homes(&plain, lean.as_ref(), config, 0, Goal::Any)?;
    if let Some(plan) = at_home.take_if(|plan| plan.costs().all(|cost| cost.data_resident)) {
        return Ok(plan);
    }
    let search = Search::new(lean.as_ref().unwrap_or(&plain), config, false)?;
    let streamed = [Homes::Small, Homes::None].into_iter().find_map(|homes| search.best(homes, 0, Goal::Any));
    let plans = at_home.into_iter().chain(streamed);
    Ok(plans.min_by_key(|plan| rank(plan.costs())).expect("a task's blocks fit an empty chip"))
}

/// A plan that stays on the chip and leaves `spare` lines, if one is found.
pub(super) fn plan_sparing(program: &Program, config: &Config, spare: usize) -> Result<Option<Plan>> {
    let (plain, lean) = variants(program);
    with_homes(&plain, lean.as_ref(), config, spare, Goal::Resident)
}

/// The program as it is, and recomputing where it can. Both number their arrays alike.
fn variants(program: &Program) -> (Program, Option<Program>) {
    let lean = recomputing(program);
    (Program { matrices: lean.as_ref().unwrap_or(program).matrices.clone(), ..program.clone() }, lean)
}

/// A plan in which all that lasts has a home. It recomputes only if it must.
fn with_homes(
    plain: &Program,
    lean: Option<&Program>,
    config: &Config,
    spare: usize,
    goal: Goal,
) -> Result<Option<Plan>> {
    let best = |program, goal| Ok(Search::new(program, config, true)?.best(Homes::All, spare, goal));
    let Some(lean) = lean else { return best(plain, goal) };
    best(plain, Goal::Resident)?.map_or_else(|| best(lean, goal), |plan| Ok(Some(plan)))
}

/// Lower is better. A byte costs a cycle more on any physical link than it does at the core.
fn rank(costs: impl Iterator<Item = Cost>) -> u64 {
    costs.map(|cost| cost.cycles + cost.bytes_sent + cost.bytes_received).sum()
}

struct Search<'c> {
    config: &'c Config,
    matrices: usize,
    layout: Layout,
    routines: Vec<Vec<Task>>,
    neighbours: Vec<Vec<(BlockId, usize)>>,
    /// The variables, inputs and constants that each routine touches.
    uses: Vec<Vec<ArrayId>>,
}

impl<'c> Search<'c> {
    fn new(program: &Program, config: &'c Config, resident: bool) -> Result<Self> {
        let lowered = lower(program, config, resident)?;
        let neighbours = neighbours(&lowered);
        let Lowered { layout, routines } = lowered;
        let uses = routines.iter().map(|tasks| lasting_arrays(&layout, tasks, false)).collect();
        Ok(Self { config, matrices: program.matrices.len(), layout, routines, neighbours, uses })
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

    /// A routine's dependences, unless it is too long to reorder.
    fn graph(&self, routine: usize, residents: &[ArrayId]) -> Option<Graph<'_>> {
        let tasks = Some(&self.routines[routine]).filter(|tasks| tasks.len() <= MAX_REORDERED)?;
        let fed = self.inputs(routine).filter(|id| residents.contains(id)).map(|id| &self.layout.arrays[id]);
        let words = fed
            .filter(|array| array.memory == Memory::Lines)
            .map(|array| array.rows * array.cols.div_ceil(2));
        Some(Graph::new(&self.layout, tasks, residents, (FEED_CYCLES * words.sum::<usize>()) as Cycle))
    }

    fn best(&self, homes: Homes, spare: usize, goal: Goal) -> Option<Plan> {
        let (residents, [lines, scalars]) = self.residents(homes)?;
        let lines = lines.checked_sub(spare)?;
        let graphs: Vec<_> =
            (0..self.routines.len()).map(|routine| self.graph(routine, &residents)).collect();
        let might_fit = |graph: &Graph| graph.peak_lines(&graph.frugal_order(Lead::Results)) <= lines;
        let is_hopeless = homes != Homes::All || !graphs.iter().flatten().all(might_fit);
        if is_hopeless && goal == Goal::Resident {
            return None;
        }
        let (mut best, mut tried) = (None::<Attempt>, Vec::new());
        // Where blocks stream anyway, a smaller budget changes little.
        for (lead, percent) in ORDERS.into_iter().take(if is_hopeless { 2 } else { ORDERS.len() }) {
            let budget = [lines * percent / 100, scalars * SCALAR_BUDGET / 100];
            let order = |(graph, tasks): (&Option<Graph>, &Vec<Task>)| match graph {
                Some(graph) => graph.order(lead, budget),
                None => (0..tasks.len()).collect(),
            };
            let orders: Vec<Vec<usize>> = graphs.iter().zip(&self.routines).map(order).collect();
            if tried.contains(&orders) {
                continue;
            }
            match self.attempt(&residents, spare, &orders) {
                Some(attempt) if attempt.is_resident() => return Some(self.finish(attempt)),
                attempt => best = best.into_iter().chain(attempt).min_by_key(|attempt| rank(attempt.costs())),
            }
            tried.push(orders);
        }
        best.filter(|_| goal == Goal::Any).map(|attempt| self.finish(attempt))
    }

    fn attempt(&self, residents: &[ArrayId], spare: usize, orders: &[Vec<usize>]) -> Option<Attempt<'_>> {
        let total_slots = self.routines.iter().flatten().map(Task::slots).sum();
        let mut placer = Placer::new(self.config, &self.layout, &self.neighbours, total_slots);
        let mut homes = vec![Vec::new(); self.layout.arrays.len()];
        for &array in residents {
            for block in self.layout.arrays[array].blocks.clone() {
                homes[array].extend(placer.settle(block)?);
            }
        }
        placer.set_aside(spare)?;
        let placed = self.routines.iter().zip(orders).map(|(tasks, order)| placer.routine(tasks, order));
        let placed: Vec<_> = placed.collect::<Option<_>>()?;
        let lengths: Vec<_> = placed.iter().flatten().filter_map(Move::slots).collect();
        let mut staying = staying(self.config.slots, &lengths);
        let routines = placed.into_iter().enumerate().map(|(routine, moves)| {
            let cost = Cost::of(&moves, self.inputs(routine).flat_map(|id| &homes[id]), staying);
            let unfed = Cost::of(&moves, std::iter::empty(), staying);
            staying = staying.saturating_sub(moves.iter().filter_map(Move::slots).count());
            (moves, [cost, unfed])
        });
        Some(Attempt { routines: routines.collect(), spare_lines: placer.spare_lines(), homes })
    }

    /// Encodes the segments, and gives each its stretch of program memory.
    fn finish(&self, attempt: Attempt) -> Plan {
        // A streamed block may be loaded over lines that no task goes on to touch.
        let spare_lines = if attempt.is_resident() { attempt.spare_lines } else { Vec::new() };
        let encode = |step| match step {
            Move::Step(step) => step,
            Move::Run(draft) => Step::Run(draft.assemble(self.config)),
        };
        let routines =
            attempt.routines.into_iter().enumerate().map(|(routine, (moves, [cost, unfed]))| Routine {
                steps: moves.into_iter().map(encode).collect(),
                uses: self.uses[routine].clone(),
                changes: lasting_arrays(&self.layout, &self.routines[routine], true),
                cost,
                unfed,
            });
        let mut routines: Vec<_> = routines.collect();
        address_segments(&mut routines, self.config.slots);
        Plan {
            config: *self.config,
            matrices: self.matrices,
            arrays: self.layout.arrays.clone(),
            routines,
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
