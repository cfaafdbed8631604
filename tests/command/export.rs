//! `export`, checked in ONNX Runtime and with a C compiler.

use gradless::Model;
use gradless::core::backend::Cpu;
use gradless::data::{ReadOptions, Table};

use crate::support::{Sandbox, repository, shop, succeed};

/// Models with every kind of column, target, loss and activation, and rows that they have not seen.
const MODELS: [&str; 7] = [
    "--target kind --ignore price",
    "--target kind --loss hinge --activation leaky-relu --hidden 9,30,5",
    "--target kind --loss squared --activation hard-sigmoid --ignore colour",
    "--target price,weight --activation hard-tanh",
    "--target price --ignore size,age,weight --hidden none",
    "--target price --backend float --hidden 16",
    "--target price --numeric id",
];

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    // Identifiers this large need double precision.
    let with_times =
        |table: String| table.replace('\n', "\n179000000").trim_end_matches("179000000").to_owned();
    sandbox.write("train.csv", with_times(shop(600, 1)).replace("blue", "bl??/ue\\"));
    let odd = "1790000005,1e9,violet,-1e9,a,small,1,1\n1790000006,NA,red,NA,a,small,1,1\n";
    sandbox.write("new.csv", with_times(shop(300, 2)).replace("blue", "bl??/ue\\") + odd);
    for (index, options) in MODELS.iter().enumerate() {
        sandbox.run(&format!("train train.csv --epochs 10 -o model{index} {options}"));
    }
    sandbox
}

#[test]
fn onnx_runtime_gives_the_same_predictions_from_raw_cells() {
    let (sandbox, mut names) = (trained(), String::new());
    for (index, options) in MODELS.iter().enumerate() {
        let flag =
            if options.contains("kind") && !options.contains("hinge") { "--probabilities" } else { "" };
        sandbox.run(&format!("export model{index} -o model{index}.onnx"));
        sandbox.run(&format!("predict model{index} new.csv -o model{index}.csv {flag}"));
        names += &format!(" model{index}");
    }
    let checked = sandbox.check("run_onnx.py", &format!("new.csv {names}"));
    assert_eq!(checked.lines().count(), MODELS.len());
}

#[test]
fn the_c_header_gives_the_words_of_cpu() {
    let sandbox = trained();
    for (index, options) in MODELS.iter().enumerate() {
        sandbox.run(&format!("export model{index} -o Net-1.h"));
        let strict = "-std=c99 -Wall -Wextra -Wconversion -pedantic -Werror -I. -o run";
        succeed(sandbox.program("cc", strict).arg(repository("tests/checks/run_header.c")).arg("-lm"));
        let printed = succeed(&mut sandbox.program(sandbox.path("run"), "new.csv"));

        let model = Model::load(sandbox.path(&format!("model{index}"))).unwrap();
        let table = Table::read_for(&sandbox.path("new.csv"), &ReadOptions::default(), model.preprocessing())
            .unwrap();
        let predictions = model.predict(&table, &Cpu::new(1)).unwrap();
        let words =
            (0..table.rows()).flat_map(|row| predictions.outputs(row)).map(|output| (output * 512.0) as i16);
        let printed: Vec<i16> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!(printed, words.collect::<Vec<_>>(), "{options}");
    }
}

#[test]
fn two_headers_classify_in_one_program_with_no_floating_point() {
    let sandbox = Sandbox::new();
    sandbox.run("train iris.csv --hidden 8 -o model");
    sandbox.run("export model -o a.h");
    sandbox.run("export model -o 2.h");
    sandbox.write(
        "main.c",
        r#"#include <stdio.h>
        #include <stdint.h>
        #pragma GCC poison float double
        #include "a.h"
        #include "2.h"
        int main(void) {
            int16_t small[A_INPUTS] = {-512, 512, -680, -680}, large[MODEL_2_INPUTS] = {700, 0, 680, 780};
            return !printf("%s %s", a_labels[a_classify(small)], model_2_labels[model_2_classify(large)]);
        }"#,
    );
    succeed(&mut sandbox.program("cc", "main.c -o run"));
    assert_eq!(succeed(&mut sandbox.program(sandbox.path("run"), "")), "0 2");
    sandbox.refuses("export model -o model.txt", ".onnx or .h");
}
