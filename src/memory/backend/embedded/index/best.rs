//! Collects the rows with the highest scores.

pub struct Best {
    found: Vec<(usize, f32)>,
    count: usize,
    pub floor: f32,
}

impl Best {
    /// Takes only scores above `floor`.
    pub fn new(count: usize, floor: f32) -> Self {
        Self { found: Vec::new(), count: count.max(1), floor }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.found.extend(other.found);
        self
    }

    #[inline]
    pub fn offer(&mut self, row: usize, score: f32) {
        if score > self.floor {
            self.found.push((row, score));
            if self.found.len() / 2 >= self.count {
                self.floor = self.found.select_nth_unstable_by(self.count - 1, Self::order).1.1;
                self.found.truncate(self.count);
            }
        }
    }

    /// Best first.
    pub fn finish(mut self) -> Vec<usize> {
        self.found.sort_unstable_by(Self::order);
        self.found.into_iter().take(self.count).map(|(row, _)| row).collect()
    }

    fn order(left: &(usize, f32), right: &(usize, f32)) -> std::cmp::Ordering {
        right.1.total_cmp(&left.1).then(right.0.cmp(&left.0))
    }
}
