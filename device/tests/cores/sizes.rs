//! Cores of many sizes, and the table in docs/ip-core.md.

use crate::rig::*;
use gradless_device::ip::{Lsmr, Style, Trainer};
use gradless_device::synth::tools;
use gradless_hdl::verilog::Design;
use rand::SeedableRng;
use rand_pcg::Pcg32;
use std::collections::BTreeMap;
use std::fs;

/// The cells that a Yosys script makes of `design`, by kind.
fn cells(design: &Design, script: &str) -> BTreeMap<String, usize> {
    let work = tempfile::tempdir().unwrap();
    fs::write(work.path().join("design.v"), &design.source).unwrap();
    let script = format!(
        "read_verilog design.v; {script} -top {} -run :check; check -assert; tee -o cells.json stat -json",
        design.top
    );
    tools::run("yosys", work.path(), &["-p", &script]).unwrap();
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(work.path().join("cells.json")).unwrap()).unwrap();
    serde_json::from_value(report["design"]["num_cells_by_type"].clone()).unwrap()
}

fn xilinx_area(design: &Design, multipliers: usize) -> String {
    let cells = cells(design, "synth_xilinx -flatten -noiopad");
    let count =
        |prefix| cells.iter().filter(|(kind, _)| kind.starts_with(prefix)).map(|(_, n)| n).sum::<usize>();
    assert!((1..=multipliers).contains(&count("DSP48")) && count("RAMB") > 0, "{cells:?}");
    let (luts, blocks) = (
        count("LUT") + count("INV") + count("SRL") + 4 * (count("RAM32M") + count("RAM64M")),
        count("RAMB18") + 2 * count("RAMB36"),
    );
    format!("{luts} LUTs, {} flip-flops, {} DSP48, {blocks} RAMB18", count("FD"), count("DSP48"))
}

#[test]
fn there_is_a_core_for_any_number_of_panels() {
    for (lanes, width) in [(4, 2), (16, 4), (128, 16)] {
        for (rows, cols) in [(1, 1), (9, width + 1), (3, 2 * width + 1)] {
            assert!(Lsmr::new(lanes, rows, cols).is_ok(), "{lanes} lanes, {rows} x {cols}");
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn area_and_latency() {
    for (lanes, rows, cols) in [(4, 32, 8), (16, 128, 32), (64, 256, 64)] {
        let core = Lsmr::new(lanes, rows, cols).unwrap();
        let files = core.files(Style::new("solver", false).unwrap()).unwrap();
        let (mut user, shape) = (User::new(&files), [rows, cols, core.config().width()]);
        user.stalls = 0.0;
        let mut problem = random_problem(&mut Pcg32::seed_from_u64(1), shape, 6);
        let [first, whole, kept, longer] =
            [(6, false), (6, false), (6, true), (16, true)].map(|(iterations, keep)| {
                problem.iterations = iterations;
                let (start, response) = (user.cycles, user.ask(&problem.request(keep)));
                assert_eq!(response, core.response(&problem).unwrap());
                println!(
                    "{iterations} iterations: optimality {:.1e}",
                    optimality(&problem, &solution(&problem, &response))
                );
                user.cycles - start
            });
        println!(
            "{lanes} lanes, {shape:?}, {:?}: start-up {}, six iterations {whole}, with the matrix kept {kept}, \
             each further one {}",
            core.config(),
            first - whole,
            (longer - kept) / 10
        );
        println!("{}", xilinx_area(&files.design, core.config().multipliers()));
    }
    let trainer = Trainer::new(4, 256, 8).unwrap();
    let files = trainer.files(Style::new("trainer", false).unwrap()).unwrap();
    println!("trainer: {}", xilinx_area(&files.design, trainer.config().multipliers()));
}
