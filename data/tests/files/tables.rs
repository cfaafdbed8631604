//! Every way of saving a table gives the clean file's rows.

use crate::*;
use gradless_data::read_matrix;

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn saved_forms_give_the_clean_result() {
    let clean = clean();
    let (header, body) = clean.split_once('\n').unwrap();
    let european = clean.replace(',', ";").replace('.', ",");
    let quoted = each_line(&clean, |line| format!("\"{}\"", line.replace(',', "\",\"")));
    let texts = [
        ("semicolons", clean.replace(',', ";")),
        ("tabs", clean.replace(',', "\t")),
        ("bars", clean.replace(',', "|")),
        ("blanks", quoted.replace(',', "   ")),
        ("decimal commas", european.clone()),
        ("quoted decimal commas", quoted.replace('.', ",")),
        ("Excel's sep line", format!("sep=;\n{european}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("byte-order mark", format!("\u{feff}{quoted}")),
        ("padding", clean.replace(',', " ,\t ")),
        ("padded quotes", quoted.replace(',', " , ")),
        ("blank lines", format!("\n\n{}  \n", clean.replace('\n', "\n\n"))),
        ("empty rows", clean.replace("dog\n", "dog\n,,,\n")),
        ("no last line end", clean.trim_end().into()),
        ("trailing delimiters", format!("{header}\n{}", body.replace('\n', ",\n"))),
        ("title", format!("Pets, measured in 2024\n\n{clean}")),
        ("padded titles", format!("Pets,,,\nExported by,Ann,,\n,,,\n{clean}")),
        ("comments", format!("# made by a script\n{}# done\n", clean)),
        ("NumPy's header", format!("# {clean}")),
        ("units", format!("{header}\ncm,cm,,\n{body}")),
        ("totals", format!("{clean}Total,12.5,,\n")),
        ("repeated header", clean.replacen("dog\n", &format!("dog\n{header}\n"), 3)),
        ("minus signs", clean.replace('-', "−")),
        (
            "one rare spelling",
            clean.replacen("sky blue", "Sky\u{a0}Blue.", 1).replacen("grün", "gru\u{308}n", 1),
        ),
    ];
    let marked = format!("\u{feff}{clean}");
    let latin: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    let binary = [
        ("gzip", gzip(&clean), ""),
        ("joined gzip members", [gzip(format!("{header}\n")), gzip(body)].concat(), ""),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes), ""),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes), ""),
        ("UTF-16 with no mark", utf16(&clean, u16::to_le_bytes), "--encoding utf-16le"),
        ("Windows-1252", latin, "--encoding windows-1252"),
        ("skipped lines", format!("1,2,3,4\n\"\n{clean}").into(), "--skip-lines 2"),
    ];
    let expected = learn(&clean, "");
    assert_eq!((expected.dataset.rows(), expected.dataset.width), (30, 5));
    for (name, bytes, arguments) in
        texts.map(|(name, text)| (name, text.into_bytes(), "")).into_iter().chain(binary)
    {
        let found = try_learn(bytes, arguments).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(
            (&found.preprocessing, &found.dataset),
            (&expected.preprocessing, &expected.dataset),
            "{name}"
        );
    }
}

#[test]
fn headers_are_told_from_rows() {
    let expected = learn(clean(), "").dataset;
    let body = clean().split_once('\n').unwrap().1.to_owned();
    assert_eq!(learn(&body, "").dataset, expected);
    assert_eq!(learn(format!("Pets\n{body}"), "").dataset, expected);
    assert_eq!(learn(format!("2019,2020,colour,label\n{body}"), "").dataset, expected);
    assert_eq!(learn(format!("7,8,9,10\n{body}"), "--header").dataset, expected);
    assert_eq!(learn(body.replace('\n', ",\n"), "").dataset, expected);

    let numbers = |row: usize| format!("{}.5,{}.25,{}.5,{}", row % 7, row % 5, row % 11, row % 2);
    assert_eq!(learn(table("0,1,2,3", 30, numbers), "").dataset.rows(), 30);
    assert_eq!(learn(table("0.5,1.25,2.5,1", 30, numbers), "").dataset.rows(), 31);
    assert_fails(try_learn(table("400,410,420,430", 30, numbers), ""), "pass --header or --no-header");

    let words = |row: usize| format!("{},{}", ["x", "s", "f"][row % 3], ["n", "y"][row % 2]);
    assert_eq!(learn(table("shape,edible", 30, words), "").dataset.rows(), 30);
    assert_eq!(learn(table("f,y", 30, words), "").dataset.rows(), 31);
}

