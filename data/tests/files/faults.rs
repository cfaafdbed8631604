//! Bad input gets one line that says where and what.

use crate::*;
use gradless_data::limits::{MAX_CLASSES, MAX_COLUMNS, MAX_LINE};

#[test]
fn faulty_cells_and_rows_are_placed_and_quoted() {
    let with_line = |line: &str| format!("Title\r\n\r\n{}{line}\n1,2,red,cat\n", clean());
    let cases = [
        ("1,2x,red,cat", "line 34, column \"width\": \"2x\" is not a number"),
        ("inf,2,red,cat", "line 34, column \"length\": \"inf\" is not a number"),
        ("1e999,2,red,cat", "\"1e999\" is not a number"),
        ("1,2,red", "line 34 has 3 cells where the table has 4 columns"),
        ("1,2,red,cat,5", "line 34 has 5 cells"),
        ("1,2,\"red,cat", "line 34: a quote opens here and is never closed"),
        ("1,2,\"red,cat\n1,2,\"red\",cat", "line 34: a quote opens here"),
    ];
    for (line, expected) in cases {
        assert_fails(try_learn(with_line(line), ""), expected);
    }
    let latin: Vec<u8> = clean().chars().map(|c| c as u8).collect();
    assert_fails(
        try_learn(latin, ""),
        "line 3, column \"colour\": \"gr\u{fffd}n\" is not UTF-8; name the file's encoding",
    );
    assert_fails(
        try_learn(table("x,y", 40, |row| format!("{row}.5 cm,{}", row % 2)), ""),
        "\"0.5 cm\" is a number with a unit",
    );
    assert_fails(try_learn("1 1:2\n0 1:3\n1 2:x\n", ""), "line 3, pair 1: \"2:x\" is not index:value");
    assert_fails(try_learn("1 1:2 1:3\n", ""), "line 1: index 1 is given twice");
}

#[test]
fn files_with_nothing_to_learn_are_refused() {
    let cases = [
        ("", "", "no rows"),
        ("a,b\n", "", "no rows"),
        ("PK\x03\x04rest", "", "a ZIP archive"),
        ("a\n1\n2\n", "", "no column besides the target"),
        ("a,y\n1,x\n2,x\n", "", "has only one class, \"x\""),
        ("a,y\n1,\n2,\n", "", "has a value in 0 rows"),
        ("a,y\n1,0\n1,1\n", "", "no column is left to learn from"),
        ("a,y\n1,0\n2,1\n", "--target b", "no column \"b\" for --target; the columns are \"a\", \"y\""),
        ("a,y\n1,u\n2,v\n", "--task regress", "line 2, column \"y\": \"u\" is not a number"),
    ];
    for (text, arguments, expected) in cases {
        assert_fails(try_learn(text, arguments), expected);
    }
}

#[test]
fn a_cut_or_altered_gzip_is_refused() {
    let mut packed = gzip(clean());
    assert_fails(try_learn(&packed[..packed.len() - 9], ""), "cut short");
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert_fails(try_learn(packed, ""), "checksum");
}

#[test]
fn limits_hold_on_both_sides() {
    let wide = |columns: usize| table("", 2, |row| format!("{row},").repeat(columns - 1) + ["a", "b"][row]);
    assert_eq!(learn(wide(MAX_COLUMNS), "--no-header").dataset.width, MAX_COLUMNS - 1);
    assert_fails(try_learn(wide(MAX_COLUMNS + 1), ""), "limit of 65536 columns");
    let classes = |count| table("x,y", 2 * count, |row| format!("{},c{}", row % 7, row % count));
    assert_eq!(learn(classes(MAX_CLASSES), "").classes().len(), MAX_CLASSES);
    assert_fails(try_learn(classes(MAX_CLASSES + 1), ""), "limit of 4096 classes");
    assert_fails(try_learn("x".repeat(MAX_LINE + (1 << 20)), ""), "line 1 is longer than the limit");
    assert_fails(
        try_learn(clean() + &"x".repeat(MAX_LINE + (1 << 20)), ""),
        "line 32 is longer than the limit",
    );
    assert_fails(try_learn("1 1:1 4000000000:1\n", ""), "past the limit of 65536 columns");
    assert_fails(try_learn("1 65000:1\n".repeat(5_000), ""), "too sparse");
}
