//! The register slice.

use crate::prelude::*;

/// Cuts every combinational path through a stream, `ready` included, at full rate.
///
/// Holds two transfers; the latency is one cycle.
#[derive(LogicBlock, Default)]
pub struct Skid<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub write: StreamIn<T>,
    pub read: StreamOut<T>,
    valid: DFF<Bit>,
    data: DFF<T>,
    last: DFF<Bit>,
    spare_valid: DFF<Bit>,
    spare_data: DFF<T>,
    spare_last: DFF<Bit>,
}

impl<T: Synth> Logic for Skid<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valid, data, last);
        dff_setup!(self, clock, spare_valid, spare_data, spare_last);
        self.write.ready.next = !self.spare_valid.q.val();
        self.read.valid.next = self.valid.q.val();
        self.read.data.next = self.data.q.val();
        self.read.last.next = self.last.q.val();

        if !self.spare_valid.q.val() {
            self.spare_valid.d.next = self.write.valid.val();
            self.spare_data.d.next = self.write.data.val();
            self.spare_last.d.next = self.write.last.val();
        }
        if !self.valid.q.val() || self.read.ready.val() {
            self.valid.d.next = self.spare_valid.q.val() || self.write.valid.val();
            self.spare_valid.d.next = false;
            if self.spare_valid.q.val() {
                self.data.d.next = self.spare_data.q.val();
                self.last.d.next = self.spare_last.q.val();
            } else {
                self.data.d.next = self.write.data.val();
                self.last.d.next = self.write.last.val();
            }
        }
        if self.reset.val() {
            self.valid.d.next = false;
            self.spare_valid.d.next = false;
        }
    }
}
