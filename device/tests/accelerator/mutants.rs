//! Breaks the Verilog on purpose, to see that the other tests would notice.

use crate::arithmetic::scalar_round;
use crate::rig::{Rig, SMALL, SMALL_DESIGN, Verdict};
use gradless_hdl::isa::ScalarCode;
use gradless_hdl::verilog::Design;

/// What goes wrong, an expression in the design, and what replaces it.
const FAULTS: [(&str, &str, &str); 10] = [
    ("words are cut, not rounded", "by_ones[0] && !unrounded[2]", "1'b0"),
    ("overflow wraps", "fits && !overflow[4]", "1'b1"),
    ("a gain's sign is lost", "negative ? -magnitude : magnitude", "magnitude"),
    ("ties round away from even", "(fine[26] || fine[24:0] != 0)", "1'b1"),
    ("a small addend is dropped", "ahead > 25", "ahead > 24"),
    ("scalars leave their range", "biased >= 227", "biased > 227"),
    ("the last tile is always whole", "tile_rows >> 32'h1", "all_rows >> 32'h1"),
    ("a column takes the wrong bias", "emits$q[32'h0]", "emits$q[32'h1]"),
    ("the lower rail is not counted", "words$1 == 32'h8000", "1'b0"),
    ("zero passes a test", "~|b", "1'b0"),
];

/// One design with every fault, and a port that chooses among them by number from 1.
fn mutant() -> Design {
    let Design { top, mut source } = SMALL_DESIGN.clone();
    for (number, (_, right, wrong)) in (1..).zip(FAULTS) {
        assert!(source.contains(right), "`{right}` is not in the design");
        source = source.replace(right, &format!("({top}.fault == {number} ? {wrong} : {right})"));
    }
    let (modules, last) = source.rsplit_once(&format!("module {top}(")).unwrap();
    let source =
        format!("{modules}module {top}(fault,{}", last.replacen(");", "); input wire [7:0] fault;", 1));
    Design { top, source }
}

#[test]
fn every_planted_fault_is_noticed() {
    let mutant = mutant();
    let verdict = |number: u8| -> Verdict {
        let mut rig = Rig::new(SMALL, &mutant, 1);
        let fault = rig.core.model.port("fault").unwrap();
        rig.core.model.set(fault, number);
        (0..60).try_for_each(|_| {
            rig.random_round(20)?;
            [ScalarCode::Add, ScalarCode::Mul].into_iter().try_for_each(|code| scalar_round(&mut rig, code))
        })
    };
    verdict(0).unwrap();
    for (number, (fault, ..)) in (1..).zip(FAULTS) {
        assert!(verdict(number).is_err(), "no test notices that {fault}");
    }
}
