//! The Matrix Market reader.

use gradless_solver::market;
use ndarray::{Array2, array};

fn read(rest: &str) -> Result<Array2<f64>, String> {
    let text = format!("%%MatrixMarket matrix {rest}");
    market::read(text.as_bytes()).and_then(|matrix| matrix.into_dense()).map_err(|error| error.to_string())
}

#[test]
fn reads_every_layout_and_symmetry() {
    let cases = [
        (
            "coordinate real general\n% note\n\n2 2 3\n1 2 1.5D1\r\n 2\t1 -2\n1 2 +1.\n\n",
            array![[0., 16.], [-2., 0.]],
        ),
        ("COORDINATE Pattern Symmetric\n2 2 2\n1 1\n2 1", array![[1., 1.], [1., 0.]]),
        ("coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", array![[0., -3.], [3., 0.]]),
        ("coordinate real general\n1 2 0\n", array![[0., 0.]]),
        ("array real general\n2 2\n1\n2\n3\n4\n", array![[1., 3.], [2., 4.]]),
        ("array real symmetric\n2 2\n1\n2\n3\n", array![[1., 2.], [2., 3.]]),
        ("array real skew-symmetric\n2 2\n5\n", array![[0., -5.], [5., 0.]]),
    ];
    for (text, matrix) in cases {
        assert_eq!(read(text), Ok(matrix), "{text}");
    }
}

#[test]
fn names_the_line_and_the_cause_of_a_fault() {
    let cases = [
        ("coordinate complex general\n1 1 1\n1 1 1 0", "line 1: \"complex\""),
        ("coordinate real general\n2 2 2\n1 1 1\n", "ends after 1 of its 2"),
        ("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "line 3: (0, 1) is outside"),
        ("coordinate real general\n2 2 1\n1 1 nan\n", "not a finite number"),
        ("coordinate real general\n2 2 1\n1 1 1,5\n", "decimal point"),
        ("coordinate real general\n2 2 1\n1 1\n", "a row, a column and a value"),
        ("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "holds both"),
        ("coordinate real symmetric\n2 3 0\n", "cannot be 2 x 3"),
        ("coordinate real general\n99999999999 2 0\n", "a side is from 1"),
        ("array real general\n1000000 1000000\n", "the limit"),
        ("array real general\n2 2\n1 2\n3 4\n", "one value a line"),
    ];
    for (text, cause) in cases {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn what_is_written_reads_back_exactly() {
    let (matrix, mut text) = (crate::support::random(3, 2, 0) * 1e-200, Vec::new());
    market::write(matrix.view(), &mut text).unwrap();
    assert_eq!(market::read(&text[..]).unwrap().into_dense().unwrap(), matrix);
}
