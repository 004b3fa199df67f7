//! Sparse matrices, which are also graphs.

use std::sync::atomic::Ordering::Relaxed;

use impel::Result;
use impel::prelude::*;

pub const UNREACHED: u32 = u32::MAX;

/// A matrix in compressed rows. Each row's columns ascend.
pub struct Matrix<T> {
    pub rows: Segments,
    pub columns: DeviceVec<u32>,
    pub values: DeviceVec<T>,
}

impl<T: Number> Matrix<T> {
    /// Adds up the values that have the same row and column.
    pub fn from_entries(
        rows: usize,
        mut places: DeviceVec<(u32, u32)>,
        mut values: DeviceVec<T>,
    ) -> Result<Self> {
        (&mut places, &mut values).sort_by_key(op!(|(place, _)| place))?;
        Self::from_sorted_entries(rows, places.iter(), &values)
    }

    fn from_sorted_entries(
        rows: usize,
        places: impl ExactChain<Item = (u32, u32)>,
        values: &DeviceVec<T>,
    ) -> Result<Self> {
        let dev = values.device();
        let mut entries = ((DeviceVec::new(dev), DeviceVec::new(dev)), DeviceVec::new(dev));
        places.runs().reduce(values, op!(|a, b| a + b)).unzip_into_vecs(&mut entries)?;
        let ((row_of, columns), values) = entries;
        Ok(Self { rows: Segments::from_sorted_ids(&row_of, rows)?, columns, values })
    }

    /// Each entry scales a row of `other`. Those of one row are then sorted by column and added up.
    pub fn times(&self, other: &Self) -> Result<Self> {
        let terms_of = op!(|column: u32| other.rows.len_of(column));
        let rows = Segments::from_lengths(self.columns.iter().map(terms_of).segments(&self.rows).sum())?;
        let entries =
            self.columns.iter().zip(&self.values).map(op!(|(k, value)| (other.rows.start(k), k, value)));
        let terms =
            entries.expand(op!(|(_, k, _)| other.rows.len_of(k))).map(op!(|((start, _, value), rank)| {
                (other.columns[start + rank], value * other.values[start + rank])
            }));
        let (mut columns, mut values) = terms.unzip()?;
        (&mut columns, &mut values).segments_mut(&rows).sort_by_key(op!(|(column, _)| column))?;
        let places = rows.positions().map(op!(|(row, _)| row as u32)).zip(&columns);
        Self::from_sorted_entries(rows.len(), places, &values)
    }

    /// The fewest steps from `source` to each node, by a breadth-first search.
    pub fn distances(&self, source: u32) -> Result<DeviceVec<u32>> {
        let dev = self.rows.device();
        let mut distances = DeviceVec::from_elem(dev, UNREACHED, self.rows.len())?;
        distances.write(source as usize, 0)?;
        let (mut frontier, mut next, mut level) = (dev.upload(&[source])?, DeviceVec::new(dev), 0);
        let best = distances.as_atomic();
        while !frontier.is_empty() {
            level += 1;
            frontier
                .iter()
                .expand(op!(|node| self.rows.len_of(node)))
                .map(op!(|(node, rank)| self.columns[self.rows.start(node) + rank]))
                .filter(op!(|neighbour| best[neighbour].fetch_min(level, Relaxed) > level))
                .collect_into_vec(&mut next)?;
            std::mem::swap(&mut frontier, &mut next);
        }
        Ok(distances)
    }
}
