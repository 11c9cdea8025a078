//! Filling a screen with tiles.

/// A cell's width for its height, at which its text is largest.
const ASPECT_RATIO: f64 = 1.5;

/// How the cells of a board fill it.
#[derive(Clone, Copy, PartialEq)]
pub struct Fit {
    pub columns: usize,
    /// The height of the largest box of that ratio in a cell, in pixels.
    pub size: f64,
}

impl Fit {
    /// `doubles` of the tiles take two places.
    pub fn of(tiles: usize, doubles: usize, width: f64, height: f64) -> Self {
        let places = (tiles + doubles).max(1);
        let with = |columns: usize| {
            let rows = places.div_ceil(columns).max(doubles.div_ceil((columns / 2).max(1)));
            let size = (height / rows as f64).min(width / columns as f64 / ASPECT_RATIO);
            // Empty places count against a layout, since they read as something missing.
            (Self { columns, size }, size * (places as f64 / (rows * columns) as f64).powi(2))
        };
        let fewest = if doubles > 0 { 2 } else { 1 };
        (fewest..=places)
            .map(with)
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .unwrap_or_else(|| with(1))
            .0
    }

    /// How much a cell of this size can say and still be read, on a screen of this height.
    pub fn detail(self, screen: f64) -> &'static str {
        match self.size / screen.max(1080.0) * 1080.0 {
            ..52.0 => "name",
            ..125.0 => "brief",
            _ => "full",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_fill_the_screen_and_say_less_as_they_shrink() {
        let fit = |tiles, doubles| Fit::of(tiles, doubles, 1920.0, 1080.0);
        assert_eq!([fit(0, 0), fit(1, 1), fit(12, 0)].map(|fit| fit.columns), [1, 2, 4]);
        assert_eq!([12, 150, 900].map(|tiles| fit(tiles, 0).detail(1080.0)), ["full", "brief", "name"]);
    }
}
