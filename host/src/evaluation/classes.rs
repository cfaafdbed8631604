//! The measures of a classifier.

use serde::Serialize;

use crate::model::best_class;

/// How well a classifier did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassScores {
    /// The share of rows that it got right.
    pub accuracy: f64,
    /// The mean recall of the classes that the rows hold.
    pub balanced_accuracy: Option<f64>,
    /// The area under the ROC curve; the mean over each class against the rest. It takes two classes.
    pub auc: Option<f64>,
    /// The model's labels.
    pub classes: Vec<String>,
    /// `confusion[truth][prediction]` rows. Rows whose label the model lacks are not in it.
    pub confusion: Vec<Vec<usize>>,
}

impl ClassScores {
    pub(super) fn of(classes: &[String], outputs: &[f32], labels: &[u16]) -> Self {
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        for (row, &label) in outputs.chunks(classes.len()).zip(labels) {
            if let Some(counts) = confusion.get_mut(usize::from(label)) {
                counts[best_class(row)] += 1;
            }
        }
        let mut scores = Self {
            accuracy: accuracy(outputs, labels),
            balanced_accuracy: None,
            auc: mean_auc(outputs, labels),
            classes: classes.to_vec(),
            confusion,
        };
        scores.balanced_accuracy = mean((0..classes.len()).filter_map(|class| scores.recall(class)));
        scores
    }

    /// How many rows are of a class.
    pub fn support(&self, class: usize) -> usize {
        self.confusion[class].iter().sum()
    }

    /// The share of a class's rows that were found, if it has any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        self.share_right(class, self.support(class))
    }

    /// The share of the predictions of a class that were right, if there were any.
    pub fn precision(&self, class: usize) -> Option<f64> {
        self.share_right(class, self.confusion.iter().map(|counts| counts[class]).sum())
    }

    fn share_right(&self, class: usize, all: usize) -> Option<f64> {
        (all > 0).then(|| self.confusion[class][class] as f64 / all as f64)
    }
}

pub(super) fn accuracy(outputs: &[f32], labels: &[u16]) -> f64 {
    let rows = outputs.chunks(outputs.len() / labels.len()).zip(labels);
    rows.filter(|&(row, &label)| best_class(row) == usize::from(label)).count() as f64 / labels.len() as f64
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

/// Ranks the rows by the softmax of each class.
fn mean_auc(outputs: &[f32], labels: &[u16]) -> Option<f64> {
    let width = outputs.len() / labels.len();
    let log_sum = |row: &[f32]| {
        let most = f64::from(row[best_class(row)]);
        most + row.iter().map(|&z| (f64::from(z) - most).exp()).sum::<f64>().ln()
    };
    if width == 2 {
        // The margin ranks alike, and keeps rows apart whose softmax rounds to 1.
        return auc(outputs.chunks(2).zip(labels).map(|(z, &label)| (f64::from(z[1] - z[0]), label == 1)));
    }
    let sums: Vec<_> = outputs.chunks(width).map(log_sum).collect();
    mean((0..width).filter_map(|class| {
        let rows = outputs.chunks(width).zip(&sums).zip(labels);
        auc(rows.map(|((z, sum), &label)| (f64::from(z[class]) - sum, usize::from(label) == class)))
    }))
}

/// The chance that a positive row outranks a negative one. A tie counts half.
fn auc(rows: impl Iterator<Item = (f64, bool)>) -> Option<f64> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let positive = tied.iter().filter(|row| row.1).count() as f64;
        let negative = tied.len() as f64 - positive;
        wins += positive * (negatives + negative / 2.0);
        (positives, negatives) = (positives + positive, negatives + negative);
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}
