//! Reads a table of numbers at full precision.

use super::{Request, read_table};
use crate::table::Cell;
use crate::{ReadOptions, Result};
use ndarray::Array2;
use std::path::Path;

/// A file's numbers, unrounded.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    /// One row for each row of the file. A one-dimensional array gives one column.
    pub values: Array2<f64>,
    /// The columns' names, if the file has a header.
    pub names: Option<Vec<String>>,
}

/// Reads a table or array in which every cell must be a finite number.
pub fn read_matrix(path: &Path, options: &ReadOptions) -> Result<Matrix> {
    let table = read_table(path, &Request { exact: true, ..Request::new(options) })?;
    let mut values = Array2::zeros((table.rows(), table.names().len()));
    let mut first = 0;
    for index in 0..table.store.rows.len() {
        let block = table.store.get(index)?;
        for row in 0..block.rows() {
            for (column, value) in values.row_mut(first + row).iter_mut().enumerate() {
                let Cell::Number(number) = block.cell(row, column) else {
                    return Err(table.fault(&block, row, column, "is not a finite number"));
                };
                *value = number;
            }
        }
        first += block.rows();
    }
    Ok(Matrix { values, names: table.schema.named.then_some(table.schema.names) })
}
