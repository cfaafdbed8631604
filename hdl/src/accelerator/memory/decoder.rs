//! Turns one unit's requests into an address for each page.

use super::RequestsIn;
use crate::Config;
use crate::isa::format_of_bits;
use crate::parts::{Delay, Pack, Packed, block, several};
use crate::prelude::*;

format_of_bits! {
    /// The pages in use, as masks: `write` a cycle after its request, the others three after.
    Pages {
        a: Bits<16>,
        b: Bits<16>,
        write: Bits<16>,
    }
}

/// `addresses` follow their requests after two cycles.
#[derive(LogicBlock)]
pub struct PageDecoder {
    pub clock: Signal<In, Clock>,
    pub requests: RequestsIn,
    pub addresses: Signal<Out, Packed>,
    pub pages: Signal<Out, Pages>,
    page_shift: Constant<Bits<4>>,
    hits: DFF<Pages>,
    late_hits: Delay<Pages>,
    a: DFF<Bits<16>>,
    b: DFF<Bits<16>>,
    write: DFF<Bits<16>>,
    b_hits: Signal<Local, Bits<16>>,
    write_hits: Signal<Local, Bits<16>>,
    chosen: Vec<DFF<Bits<16>>>,
    pack: Pack,
}

impl PageDecoder {
    pub fn new(config: &Config) -> Self {
        block!(page_shift: Constant::new(config.page_lines.ilog2().to_bits()), late_hits: Delay::new(2),
            chosen: several(config.pages), pack: Pack::new(config.pages);
            clock, requests, addresses, pages, hits, a, b, write, b_hits, write_hits)
    }
}

impl Logic for PageDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, hits, late_hits, a, b, write);
        self.a.d.next = self.requests.a.val().address;
        self.b.d.next = self.requests.b.val().address;
        self.write.d.next = self.requests.write.val().address;
        self.hits.d.next.a = bit_cast::<16, 1>(self.requests.a.val().valid.into())
            << (self.a.d.val() >> self.page_shift.val());
        self.hits.d.next.b = bit_cast::<16, 1>(self.requests.b.val().valid.into())
            << (self.b.d.val() >> self.page_shift.val());
        self.hits.d.next.write = bit_cast::<16, 1>(self.requests.write.val().valid.into())
            << (self.write.d.val() >> self.page_shift.val());

        self.b_hits.next = self.hits.q.val().b;
        self.write_hits.next = self.hits.q.val().write;
        for p in 0..self.chosen.len() {
            self.chosen[p].clock.next = self.clock.val();
            self.chosen[p].d.next = self.a.q.val();
            if self.b_hits.val().get_bit(p) {
                self.chosen[p].d.next = self.b.q.val();
            }
            if self.write_hits.val().get_bit(p) {
                self.chosen[p].d.next = self.write.q.val();
            }
            self.pack.words[p].next = self.chosen[p].q.val();
        }
        self.addresses.next = self.pack.joined.val();

        self.late_hits.d.next = self.hits.q.val();
        self.pages.next = self.late_hits.q.val();
        self.pages.next.write = self.write_hits.val();
    }
}
