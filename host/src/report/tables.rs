//! Scores as rows of text, for the terminal and the page alike.

use crate::Scores;

/// Rows of cells. The first is the header.
pub type Grid = Vec<Vec<String>>;

/// A number to at most `digits` significant digits, with an exponent only where it is far from 1.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A row of cells from anything that prints.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

fn share(share: impl Into<Option<f64>>) -> String {
    share.into().map_or("-".into(), |share| format!("{share:.4}"))
}

/// The measures of all rows together.
pub fn headline(rows: usize, scores: &Scores) -> Grid {
    match scores {
        Scores::Classes(scores) => vec![
            cells!["rows", "accuracy", "balanced accuracy", "AUC"],
            cells![rows, share(scores.accuracy), share(scores.balanced_accuracy), share(scores.auc)],
        ],
        Scores::Values(scores) => vec![cells!["rows", "R2"], cells![rows, share(scores.r2)]],
    }
}

/// The measures of each class or target.
pub fn details(scores: &Scores) -> Grid {
    let (header, rows): (_, Grid) = match scores {
        Scores::Classes(scores) => {
            let row = |(class, name): (usize, &String)| {
                cells![
                    name,
                    scores.support(class),
                    share(scores.precision(class)),
                    share(scores.recall(class))
                ]
            };
            (
                cells!["class", "rows", "precision", "recall"],
                scores.classes.iter().enumerate().map(row).collect(),
            )
        }
        Scores::Values(scores) => {
            let row = |target: &crate::TargetScores| {
                let [rmse, mae, bias] =
                    [target.rmse, target.mae, target.bias].map(|error| significant(error, 4));
                cells![target.name, share(target.r2), rmse, mae, bias]
            };
            (cells!["target", "R2", "RMSE", "MAE", "bias"], scores.targets.iter().map(row).collect())
        }
    };
    [vec![header], rows].concat()
}
