//! Joins the other ranks when `mpirun` started this process.

use anyhow::Result;

use crate::TrainOptions;

/// Where Open MPI, and then MPICH and Slurm, say how many processes they started.
const WORLD_SIZES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// Runs `work` with `options` adapted to the ranks, if there are several.
pub fn launch(options: TrainOptions, work: impl FnOnce(&TrainOptions) -> Result<()>) -> Result<()> {
    let has_company = |name: &&str| std::env::var_os(name).is_some_and(|size| size != "1");
    if WORLD_SIZES.iter().any(has_company) { among_ranks(options, work) } else { work(&options) }
}

#[cfg(not(feature = "mpi"))]
fn among_ranks(_: TrainOptions, _: impl FnOnce(&TrainOptions) -> Result<()>) -> Result<()> {
    anyhow::bail!("this gradless was built without MPI; install it with `--features mpi`")
}

#[cfg(feature = "mpi")]
fn among_ranks(mut options: TrainOptions, work: impl FnOnce(&TrainOptions) -> Result<()>) -> Result<()> {
    use std::sync::Arc;
    use std::time::Duration;

    use anyhow::ensure;
    use gradless_cluster::{Mpi, Ranks};

    /// The memory for the cells of all rows, which a rank needs only until it has encoded its own.
    const CELL_MEMORY: u64 = 32_000_000;
    /// Most errors are rank 0's too. Within this time it reports them, and `mpirun` ends the rest.
    const DEFERENCE: Duration = Duration::from_secs(5);

    Mpi::run(|world| {
        // Ranks that are bound to cores of their own are left with one thread too.
        let threads = (options.backend.threads() / world.neighbours()).clamp(1, 1024);
        options.backend.threads.get_or_insert(threads as u16);
        options.columns.read.cell_memory = Some(CELL_MEMORY);
        options.job.ranks = Arc::new(world);
        let checked = || {
            let is_piped = options.files().any(|path| path.as_os_str() == "-");
            ensure!(!is_piped, "every rank reads the data, so it cannot come from standard input");
            work(&options)
        };
        checked().map_err(|error| match world.share().rank {
            0 => error,
            rank => {
                std::thread::sleep(DEFERENCE);
                error.context(format!("rank {rank}"))
            }
        })
    })?
}
