//! NumPy and IDX arrays, and files of labels.

use crate::*;
use gradless_data::read_matrix;

pub fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

pub fn idx(shape: &[u32], data: &[u8]) -> Vec<u8> {
    let axes: Vec<_> = shape.iter().flat_map(|axis| axis.to_be_bytes()).collect();
    [&[0, 0, 8, shape.len() as u8], &axes[..], data].concat()
}

fn matrix(bytes: Vec<u8>) -> Result<Vec<f64>> {
    Ok(read_matrix(file(bytes).path(), &ReadOptions::default())?.values.into_raw_vec_and_offset().0)
}

#[test]
fn every_element_type_and_order_gives_its_numbers() {
    let values = [1i8, -2, 3, -128, 5, 127];
    let cases = [
        ("<f8", values.map(|x| f64::from(x).to_le_bytes()).concat()),
        (">f8", values.map(|x| f64::from(x).to_be_bytes()).concat()),
        ("<f4", values.map(|x| f32::from(x).to_le_bytes()).concat()),
        ("<i8", values.map(|x| i64::from(x).to_le_bytes()).concat()),
        (">i4", values.map(|x| i32::from(x).to_be_bytes()).concat()),
        ("<i2", values.map(|x| i16::from(x).to_le_bytes()).concat()),
        ("|i1", values.map(i8::to_le_bytes).concat()),
    ];
    for (descr, data) in cases {
        assert_eq!(matrix(npy(descr, false, "2, 3", &data)).unwrap(), values.map(f64::from), "{descr}");
        assert_eq!(
            matrix(npy(descr, true, "2, 3", &data)).unwrap(),
            [1.0, 3.0, 5.0, -2.0, -128.0, 127.0],
            "{descr}"
        );
    }
    // np.asfortranarray(np.arange(12).reshape(2, 2, 3))
    let stored = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11];
    assert_eq!(
        matrix(npy("|u1", true, "2, 2, 3", &stored)).unwrap(),
        (0..12).map(f64::from).collect::<Vec<_>>()
    );
}

#[test]
fn bytes_with_labels_apart_equal_the_same_table_as_text() {
    for width in [6, 36] {
        let rows = 9_000;
        let pixel = |row: usize, column: usize| {
            ((row * (2 * column + 1) + row / 256) % 256 / if column == 0 { 100 } else { 1 }) as u8
        };
        let pixels: Vec<_> = (0..rows * width).map(|at| pixel(at / width, at % width)).collect();
        let labels: Vec<_> = (0..rows).map(|row| (row % 3) as u8).collect();
        let text = table("", rows, |row| {
            (0..width).map(|c| format!("{},", pixel(row, c))).collect::<String>() + &labels[row].to_string()
        });
        let expected = learn(text, "").dataset;

        let names: Vec<_> = labels.iter().flat_map(|label| [b'a' + label, 0, 0, 0, 0, 0, 0, 0]).collect();
        let label_files = [
            gzip(idx(&[rows as u32], &labels)),
            npy("<U2", false, &format!("{rows},"), &names),
            table("kind", rows, |row| format!("class {}", ["a", "b", "c"][row % 3])).into(),
            table("", rows, |row| labels[row].to_string()).into(),
        ];
        for labels in label_files.map(file) {
            let images = idx(&[rows as u32, 2, width as u32 / 2], &pixels);
            assert_eq!(learn(images, &format!("--labels {}", labels.path().display())).dataset, expected);
        }
    }
}

#[test]
fn damaged_arrays_are_refused() {
    assert_fails(matrix(npy("<f8", false, "4000000000000, 3", &[0; 24])), "cut short");
    assert_fails(matrix(npy("<f8", true, "4000000000000, 3", &[0; 24])), "cut short");
    assert_fails(matrix(npy("|u1", false, "1, 3", &[0; 4])), "more data after the array");
    assert_fails(matrix(npy("|O", false, "3,", &[])), "type \"|O\"");
    assert_fails(
        matrix(npy("<f4", false, "1,", &f32::INFINITY.to_le_bytes())),
        "row 1, column \"1\": \"inf\"",
    );
    assert_fails(matrix(idx(&[1, u32::MAX, u32::MAX, u32::MAX], &[])), "the limit is 1 to 65536");
    assert_fails(try_learn(idx(&[2, 28, 28], &[0; 1568]), ""), "pass --labels");
    for count in [2, 4] {
        let labels = file(idx(&[count], &vec![1; count as usize]));
        let arguments = format!("--labels {}", labels.path().display());
        assert_fails(try_learn(idx(&[3, 1], &[1, 2, 3]), &arguments), &format!("has {count} labels"));
    }
}

#[test]
fn not_a_number_among_singles_is_a_missing_cell() {
    let row = |row: u8| [if row % 4 == 3 { f32::NAN } else { row.into() }, (row % 2).into()];
    let data: Vec<_> = (0..8).flat_map(row).flat_map(f32::to_le_bytes).collect();
    assert_eq!(learn(npy("<f4", false, "8, 2", &data), "").input(1), [0, 0, 0, 512, 0, 0, 0, 512]);
}
