//! Trains with an activation that the crate does not have, by ADMM and by Adam:
//! `cargo run --example activation -- tests/data/iris.csv`

use gradless::core::network::Activation;
use gradless::method::MethodName;
use gradless::{Error, Model, Result, TrainOptions};

fn main() -> Result<()> {
    let data = std::env::args().nth(1).ok_or_else(|| Error::msg("usage: activation DATA"))?;
    // tanh in five straight pieces: the kinks, the slopes around them, and h(0).
    // Every method derives its updates from these, on every back end.
    let tanh = Activation::new("tanh-5", &[-2.0, -0.75, 0.75, 2.0], &[0.0, 0.26, 0.9, 0.26, 0.0], 0.0)?;

    for method in [MethodName::Admm, MethodName::AdmmFull, MethodName::Adam] {
        let mut options = TrainOptions { activation: Some(tanh.clone()), ..TrainOptions::new(&data) };
        options.method.name = method;
        let outcome = gradless::train(&options)?;
        let score = outcome.evaluation.ok_or_else(|| Error::msg("no rows were held out"))?.score();
        // The model file holds the pieces, so `gradless predict` and `export` need no code for them.
        let loaded = Model::from_bytes(&outcome.model.to_bytes()?)?;
        println!("{method} with {}: {score:.3}", loaded.network().activation.name());
    }
    Ok(())
}
