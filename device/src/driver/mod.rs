//! The accelerator as a back end.

mod bound;
mod port;
mod store;
mod tables;
mod tenant;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use gradless_core::arith::word::quantise;
use gradless_core::backend::{Backend, Counters, Machine, Precision, Table};
use gradless_core::program::{MatrixId, Program, RoutineId, ScalarsId, Slot};
use gradless_core::{Error, Result};
use gradless_hdl::board::Board;
use gradless_hdl::{Accelerator, Config};
use gradless_sim::{Model, Streams};
use ndarray::{Array2, ArrayView2};

use crate::link::Link;
use crate::plan::{ArrayId, Plan};
use port::Port;
use tenant::Tenant;

/// An accelerator core, simulated or on a board.
///
/// Its machines take turns: one that is used after another finds its variables put back.
#[derive(Clone)]
pub struct Device {
    config: Config,
    board: Option<Board>,
    bytes_per_second: Option<f64>,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    port: Port,
    tenants: HashMap<u64, Tenant>,
    loads: u64,
    /// Is told once what bounds the run.
    listener: Option<fn(String)>,
}

impl Device {
    /// The core at the other end of `link`.
    pub fn over(link: Box<dyn Link>) -> Result<Self> {
        let (board, bytes_per_second) = (link.board(), link.bytes_per_second());
        let mut port = Port::new(link);
        let config = port.config()?;
        let shared = Arc::new(Mutex::new(Shared { port, tenants: HashMap::new(), loads: 0, listener: None }));
        Ok(Self { config, board, bytes_per_second, shared })
    }

    /// A core under Verilator, built unless it is cached. Waveforms go to `trace` as VCD.
    pub fn simulated(config: Config, trace: Option<&Path>) -> Result<Self> {
        let design = Accelerator::design(&config.checked().map_err(Error::Invalid)?, "gradless_core");
        let streams = Model::new(&design, trace).and_then(Streams::new);
        Self::over(Box::new(streams.map_err(|error| Error::Failed(error.to_string()))?))
    }

    /// Tells `listener`, before the first step on a board, whether the link or the array bounds it.
    pub fn announcing(self, listener: fn(String)) -> Self {
        self.lock().listener = Some(listener);
        self
    }

    /// The sizes that the core reports.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The most that a physical link carries to the core in a second.
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.bytes_per_second
    }

    /// The board that a physical link has reached.
    pub fn board(&self) -> Option<Board> {
        self.board
    }

    /// A simulated core is taken to have a link about as fast as gigabit Ethernet.
    fn cycles_per_byte(&self) -> f64 {
        let link = self.board.zip(self.bytes_per_second);
        link.map_or(1.0, |(board, rate)| f64::from(board.clock_mhz) * 1e6 / rate)
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("no call on the device has panicked")
    }
}

impl Backend for Device {
    fn precision(&self) -> Precision {
        Precision::Fixed
    }

    fn load(&self, program: &Program) -> Result<Box<dyn Machine>> {
        let tenant = Tenant::new(Plan::new(program, &self.config)?, program.clone());
        let mut shared = self.lock();
        shared.loads += 1;
        let id = shared.loads;
        shared.tenants.insert(id, tenant);
        Ok(Box::new(Handle { device: self.clone(), id }))
    }
}

/// A machine on a device.
struct Handle {
    device: Device,
    id: u64,
}

impl Handle {
    /// Calls on the tenant, whether or not it holds the core.
    fn with<T>(&self, call: impl FnOnce(&mut Tenant, &mut Port) -> T) -> T {
        let Shared { port, tenants, .. } = &mut *self.device.lock();
        call(tenants.get_mut(&self.id).expect("a tenant lives as long as its handle"), port)
    }

