//! Trains a network, saves it, loads it again and predicts:
//! cargo run --example iris -- tests/data/iris.csv iris.safetensors

use gradless::backend::BackendOptions;
use gradless::data::{ReadOptions, Table};
use gradless::{Hidden, Model, Result, TrainOptions};

fn main() -> Result<()> {
    let [_, data, file] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(gradless::Error::msg("usage: iris DATA MODEL"));
    };
    let outcome =
        gradless::train(&TrainOptions { hidden: Some(Hidden(vec![8, 8])), ..TrainOptions::new(data) })?;
    if let Some(evaluation) = &outcome.evaluation {
        println!("score {:.3} on {} held-out rows", evaluation.score(), evaluation.rows());
    }
    outcome.model.save(file)?;

    let model = Model::load(file)?;
    let table = Table::read_for(data.as_ref(), &ReadOptions::default(), model.preprocessing())?;
    let predictions = model.predict(&table, &*BackendOptions::default().open()?)?;
    println!("first row: {:?}, probabilities {:.3?}", predictions.label(0), predictions.probabilities(0)?);
    Ok(())
}