#[test]
fn row_names_and_repeated_names_get_pandas_names() {
    let text = table("a,a,y", 30, |row| format!("{},{},{},{}", row + 1, row % 7, row % 5, row % 2));
    let names: Vec<_> = learn(text, "").preprocessing.columns.into_iter().map(|column| column.name).collect();
    assert_eq!(names, ["Unnamed: 0", "a", "a.1", "y"]);
}

#[test]
fn numbers_are_read_as_spreadsheets_show_them() {
    let read = |text: &str| {
        read_matrix(file(text).path(), &ReadOptions::default()).map(|m| m.values.into_raw_vec_and_offset().0)
    };
    assert_eq!(
        read("a\tb\n1,234.5\t$12\n(3)\t50%\n-$1,000\t1e-3\n").unwrap(),
        [1234.5, 12.0, -3.0, 0.5, -1000.0, 0.001]
    );
    assert_eq!(read("a;b\n1.234,5;1 000 €\n-0,5;2.000\n").unwrap(), [1234.5, 1000.0, -0.5, 2000.0]);
    assert_eq!(
        read("0.1,1e-300\n123456789.123456789,3\n").unwrap(),
        [0.1, 1e-300, 123_456_789.123_456_79, 3.0]
    );
    assert_fails(
        read("a;b\n1,234;1\n2,500;2\n"),
        "line 2, column 1: \"1,234\" could have a decimal mark or a thousands mark",
    );
    assert_fails(read("a;b\n1,5;1\n2.5;2\n"), "pass --decimal");
    assert_fails(read("a,b\n1,2\n3,\n"), "line 3, column \"b\": a missing value is not a finite number");
}

#[test]
fn libsvm_equals_its_dense_table_and_a_colon_does_not_make_it() {
    let dense =
        table("label,1,2,3", 30, |row| format!("{},{},{},{}", [-1, 1][row % 2], row % 3, row % 4, row % 5));
    let sparse = table("# a comment", 30, |row| {
        let pairs = (1..=3).map(|index| (index, row % (index + 2))).filter(|&(_, value)| value != 0);
        pairs.fold(format!("{} qid:7", ["-1", "+1"][row % 2]), |line, (index, value)| {
            format!("{line} {index}:{value}")
        })
    });
    let learnt = learn(&sparse, "");
    assert_eq!(learnt.dataset, learn(&dense, "").dataset);
    // Indices that a file lacks are zero, and those that the model lacks are dropped.
    let expected = learnt.inputs("label,1,2,3\n1,2,0,0\n").unwrap();
    for row in ["1 1:2\n", "1:2\n", "1 9:5 1:2\n"] {
        assert_eq!(learnt.inputs(row).unwrap(), expected, "{row}");
    }

    for delimiter in [",", "\t"] {
        let times = table("size,time,y", 30, |row| format!("{},1{}:30,{}", row % 7, row % 3, row % 2))
            .replace(',', delimiter);
        assert_eq!(learn(&times, "").dataset.width, 4);
        assert_eq!(learn(times.split_once('\n').unwrap().1, "").dataset.width, 4);
    }
}

#[test]
fn quoted_line_ends_survive_being_cut_into_chunks() {
    let note =
        |row: usize| format!("{},\"one\r\n\"\"{}\"\", {}\",{}", row % 97, row % 3, "x".repeat(300), row % 2);
    let text = table("a,note,y", 6_000, note);
    let learnt = learn(&text, "");
    assert_eq!((learnt.dataset.rows(), learnt.dataset.width), (6_000, 4));
    assert_fails(try_learn(text + "1,2\n", ""), "line 12002 has 2 cells");
}

#[test]
fn numbers_between_blanks_in_one_column_do_not_make_blanks_the_delimiter() {
    let line = |row| format!("+1 555 {} {},{}.5,{}", 100 + row, 2_000 + row, row % 7, ["no", "yes"][row % 2]);
    let text = table("phone,x,y", 40, line);
    for text in [text.replace(',', ";"), text.replace(',', ", "), text] {
        let learnt = learn(&text, "");
        assert!(learnt.classes() == ["no", "yes"] && learnt.dataset.width == 1, "{text}");
    }
}