    /// A program's step is its longest routine.
    fn announce(&self, routine: RoutineId) {
        let Some((board, rate)) = self.device.board.zip(self.device.bytes_per_second) else { return };
        let Shared { tenants, listener, .. } = &mut *self.device.lock();
        let tenant = &tenants[&self.id];
        let longest =
            || (0..tenant.plan.routines.len()).map(RoutineId).max_by_key(|&id| tenant.plan.cost(id).running);
        if let Some(listener) = listener.take_if(|_| longest() == Some(routine)) {
            listener(bound::describe(tenant.next_cost(routine), board.clock_mhz, rate));
        }
    }

    /// Calls on the tenant once it holds the core.
    fn lodged<T>(&self, call: impl FnOnce(&mut Tenant, &mut Port) -> Result<T>) -> Result<T> {
        let Shared { port, tenants, .. } = &mut *self.device.lock();
        let mut others = tenants.iter_mut().filter(|(id, tenant)| **id != self.id && tenant.is_lodged());
        others.try_for_each(|(_, tenant)| tenant.move_out(port))?;
        let tenant = tenants.get_mut(&self.id).expect("a tenant lives as long as its handle");
        if !tenant.is_lodged() {
            tenant.move_in(port)?;
        }
        call(tenant, port)
    }

    /// Calls on the host's copy of a slot, once it is up to date.
    fn fetched<T>(&self, slot: Slot, call: impl FnOnce(&mut Tenant, ArrayId) -> T) -> Result<T> {
        self.with(|tenant, port| {
            let array = tenant.plan.array(slot);
            tenant.fetch(port, array..array + 1)?;
            Ok(call(tenant, array))
        })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Ok(mut shared) = self.device.shared.lock() {
            shared.tenants.remove(&self.id);
        }
    }
}

impl Machine for Handle {
    fn write(&mut self, matrix: MatrixId, words: ArrayView2<f64>) -> Result<()> {
        self.with(|tenant, _| {
            let array = tenant.plan.array(Slot::Matrix(matrix));
            tenant.overwrite(array).zip_mut_with(&words, |word, &value| *word = quantise(value));
        });
        Ok(())
    }

    fn gather(&mut self, matrix: MatrixId, table: Table, rows: &[u32]) -> Result<()> {
        self.with(|tenant, _| tenant.gather(tenant.plan.array(Slot::Matrix(matrix)), table, rows));
        Ok(())
    }

    fn write_scalars(&mut self, scalars: ScalarsId, values: &[f64]) -> Result<()> {
        self.with(|tenant, _| {
            let array = tenant.plan.array(Slot::Scalars(scalars));
            assert_eq!(values.len(), tenant.overwrite(array).nrows());
            tenant.store.set_scalars(&tenant.plan, array, values.iter().copied());
        });
        Ok(())
    }

    fn run(&mut self, routine: RoutineId) -> Result<()> {
        self.lodged(|tenant, port| {
            tenant.send_tables(port, self.device.cycles_per_byte());
            Ok(())
        })?;
        self.announce(routine);
        self.lodged(|tenant, port| tenant.run(port, routine.0))
    }

    fn read(&mut self, matrix: MatrixId) -> Result<Array2<f64>> {
        self.fetched(Slot::Matrix(matrix), |tenant, array| {
            tenant.store.words(&tenant.plan, array).mapv(f64::from)
        })
    }

    fn read_scalars(&mut self, scalars: ScalarsId) -> Result<Vec<f64>> {
        let values =
            self.fetched(Slot::Scalars(scalars), |tenant, array| tenant.store.scalars(&tenant.plan, array));
        Ok(values?.into_iter().map(f64::from).collect())
    }

    fn read_sums(&mut self, slot: Slot, sums: &mut [i64]) -> Result<()> {
        self.with(|tenant, _| match tenant.store.exact.get(&tenant.plan.array(slot)) {
            Some(exact) => sums.iter_mut().zip(exact).for_each(|(to, &sum)| *to = sum),
            None => sums.fill(0),
        });
        Ok(())
    }

    fn counters(&mut self) -> Result<Counters> {
        self.with(|tenant, port| tenant.counters(port))
    }
}
