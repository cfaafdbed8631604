//! Where a run leaves its state, so that a later one can go on from there.

use crate::Result;
use crate::backend::Machine;
use crate::program::Program;

/// Saves and restores a run. Its whole state is [`Program::variables`] and the count of steps made.
pub trait Keeper {
    /// May overwrite the variables of a freshly loaded machine. Returns the steps that they stand for.
    fn restore(&mut self, program: &Program, machine: &mut dyn Machine) -> Result<usize>;

    /// `done` steps are made. This is called very often, and an error from it ends the run.
    fn reached(&mut self, done: usize, program: &Program, machine: &mut dyn Machine) -> Result<()>;
}

/// Keeps nothing.
impl Keeper for () {
    fn restore(&mut self, _: &Program, _: &mut dyn Machine) -> Result<usize> {
        Ok(0)
    }

    fn reached(&mut self, _: usize, _: &Program, _: &mut dyn Machine) -> Result<()> {
        Ok(())
    }
}
