//! Tries a few ways to plan a program, and keeps the quickest.

use gradless_core::Result;
use gradless_core::program::Program;
use gradless_hdl::Config;

use super::layout::{ArrayId, Layout, Memory, Purpose};
use super::lower::{Cut, Lowered, lower};
use super::order::Graph;
use super::place::{Move, Placement, Placer, neighbours};
use super::step::{Panel, Step};
use super::task::{Cycle, Task, Work};
use super::{COMMAND_CYCLES, Plan, Routine};

/// A routine with more tasks keeps the program's order: it streams, and the link bounds it.
const MAX_REORDERED: usize = 20_000;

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
    placements: Vec<Placement<'a>>,
    spare_lines: Vec<usize>,
    cycles: u64,
    /// Whether any block moves during a routine.
    streams: bool,
}

pub(super) fn plan(program: &Program, config: &Config) -> Result<Plan> {
    let knob = |name: &str, default: usize| std::env::var(name).map_or(default, |v| v.parse().unwrap());
    let cut = Cut { scalar_run: knob("RUN", 32), product_cycles: knob("PROD", 1024), resident: true };
    let mut best: Option<(u64, Plan)> = None;
    for (cut, choices) in
        [(cut, &[Homes::All][..]), (Cut { resident: false, ..cut }, &[Homes::Small, Homes::None])]
    {
        let lowered = lower(program, config, cut)?;
        let neighbours = neighbours(&lowered);
        let search = Search { config, lowered: &lowered, neighbours: &neighbours };
        let Some(attempt) = choices.iter().find_map(|&homes| search.best(homes)) else { continue };
        let streams = attempt.streams;
        if best.as_ref().is_none_or(|(cycles, _)| attempt.cycles < *cycles) {
            best = Some((attempt.cycles, search.finish(program, attempt)));
        }
        if !streams {
            break;
        }
    }
    Ok(best.expect("a task's blocks fit an empty chip").1)
}

struct Search<'a> {
    config: &'a Config,
    lowered: &'a Lowered,
    neighbours: &'a [Vec<(usize, usize)>],
}

