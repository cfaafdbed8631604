//! Orders tasks so that a strip stays in the nearest cache, and with one thread.

use super::super::task::Task;
use super::Graph;

/// Runs each stretch of operations whose strips are independent, such as a whole solve, for one
/// strip before the next.
pub fn strip_by_strip(tasks: Vec<Task>, graph: &Graph) -> Vec<Task> {
    // The stretch and the strip of each value's last writer, and of its last user.
    let (mut written, mut used) = (vec![(0, 0); graph.values.len()], vec![(0, 0); graph.values.len()]);
    let (mut stretch, mut keys) = (0, Vec::with_capacity(tasks.len()));
    for operation in tasks.chunk_by(|_, next| next.strip > 0) {
        let operands = |task: &Task| &graph.operands[task.operands.clone()];
        let comes_too_early = |task: &Task| {
            let key = (stretch, task.strip);
            used[task.out] > key || operands(task).iter().any(|&value| written[value] > key)
        };
        stretch += usize::from(operation.iter().any(comes_too_early));
        for task in operation {
            let key = (stretch, task.strip);
            operands(task).iter().for_each(|&value| used[value] = used[value].max(key));
            (written[task.out], used[task.out]) = (key, key);
            keys.push((key, keys.len()));
        }
    }
    keys.sort();
    keys.into_iter().map(|(_, index)| tasks[index].clone()).collect()
}
