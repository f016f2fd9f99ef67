//! The direct reader: from the counts of regions to points.

use cov_map::CoverageMap;
use cov_preflight::Interpretation;

use crate::{Place, Point, PointSet, SourceFile};

pub(crate) struct Direct {
    pub(crate) no_points: PointSet,
    /// For each region of the map, the points that are reached when it is.
    credits: Vec<Vec<u32>>,
}

impl Direct {
    /// `sources` has an entry for each file of the map.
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
        Direct { no_points: PointSet::empty(table.into()), credits }
    }

    /// Adds the points of the regions for which `reached` is true.
    pub(crate) fn credit(&self, reached: impl Iterator<Item = bool>, points: &mut PointSet) {
        for (_, credits) in reached.zip(&self.credits).filter(|(reached, _)| *reached) {
            credits.iter().for_each(|&index| points.insert(index));
        }
    }

    pub(crate) fn points_of_region(&self, region: usize) -> &[u32] {
        self.credits.get(region).map_or(&[], Vec::as_slice)
    }
}
