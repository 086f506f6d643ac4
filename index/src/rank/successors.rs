//! A deprecated tool yields its place to the successor that it names.

use toolcrib_catalog::deprecation;

use crate::index::Index;

/// Tools further down are seldom shown, and not worth reading.
const PLACES: usize = 20;
/// A successor may be deprecated in its turn.
const MAX_GENERATIONS: usize = 4;

impl Index {
    /// Puts each successor just before its deprecated tool, with that tool's share, unless it is higher already
    /// or `is_placed` elsewhere. `ranked` are tools and their shares, best first.
    pub(super) fn promote_successors(
        &self,
        ranked: &mut Vec<(usize, f32)>,
        is_placed: impl Fn(usize) -> bool,
    ) {
        for place in 0..PLACES {
            for _ in 0..MAX_GENERATIONS {
                let Some(&(tool, share)) = ranked.get(place) else { return };
                let is_behind =
                    |&new: &usize| !is_placed(new) && ranked[..=place].iter().all(|it| it.0 != new);
                let successor = self.successor(tool).filter(is_behind);
                let Some(successor) = successor.filter(|&new| self.successor(new) != Some(tool)) else {
                    break;
                };
                ranked.retain(|&(other, _)| other != successor);
                ranked.insert(place, (successor, share));
            }
        }
    }

    fn successor(&self, tool: usize) -> Option<usize> {
        let old = self.tool(tool);
        let named = deprecation::successors(old).into_iter().filter(|successor| successor.replaces);
        let mut namesakes = named.flat_map(|successor| self.catalog.named(successor.name)).copied();
        namesakes.find(|&new| self.tool(new).server() == old.server())
    }
}
