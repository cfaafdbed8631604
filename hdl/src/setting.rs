//! Constants that a block's constructor chooses.

use rust_hdl_core::prelude::*;

/// rust-hdl's `Constant` with a default, so that a constructor need not list every signal.
pub struct Setting<T: Synth>(Constant<T>);

impl<T: Synth> Setting<T> {
    pub fn new(value: T) -> Self {
        Self(Constant::new(value))
    }

    pub fn val(&self) -> T {
        self.0.val()
    }
}

/// A number as a [`Setting`].
pub fn constant<const N: usize>(value: impl Into<u64>) -> Setting<Bits<N>> {
    Setting::new(bits(value.into()))
}

impl<T: Synth> Default for Setting<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Synth> Logic for Setting<T> {
    fn update(&mut self) {}
}

impl<T: Synth> Block for Setting<T> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}
