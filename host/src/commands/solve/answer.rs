//! What `solve` says of an answer.

use gradless_core::backend::Counters;
use gradless_solver::{Fit, Outcome, Solution, Stop};
use ndarray::Array2;
use serde_json::{Map, Value, json};

pub struct Answer {
    pub x: Array2<f64>,
    pub stop: Stop,
    /// The keys of `--json`.
    pub facts: Map<String, Value>,
}

fn object(value: Value) -> Map<String, Value> {
    let Value::Object(map) = value else { unreachable!("written as an object") };
    map
}

fn outcome_facts(outcome: &Outcome) -> Map<String, Value> {
    object(json!({
        "stop": outcome.stop as u8,
        "stop_reason": outcome.stop.reason(),
        "converged": outcome.stop.converged(),
        "iterations": outcome.iterations,
        "residual_norm": outcome.residual_norm,
        "solution_norm": outcome.solution_norm,
        "damped_residual_norm": outcome.damped_residual_norm,
        "normal_residual_norm": outcome.normal_residual_norm,
        "matrix_norm": outcome.matrix_norm,
        "condition": outcome.condition,
    }))
}

fn counter_facts(counters: Counters) -> Map<String, Value> {
    let mut facts = object(json!({ "saturations": counters.saturations }));
    facts.extend(counters.device.map(|device| ("cycles".into(), device.cycles.into())));
    facts
}

impl From<Solution> for Answer {
    fn from(solution: Solution) -> Self {
        let (stop, mut facts) = (solution.stop(), outcome_facts(&solution.overall()));
        facts.insert("columns_scaled".into(), solution.columns_scaled.into());
        if let Some(refinement) = solution.refinement {
            facts.insert("passes".into(), refinement.passes.into());
            facts.insert("unrefined_error".into(), refinement.unrefined_error.into());
            facts.extend(counter_facts(refinement.counters));
        }
        facts.insert("right_hand_sides".into(), solution.outcomes.iter().map(outcome_facts).collect());
        Self { x: solution.x, stop, facts }
    }
}

impl From<Fit> for Answer {
    fn from(fit: Fit) -> Self {
        let reason = match fit.stop.converged() {
            true => "the primal and dual residuals are within atol",
            false => fit.stop.reason(),
        };
        let mut facts = object(json!({
            "stop": fit.stop as u8,
            "stop_reason": reason,
            "converged": fit.stop.converged(),
            "iterations": fit.progress.iterations,
            "lsmr_iterations": fit.progress.lsmr_iterations,
            "objective": fit.objective,
            "residual_norm": fit.residual_norm,
            "solution_norm": fit.solution_norm,
            "nonzeros": fit.x.iter().filter(|value| **value != 0.0).count(),
            "primal_residual": fit.progress.primal_residual,
            "dual_residual": fit.progress.dual_residual,
        }));
        facts.extend(fit.constraint_norm.map(|norm| ("constraint_norm".into(), norm.into())));
        facts.extend(fit.counters.into_iter().flat_map(counter_facts));
        Self { x: fit.x, stop: fit.stop, facts }
    }
}

impl Answer {
    /// The single facts, one a line.
    pub fn summary(&self) -> Vec<String> {
        let line = |(key, value): (&String, &Value)| {
            let shown = match value {
                Value::String(text) => text.clone(),
                Value::Array(_) => return None,
                other => other.to_string(),
            };
            Some(format!("{:21} {shown}", key.replace('_', " ")))
        };
        self.facts.iter().filter_map(line).collect()
    }
}
