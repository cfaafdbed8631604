//! File readers and preprocessing.
