//! Times the product kernel at the sizes that training uses, beside the machine's peak.

use std::time::Instant;

use gradless_core::Result;
use gradless_core::backend::{Backend, Cpu, InstructionSet};
use gradless_core::program::{Builder, Lifetime};
use ndarray::Array2;

/// Products in a run. They share their operands, whose bounds are measured once.
const PRODUCTS: usize = 16;
/// What each is for, and its rows, depth and columns.
const SHAPES: [(&str, [usize; 3]); 8] = [
    ("forward, backward", [256, 32, 32]),
    ("A'R", [32, 256, 32]),
    ("LSMR iteration", [32, 32, 32]),
    ("forward, backward", [256, 128, 128]),
    ("A'R", [128, 256, 128]),
    ("LSMR iteration", [128, 128, 128]),
    ("forward", [256, 784, 128]),
    ("forward, two outputs, transposed", [2, 32, 256]),
];

/// Billions a second, at the best of many tries. `work` returns its count of multiply-adds.
fn rate(mut work: impl FnMut() -> Result<u64>) -> Result<f64> {
    let (began, mut best) = (Instant::now(), 0f64);
    while began.elapsed().as_millis() < 100 {
        let start = Instant::now();
        best = best.max(work()? as f64 / start.elapsed().as_secs_f64() / 1e9);
    }
    Ok(best)
}

fn product_rate(cpu: Cpu, [rows, depth, cols]: [usize; 3]) -> Result<f64> {
    let builder = Builder::new(cpu.precision());
    let (a, b) = (builder.variable(depth, rows), builder.variable(depth, cols));
    let product = a.t().times(b, 0.5f64.powi(12));
    builder.variable(rows, cols).assign(product);
    let (routine, mut program) = (builder.end_routine(), builder.program());
    // The product alone, without the copy that keeps it from being dropped.
    program.matrices[product.id().0].lifetime = Lifetime::Variable;
    program.routines[routine.0] = vec![program.routines[routine.0][0]; PRODUCTS];
    let mut machine = cpu.load(&program)?;
    for matrix in [a, b] {
        let word = |(row, col)| ((row * 131 + col * 71) % 1024) as f64 - 512.0;
        machine.write(matrix.id(), Array2::from_shape_fn((depth, matrix.cols()), word).view())?;
    }
    rate(|| machine.run(routine).map(|()| (PRODUCTS * rows * depth * cols) as u64))
}

fn main() -> Result<()> {
    for set in [InstructionSet::Avx512, InstructionSet::Avx2].into_iter().filter(|set| set.is_available()) {
        let (cpu, peak) = (Cpu::new(1).with_instructions(set)?, rate(|| Ok(set.multiply_add(100_000)))?);
        println!("\n{set}: one core peaks at {peak:.0} billion multiply-adds a second\n");
        println!("| Product | Rows x depth x columns | Billions a second | Of peak |\n|---|---|---|---|");
        for (name, shape @ [rows, depth, cols]) in SHAPES {
            let rate = product_rate(cpu, shape)?;
            println!("| {name} | {rows} x {depth} x {cols} | {rate:.0} | {:.0}% |", 100.0 * rate / peak);
        }
    }
    Ok(())
}
