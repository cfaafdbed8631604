//! Rows as the network sees them: preprocessed and in fixed point.

/// The format of inputs, activations, biases and outputs: steps of 1/512 within ±64.
pub type Value = fixed::types::I7F9;

/// The stored word of the [`Value`] 1.
pub const ONE: f64 = Value::ONE.to_bits() as f64;

/// What each row should predict.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// One class a row.
    Classes {
        /// Each row's class, below `count`.
        labels: Vec<u16>,
        /// How many classes there are, whether or not these rows hold them all.
        count: usize,
    },
    /// Standardised numbers.
    Values {
        /// [`Value`] words, row after row.
        words: Vec<i16>,
        /// Numbers in a row.
        width: usize,
    },
}

impl Targets {
    /// The width of the output layer that predicts these targets.
    pub fn outputs(&self) -> usize {
        match *self {
            Self::Classes { count, .. } => count,
            Self::Values { width, .. } => width,
        }
    }
}

/// Rows held in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// [`Value`] words, row after row.
    pub inputs: Vec<i16>,
    /// Inputs in a row.
    pub width: usize,
    /// The rows' targets.
    pub targets: Targets,
}

impl Dataset {
    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.inputs.len() / self.width.max(1)
    }
}
