//! The LSMR core under Verilator, through its AXI4-Stream ports.

mod header;
mod packets;
mod rig;
mod sizes;
