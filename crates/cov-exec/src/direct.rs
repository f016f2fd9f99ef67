//! The direct reader: from the counts of regions to points.

use cov_map::CoverageMap;
use cov_preflight::Interpretation;

use crate::{Place, Point, PointSet, SourceFile};

pub(crate) struct Direct {
    pub(crate) no_points: PointSet,
    /// The points that are reached when a region of the map is, one region after another. It is
    /// one list because each case finds it cold, after the subject has run.
    credits: Vec<u32>,
    /// Where each region's part of that starts, and where the last one ends.
    starts: Vec<u32>,
}

impl Direct {
    /// `sources` has an entry for each file of the map. A file under no root gives no points, and
    /// the subject accounts for it.
    pub(crate) fn new(
        map: &CoverageMap,
        sources: &[Option<SourceFile>],
        interpretation: Interpretation,
    ) -> Direct {
        let point = |file: usize, place| Some(Point::new(sources[file].as_ref()?, place));
        let mut pairs: Vec<(Point, u32)> = Vec::new();
        if interpretation == Interpretation::Regions {
            for (region, index) in map.regions().iter().zip(0..) {
                pairs.extend(point(region.file(), Place::Region(region.span())).zip(Some(index)));
            }
        } else {
            for line in map.lines() {
                let Some(point) = point(line.file(), Place::Line(line.number())) else { continue };
                pairs.extend(line.regions().iter().map(|&region| (point.clone(), region)));
            }
        }
        pairs.sort();

        let mut credits = vec![Vec::new(); map.regions().len()];
        let mut table = Vec::new();
        for of_point in pairs.chunk_by(|a, b| a.0 == b.0) {
            for (_, region) in of_point {
                credits[*region as usize].push(table.len() as u32);
            }
            table.push(of_point[0].0.clone());
        }
        let mut starts = vec![0];
        for of_region in &credits {
            starts.push(starts[starts.len() - 1] + of_region.len() as u32);
        }
        Direct { no_points: PointSet::empty(table.into()), credits: credits.concat(), starts }
    }

    /// Adds the points of the regions for which `reached` is true.
    pub(crate) fn credit(&self, reached: impl Iterator<Item = bool>, points: &mut PointSet) {
        for (region, _) in reached.enumerate().filter(|(_, reached)| *reached) {
            self.points_of_region(region).iter().for_each(|&index| points.insert(index));
        }
    }

    pub(crate) fn points_of_region(&self, region: usize) -> &[u32] {
        match self.starts.get(region..) {
            Some(&[start, end, ..]) => &self.credits[start as usize..end as usize],
            _ => &[],
        }
    }
}
