//! One thing that is measured, and how its figures are shown and compared.

/// A row's title, its key among a run's figures, and its unit with the factor that leads to it.
#[derive(Clone, Copy)]
pub struct Measure {
    pub title: &'static str,
    pub key: &'static str,
    unit: &'static str,
    factor: f64,
}

impl Measure {
    pub const fn new(title: &'static str, key: &'static str, unit: &'static str, factor: f64) -> Self {
        Self { title, key, unit, factor }
    }

    pub fn show(self, figure: f64) -> String {
        let figure = figure * self.factor;
        format!("{figure:.*}{}", usize::from(figure < 100.0), self.unit)
    }

    /// Above 1 where ours is the better figure.
    pub fn advantage(self, ours: f64, theirs: f64) -> f64 {
        if self.unit == "/s" { ours / theirs } else { theirs / ours }
    }

    /// The cells for another build's figure, ours and their ratio.
    pub fn beside(self, ours: f64, theirs: f64) -> [String; 3] {
        [self.show(theirs), self.show(ours), format!("{:.2}x", self.advantage(ours, theirs))]
    }
}
