//! Translates the recorded forward pass into C, a statement for each kernel call.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Result, bail};
use gradless_core::arith::scalar::from_real;
use gradless_core::arith::word::{Gain, from_scalar, product_shift};
use gradless_core::backend::{Backend, Interpreter, Precision};
use gradless_core::network::{Inference, Network};
use gradless_core::program::{Factor, MatrixId, Merge, Op, Scalar, Slot, Term};

/// The network's part of a header.
pub struct Forward {
    /// The arrays of weights and biases.
    pub tables: String,
    /// The body of a function of `inputs` and `outputs`.
    pub steps: String,
}

/// What C calls each matrix.
type Names = HashMap<MatrixId, String>;

impl Forward {
    pub fn of(network: &Network, prefix: &str) -> Result<Self> {
        let inference = Inference::record(network, 1, Precision::Fixed);
        let mut names =
            Names::from([(inference.inputs, "inputs".into()), (inference.outputs, "outputs".into())]);
        let tables = tables(&inference, network, prefix, &mut names)?;

        let ops = &inference.program.routines[inference.routine.0];
        let cols = |id| inference.program.matrix(id).cols;
        // Each scratch row's last occupant. Stacks are small where this code runs.
        let (mut scratch, mut widest, mut steps) = (Vec::new(), 0, String::new());
        for (index, op) in ops.iter().enumerate() {
            if let Slot::Matrix(out) = op.output()
                && !names.contains_key(&out)
            {
                let is_done =
                    |&id| !ops[index..].iter().flat_map(Op::inputs).any(|read| read == Slot::Matrix(id));
                let row = scratch.iter().position(is_done).unwrap_or_else(|| {
                    scratch.push(out);
                    scratch.len() - 1
                });
                (scratch[row], widest) = (out, widest.max(cols(out)));
                names.insert(out, format!("scratch[{row}]"));
            }
            writeln!(steps, "    {}", statement(op, &names, cols, prefix)?)?;
        }
        if !scratch.is_empty() {
            steps.insert_str(0, &format!("    int16_t scratch[{}][{widest}];\n", scratch.len()));
        }
        Ok(Self { tables, steps })
    }
}

/// The words that a back end holds for each layer.
fn tables(inference: &Inference, network: &Network, prefix: &str, names: &mut Names) -> Result<String> {
    let (mut machine, mut text) = (Interpreter(Precision::Fixed).load(&inference.program)?, String::new());
    for (index, (ids, layer)) in inference.layers.iter().zip(&network.layers).enumerate() {
        ids.write(&mut *machine, layer)?;
        let (weights, bias) = (machine.read(ids.weights)?.reversed_axes(), machine.read(ids.bias)?);
        for (id, part, words) in [(ids.weights, "weights", weights), (ids.bias, "bias", bias)] {
            let name = format!("{prefix}_{part}_{index}");
            writeln!(text, "static const int16_t {name}[{} * {}] = {{", words.nrows(), words.ncols())?;
            for line in words
                .outer_iter()
                .map(|row| row.to_vec())
                .collect::<Vec<_>>()
                .iter()
                .flat_map(|row| row.chunks(16))
            {
                writeln!(
                    text,
                    "   {}",
                    line.iter().map(|&word| format!(" {},", word as i16)).collect::<String>()
                )?;
            }
            text += "};\n";
            names.insert(id, name);
        }
    }
    Ok(text)
}

fn statement(op: &Op, names: &Names, cols: impl Fn(MatrixId) -> usize, prefix: &str) -> Result<String> {
    Ok(match *op {
        Op::Product { out, a, b, scale: Scalar::Constant(scale), bias: Some(bias) }
            if !a.transposed && !b.transposed =>
        {
            let (neurons, depth, shift) = (cols(out), cols(a.matrix), product_shift(from_real(scale)));
            let [out, a, b, bias] = [out, a.matrix, b.matrix, bias].map(|id| &names[&id]);
            format!("{prefix}_dense({out}, {neurons}, {a}, {depth}, {b}, {shift}, {bias});")
        }
        Op::Map { out, a, factor: Factor::Scalar(Scalar::Constant(factor)), merge, term, .. } => {
            let (Gain { mantissa, shift }, a) = (Gain::of(from_real(factor)), &names[&a]);
            let product = match factor {
                1.0 => format!("{a}[i]"),
                _ => format!("{prefix}_shift((int32_t){a}[i] * {mantissa}, {shift})"),
            };
            let term = match term {
                Term::Matrix(id) => format!("{}[i]", names[&id]),
                Term::Scalar(Scalar::Constant(term)) => from_scalar(from_real(term)).to_string(),
                Term::Scalar(Scalar::Stored(_)) => bail!("C export has no statement for {op:?}"),
            };
            let merge = match merge {
                Merge::Add => "add",
                Merge::Max => "max",
                Merge::Min => "min",
            };
            let value = format!("{prefix}_saturate({prefix}_{merge}({product}, {term}))");
            format!("for (int32_t i = 0; i < {}; i++) {}[i] = {value};", cols(out), names[&out])
        }
        _ => bail!("C export has no statement for {op:?}"),
    })
}
