//! The solver against outside answers, and against optimality conditions that the tests recompute.

mod degenerate;
mod market;
mod penalties;
mod products;
mod refinement;
mod scipy;
mod support;