impl<'a> Search<'a> {
    fn layout(&self) -> &'a Layout {
        &self.lowered.layout
    }

    /// The arrays that get a home, largest first, and the entries that they leave in each memory.
    fn residents(&self, homes: Homes) -> Option<(Vec<ArrayId>, [usize; 2])> {
        let (layout, sizes) = (self.layout(), [self.config.lines(), self.config.scalars]);
        let lasting = |&id: &ArrayId| layout.arrays[id].persists() && !layout.arrays[id].blocks.is_empty();
        let mut arrays: Vec<ArrayId> = (0..layout.arrays.len()).filter(lasting).collect();
        arrays.sort_by_key(|&id| layout.size(id));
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

    /// The words of the inputs that a routine reads and that the host feeds.
    fn fed_words(&self, tasks: &[Task], residents: &[ArrayId]) -> usize {
        let layout = self.layout();
        let fed = used_arrays(layout, tasks, false).into_iter().filter(|id| residents.contains(id));
        let inputs = fed.map(|id| &layout.arrays[id]).filter(|array| array.purpose == Purpose::Input);
        inputs
            .filter(|array| array.memory == Memory::Lines)
            .map(|array| array.rows * array.cols.div_ceil(2))
            .sum()
    }

    fn best(&self, homes: Homes) -> Option<Attempt<'a>> {
        let knob = |name: &str, default: usize| std::env::var(name).map_or(default, |v| v.parse().unwrap());
        let (residents, left) = self.residents(homes)?;
        let routines = &self.lowered.routines;
        let graph = |tasks: &'a Vec<Task>| {
            let on_chip = tasks.iter().all(|task| !matches!(task.work, Work::Host(_)));
            let feed = (knob("FEED", 4) * self.fed_words(tasks, &residents)) as Cycle;
            (on_chip && tasks.len() <= MAX_REORDERED).then(|| Graph::new(self.layout(), tasks, feed))
        };
        let graphs: Vec<_> = routines.iter().map(graph).collect();
        let attempt = |starts: &[Vec<Cycle>], percent: usize| {
            let orders =
                graphs.iter().zip(starts).zip(routines).map(|((graph, starts), tasks)| match graph {
                    Some(graph) => graph.order(starts, left.map(|entries| entries * percent / 100)),
                    None => (0..tasks.len()).collect(),
                });
            let attempt = self.attempt(&residents, &orders.collect::<Vec<_>>());
            if knob("SHOW", 0) > 0 {
                let coarse = starts[0].iter().min();
                eprintln!(
                    "{homes:?} {percent}% coarse {coarse:?}: {:?}",
                    attempt.as_ref().map(|a| (a.cycles, a.streams))
                );
            }
            attempt
        };
        let justified = |graph: &Graph| {
            let once = |starts: Vec<Cycle>, _| graph.backwards(&graph.forwards(&starts));
            (0..knob("ROUNDS", 2)).fold(graph.deadlines(), once)
        };
        let starts: Vec<_> = graphs.iter().map(|graph| graph.as_ref().map_or(vec![], justified)).collect();

        let mut best: Option<Attempt> = None;
        for percent in [90, 75, 60, 0] {
            best = best.into_iter().chain(attempt(&starts, percent)).min_by_key(|attempt| attempt.cycles);
            if best.as_ref().is_some_and(|best| !best.streams) || graphs.iter().all(Option::is_none) {
                break;
            }
        }
        for _ in 0..knob("AGAIN", 0) {
            let last = &best.as_ref()?.placements;
            let starts: Vec<_> = graphs
                .iter()
                .zip(last)
                .map(|(graph, placed)| graph.as_ref().map_or(vec![], |g| g.backwards(&placed.starts)))
                .collect();
            best = best.into_iter().chain(attempt(&starts, 90)).min_by_key(|attempt| attempt.cycles);
        }
        best
    }

    fn attempt(&self, residents: &[ArrayId], orders: &[Vec<usize>]) -> Option<Attempt<'a>> {
        let layout = self.layout();
        let mut placer = Placer::new(self.config, layout, self.neighbours);
        let mut homes = vec![Vec::new(); layout.arrays.len()];
        for &array in residents {
            for block in layout.arrays[array].blocks.clone() {
                homes[array].extend(placer.settle(block)?);
            }
        }
        let (mut placements, mut cycles, mut streams) = (Vec::new(), 0, false);
        for (tasks, order) in self.lowered.routines.iter().zip(orders) {
            let placement = placer.routine(tasks, order)?;
            let mut room = 0;
            for step in &placement.moves {
                (cycles, room) = match step {
                    Move::Run(draft) => {
                        (cycles + (draft.cycles.end - draft.cycles.start) as u64, draft.room as u64)
                    }
                    Move::Step(Step::Load(panel) | Step::Store(panel)) => (cycles + panel.words() as u64, 0),
                    Move::Step(_) => continue,
                };
                cycles += COMMAND_CYCLES;
                streams |= matches!(step, Move::Step(_));
            }
            cycles += (self.fed_words(tasks, residents) as u64).saturating_sub(room);
            placements.push(placement);
        }
        Some(Attempt { homes, placements, spare_lines: placer.spare_lines(), cycles, streams })
    }

    /// Encodes the segments, and gives each the next stretch of program memory.
    fn finish(&self, program: &Program, attempt: Attempt) -> Plan {
        let (layout, mut address) = (self.layout(), 0);
        let routines =
            attempt.placements.into_iter().zip(&self.lowered.routines).map(|(placement, tasks)| {
                let mut busy = [0; 3];
                let steps = placement.moves.into_iter().map(|step| match step {
                    Move::Step(step) => step,
                    Move::Run(draft) => {
                        busy.iter_mut().zip(draft.busy()).for_each(|(sum, cycles)| *sum += cycles);
                        let mut segment = draft.assemble(self.config);
                        segment.address =
                            if address + segment.slots().len() <= self.config.slots { address } else { 0 };
                        address = segment.slots().end;
                        Step::Run(segment)
                    }
                });
                Routine {
                    steps: steps.collect(),
                    uses: used_arrays(layout, tasks, false),
                    changes: used_arrays(layout, tasks, true),
                    multiplications: tasks.iter().map(|task| task.multiplications).sum(),
                    busy,
                }
            });
        Plan {
            config: *self.config,
            matrices: program.matrices.len(),
            arrays: layout.arrays.clone(),
            routines: routines.collect(),
            // Streamed blocks may be loaded into lines that no task goes on to touch.
            spare_lines: if attempt.streams { Vec::new() } else { attempt.spare_lines },
            homes: attempt.homes,
        }
    }
}

/// The arrays, other than temporaries, that tasks touch or `only_written`.
fn used_arrays(layout: &Layout, tasks: &[Task], only_written: bool) -> Vec<ArrayId> {
    let accesses =
        tasks.iter().flat_map(|task| &task.accesses).filter(|access| access.writes() || !only_written);
    let arrays = accesses.map(|access| layout.blocks[access.span.block].array);
    let mut arrays: Vec<_> = arrays.filter(|&array| layout.arrays[array].persists()).collect();
    arrays.sort_unstable();
    arrays.dedup();
    arrays
}
