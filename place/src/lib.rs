//! Places the accelerator on an ECP5, between nextpnr's packer and its router.
//!
//! The core takes nearly every multiplier and block RAM of the chip, and nextpnr's placers scatter
//! its lanes. This one lays each lane beside its own multipliers and memories, then anneals with
//! weights that grow on slow paths. nextpnr checks the result, and its timing is the only one reported.

mod anneal;
mod die;
mod floorplan;
mod layout;
mod netlist;
mod packed;
mod timing;

pub use die::Die;

/// Why a design could not be placed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The netlist is not one that nextpnr wrote.
    #[error("cannot read the packed netlist: {0}")]
    Json(#[from] serde_json::Error),
    /// The part is none that [`Die::named`] knows.
    #[error("only ECP5 parts of size 25k, 45k and 85k can be placed")]
    UnknownChip,
    /// The design is too large.
    #[error("the chip has no room for the design's {0}")]
    Full(&'static str),
}

/// Gives each cell of `packed`, the JSON from `nextpnr-ecp5 --pack-only --write`, a fixed site.
///
/// The result depends only on the arguments.
pub fn place(packed: &[u8], die: &Die, seed: u64) -> Result<Vec<u8>, Error> {
    let mut design: packed::Design = serde_json::from_slice(packed)?;
    let mut cells = design.cells_mut();
    let netlist = netlist::Netlist::new(&cells);
    let timing = timing::Timing::new(&cells, &netlist);
    let mut random = rand::SeedableRng::seed_from_u64(seed);
    let mut layout = floorplan::start(&netlist, die, &mut random)?;
    anneal::anneal(&mut layout, timing, &mut random);
    for ((_, cell), &unit) in cells.iter_mut().zip(&netlist.unit_of_cell) {
        if let Some(site) = layout.site_name(unit, &cell.kind) {
            cell.attributes.insert("BEL".into(), site);
        }
    }
    Ok(serde_json::to_vec(&design)?)
}
