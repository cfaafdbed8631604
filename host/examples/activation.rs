//! Trains with an activation that the crate does not have, by ADMM and by Adam:
//! `cargo run --example activation -- tests/data/digits.csv`

use gradless::core::network::Activation;
use gradless::method::MethodName;
use gradless::{Error, Model, Result, TrainOptions};

fn main() -> Result<()> {
    let data = std::env::args().nth(1).ok_or_else(|| Error::msg("usage: activation DATA"))?;
    // Softplus, log(1 + e^z), in four straight pieces: the kinks, the slopes around them, and h(0).
    // Every method derives its updates from these, on every back end.
    let softplus = Activation::new("softplus", &[-2.5, 0.0, 2.5], &[0.0, 0.25, 0.75, 1.0], 0.625)?;

    for method in [MethodName::Admm, MethodName::AdmmFull, MethodName::Adam] {
        let mut options = TrainOptions { activation: Some(softplus.clone()), ..TrainOptions::new(&data) };
        options.method.name = method;
        let outcome = gradless::train(&options)?;
        let score = outcome.evaluation.ok_or_else(|| Error::msg("no rows were held out"))?.score();
        // The model file holds the pieces, so `gradless predict` and `export` need no code for them.
        let loaded = Model::from_bytes(&outcome.model.to_bytes()?)?;
        println!("{method} with {}: {score:.3}", loaded.network().activation.name());
    }
    Ok(())
}
